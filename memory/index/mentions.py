"""The note that is most likely about a file, among those that only name it."""

from __future__ import annotations

from memory.text.tokens import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.index.index import Index
    from memory.notes.note import Note

# When more notes than this name a file, only one that does so in its opening can be about it.
FEW_NOTES = 3
OPENING_CHARS = 500
_MOST_READ = 25
# Every project has many of these, so they count only with their folder.
_CONVENTIONAL_STEMS = frozenset(
    """
    __init__ __main__ agents app changelog claude config index lib license main mod package page readme route
    settings setup skill test tests types utils
    """.split()
)


def note_naming(index: Index, path: str) -> Note | None:
    """`path` is from the project's root. A note names it by a tail of that path, or by a stem that is an identifier."""
    name = path.rpartition("/")[2]
    stem = name.lstrip(".").partition(".")[0]
    is_conventional = stem.lower() in _CONVENTIONAL_STEMS
    words = [name, stem] if _is_identifier(stem) and not is_conventional else [name]
    terms = " OR ".join(f'"{terms[-1]}"' for terms in map(tokenize, words) if terms)
    best = "SELECT rowid FROM search WHERE search MATCH ? ORDER BY rank LIMIT ?"
    places = []
    for entry in index.entries(f"note IN ({best})", terms, _MOST_READ) if terms else []:
        text = f"{entry.name}\n{entry.text}".replace("\\", "/")
        found = [
            _first_tail(text, path, needs_folder=is_conventional),
            *(_first_word(text, word) for word in words[1:]),
        ]
        if max(found) >= 0:
            places.append((min(at for at in found if at >= 0), entry))
    if not places:
        return None
    at, entry = min(places, key=lambda place: place[0])
    return entry if len(places) <= FEW_NOTES or at < OPENING_CHARS else None


def _is_identifier(stem: str) -> bool:
    """CamelCase or snake_case, and so no ordinary word."""
    return "_" in stem.strip("_") or (stem[1:] != stem[1:].lower() and stem != stem.upper())


def _first_tail(text: str, path: str, *, needs_folder: bool) -> int:
    name = path.rpartition("/")[2]
    at = _first_word(text, name)
    while at >= 0:
        start = at
        while start > max(0, at - len(path) - 2) and (text[start - 1].isalnum() or text[start - 1] in "/._-"):
            start -= 1
        written = text[start : at + len(name)].removeprefix("./").lstrip("/")
        if f"/{path}".endswith(f"/{written}") and ("/" in written or not needs_folder):
            return start
        at = _first_word(text, name, at + 1)
    return -1


def _first_word(text: str, word: str, start: int = 0) -> int:
    at = text.find(word, start)
    while at >= 0 and any(
        char.isalnum() or char == "_" for char in text[at - 1 : at] + text[at + len(word) : at + len(word) + 1]
    ):
        at = text.find(word, at + 1)
    return at
