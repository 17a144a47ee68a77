"""The block of text that Claude gets."""

from __future__ import annotations

import re

from memory.client.transcript import NOTES_TAG
from memory.text.clipping import one_line, utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.note import Note
    from memory.search.index import Entry

_OPENING = (
    f"<{NOTES_TAG}>\nThese saved notes may bear on the prompt. They may be out of date, so trust the code and the"
    " user over them.\n"
)
_CLOSING = f"</{NOTES_TAG}>"
_CUT = "\n[Excerpt. The whole note is in the file at its path.]"
# With less than this each, fewer notes serve better.
_SMALLEST_USEFUL_TEXT = 200
# Claude Code puts our block inside a system-reminder.
_RESERVED_TAGS = ("memory", NOTES_TAG, "system-reminder")


def render(notes: list[tuple[Entry, Note]], terms: dict[str, float], root: str, max_chars: int) -> tuple[str, int]:
    """The block, within `max_chars` UTF-16 units, and how many of the notes it holds, counted from the first."""
    tags = [_opening_tag(entry, note, root) for entry, note in notes]
    texts = [_inert(note.text or note.name) for _, note in notes]
    lengths = list(map(utf16_length, texts))
    for count in range(len(notes), 0, -1):
        room = max_chars - utf16_length(_block(tags[:count], [""] * count))
        smallest = _SMALLEST_USEFUL_TEXT if count > 1 else _SMALLEST_USEFUL_TEXT // 2
        if room >= sum(min(length, smallest) for length in lengths[:count]):
            # Short notes go first, and leave what they do not need to the long ones.
            for done, position in enumerate(sorted(range(count), key=lengths.__getitem__)):
                share = room // (count - done)
                if lengths[position] > share:
                    texts[position] = _shortened(notes[position][1], terms, share)
                room -= utf16_length(texts[position])
            return _block(tags[:count], texts), count
    return "", 0


def _block(tags: list[str], texts: list[str]) -> str:
    return _OPENING + "".join(f"{tag}\n{text}\n</memory>\n" for tag, text in zip(tags, texts)) + _CLOSING


def _opening_tag(entry: Entry, note: Note, root: str) -> str:
    attributes = {"path": entry.path, "scope": entry.store.scope, "date": note.date, "version": entry.version}
    missing = note.missing_files(root)
    if missing:
        attributes["warning"] = one_line(f"possibly stale: these files no longer exist: {', '.join(missing)}", 200)
    return "<memory" + "".join(f' {name}="{_attribute(value)}"' for name, value in attributes.items()) + ">"


def _shortened(note: Note, terms: dict[str, float], room: int) -> str:
    from memory.text.passages import best_passages

    room -= len(_CUT)
    description = _inert(one_line(note.description, room // 3))
    description = description + "\n\n" if description and utf16_length(description) <= room // 2 else ""
    passages = best_passages(_inert(note.body or note.description), terms, room - utf16_length(description))
    return description + passages + _CUT


def _inert(text: str) -> str:
    """Text that cannot open or close one of the tags around it. Other markup, as in code, is left as it is."""
    if "<" not in text:
        return text
    return re.sub(rf"(?i)<(?=[\s/]{{0,20}}(?:{'|'.join(_RESERVED_TAGS)}))", "&lt;", text)


def _attribute(value: str) -> str:
    for char, entity in (("&", "&amp;"), ('"', "&quot;"), ("<", "&lt;"), (">", "&gt;"), ("\n", "&#10;")):
        value = value.replace(char, entity)
    return value
