"""The block of text that Claude gets."""

from __future__ import annotations

from memory.claude.prompts import NOTES_TAG
from memory.notes.reasons import HINTED, INJECTED, Reason
from memory.text.strings import one_line, utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.note import Note
    from memory.recall.need import Outcomes

HINT_CHARS = 160
# For a hint that has to stand by itself, since Claude cannot open its file freely.
LONE_HINT_CHARS = 320
_OPENING = "These saved notes may bear on the work. They may be out of date, so trust the code and the user over them."
_ABOUT_HINTS = "A hint is only a note's first line. Open its file only if it bears on the work.\n"
# By the ways in client/permissions.py.
_ABOUT_WAYS = {
    "tool": 'With open="tool", use memory-recall\'s read tool on the id, or else the path: the file needs approval.\n',
    "asks": 'With open="asks", opening it would ask the user for approval. Go by the line, unless they want more.\n',
}
_CUT = "\n[Excerpt. The whole note is in the file at its path.]"
# With less than this each, fewer notes serve better.
_SMALLEST_USEFUL_TEXT = 200
# Claude Code puts our block inside a system-reminder.
_RESERVED_TAGS = ("memory", NOTES_TAG, "system-reminder")


def render(
    outcomes: Outcomes, terms: dict[str, float], max_chars: int, opening: str, ways: dict[str, str]
) -> tuple[str, Outcomes]:
    """The block, within `max_chars` UTF-16 units, and the outcomes once what does not fit is left out.

    `ways` has the way to open each hint's file.
    """
    whole, hinted = ([each for each in outcomes if outcomes[each] == tier] for tier in (INJECTED, HINTED))
    hints = [_hint(each.entry, ways[each.entry.path]) for each in hinted]
    entries, room = [each.entry for each in whole], room_for_notes(max_chars, opening)
    notes = _whole_notes(entries, terms, room - utf16_length(_with_preface(hints)))
    # Hints may shorten an excerpt, but cost no note its place or its wholeness.
    if hints and (len(notes) < len(entries) or sum(map(size_of, entries)) <= room):
        notes = _whole_notes(entries, terms, room)
    while hints and utf16_length("".join(notes) + _with_preface(hints)) > room:
        hints.pop()
    left_out = dict.fromkeys(whole[len(notes) :] + hinted[len(hints) :], Reason("no room", max_chars))
    text = _wrapped(opening, "".join(notes) + _with_preface(hints)) if notes or hints else ""
    return text, {**outcomes, **left_out}


def room_for_notes(max_chars: int, opening: str) -> int:
    return max_chars - len(_wrapped(opening, ""))


def size_of(entry: Note) -> int:
    """The room that a note takes whole."""
    return utf16_length(_element(_opening_tag(entry), escape_tags(entry.text or entry.name)))


def _wrapped(opening: str, elements: str) -> str:
    return f"<{NOTES_TAG}>\n{opening or _OPENING}\n{elements}</{NOTES_TAG}>"


def _whole_notes(entries: list[Note], terms: dict[str, float], total_room: int) -> list[str]:
    """As many as fit, counted from the first."""
    tags = list(map(_opening_tag, entries))
    texts = [escape_tags(entry.text or entry.name) for entry in entries]
    lengths = list(map(utf16_length, texts))
    for count in range(len(entries), 0, -1):
        room = total_room - sum(utf16_length(_element(tag, "")) for tag in tags[:count])
        smallest = _SMALLEST_USEFUL_TEXT if count > 1 else _SMALLEST_USEFUL_TEXT // 2
        if room >= sum(min(length, smallest) for length in lengths[:count]):
            # Short notes go first, and leave what they do not need to the long ones.
            for done, position in enumerate(sorted(range(count), key=lengths.__getitem__)):
                share = room // (count - done)
                if lengths[position] > share:
                    texts[position] = _shortened(entries[position], terms, share)
                room -= utf16_length(texts[position])
            return list(map(_element, tags[:count], texts))
    return []


def _element(opening_tag: str, text: str) -> str:
    return f"{opening_tag}\n{text}\n</memory>\n"


def _opening_tag(entry: Note) -> str:
    note = entry
    missing = ", ".join(note.missing_files(entry.store))
    warnings = filter(None, [note.warning, missing and f"possibly stale: these files no longer exist: {missing}"])
    warning = one_line("; ".join(warnings), 200)
    return tag(
        "memory",
        path=entry.path,
        line=_line(entry),
        scope=entry.store.scope,
        date=note.date,
        version=entry.version,
        warning=warning,
    )


def _hint(entry: Note, way: str) -> str:
    limit = LONE_HINT_CHARS if way == "asks" else HINT_CHARS
    line = escape_tags(one_line(entry.summary or entry.name, limit))
    # By its path the read tool would give the whole log.
    id = entry.id if entry.anchor and way == "tool" else ""
    opening = tag("memory-hint", path=entry.path, line=_line(entry), id=id, version=entry.version, open=way)
    return f"{opening}{line}</memory-hint>\n"


def _line(entry: Note) -> str:
    return str(entry.line) if entry.line else ""


def _with_preface(hints: list[str]) -> str:
    ways = [about for way, about in _ABOUT_WAYS.items() if any(f' open="{way}">' in hint for hint in hints)]
    return _ABOUT_HINTS + "".join(ways + hints) if hints else ""


def _shortened(note: Note, terms: dict[str, float], room: int) -> str:
    from memory.text.passages import best_passages

    room -= len(_CUT)
    description = escape_tags(one_line(note.description, room // 3))
    description = description + "\n\n" if description and utf16_length(description) <= room // 2 else ""
    passages = best_passages(escape_tags(note.body or note.description), terms, room - utf16_length(description))
    return description + passages + _CUT


def escape_tags(text: str) -> str:
    """Text that cannot open or close one of the tags around it. Other markup, as in code, is left as it is."""
    first, *rest = text.split("<")
    return first + "".join(
        ("&lt;" if piece[:40].replace("/", " ").lstrip().casefold().startswith(_RESERVED_TAGS) else "<") + piece
        for piece in rest
    )


def tag(name: str, **attributes: str) -> str:
    return f"<{name}" + "".join(f' {key}="{_escaped(value)}"' for key, value in attributes.items() if value) + ">"


def _escaped(value: str) -> str:
    for char, entity in (("&", "&amp;"), ('"', "&quot;"), ("<", "&lt;"), (">", "&gt;"), ("\n", "&#10;")):
        value = value.replace(char, entity)
    return value
