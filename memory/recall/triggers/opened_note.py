"""Claude has read or written a file of notes, so it has them."""

from __future__ import annotations

from memory.recall.need import Need
from memory.system.checksum import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.client.events import Event
    from memory.library import Library
    from memory.recall.context import Context

_WHOLE_FILE = "opened:"


def need(event: Event, library: Library, context: Context) -> Need:
    entries = library.in_file(event.file)
    if not entries:
        return Need("file")
    mark = _WHOLE_FILE + checksum(entries[0].path)
    # Claude knows what it has changed in a file that it had whole.
    if event.shows_whole_file or (event.is_edit and mark in context.marks):
        return Need("file", marks={mark, *(entry.version for entry in entries)})
    shown = " ".join(event.file_text.split())
    seen = [entry for entry in entries if entry.note.body and " ".join(entry.note.body.split()) in shown]
    return Need("file", marks={entry.version for entry in seen})
