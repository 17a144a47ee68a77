"""Claude has read or written a file of notes, so it has them."""

from __future__ import annotations

from memory.recall.need import Need
from memory.state import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Event
    from memory.library import Library
    from memory.notes.note import Note
    from memory.recall.context import Context

_WHOLE_FILE = "opened:"


def need(event: Event, library: Library, context: Context) -> Need:
    entries = library.in_file(event.file)
    if not entries:
        return Need("file")
    mark = _WHOLE_FILE + checksum(entries[0].path)
    # Claude knows what it has changed in a file that it had whole.
    if event.shows_whole_file or (event.is_edit and mark in context.marks):
        return Need("file", marks={mark, *_versions(entries, library)})
    shown = " ".join(event.file_text.split())
    seen = [entry for entry in entries if entry.body and " ".join(entry.body.split()) in shown]
    return Need("file", marks=_versions(seen, library))


def _versions(entries: list[Note], library: Library) -> set[str]:
    """Of identical copies, Claude may have opened one that is not the one recalled."""
    originals = {entry.hidden.detail for entry in entries if entry.hidden and entry.hidden.kind == "copy"}
    rows = library.index.rows("SELECT id, version FROM notes") if originals else []
    return {entry.version for entry in entries} | {version for id, version in rows if id in originals}
