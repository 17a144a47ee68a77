"""Claude has saved an auto memory with no cues. It is asked for them once, while it still knows the occasion."""

from __future__ import annotations

from memory.recall.need import Need
from memory.state import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Event
    from memory.library import Library
    from memory.recall.context import Context

_ASKED = "asked-for-cues:"
_REQUEST = (
    "To have the memory that you just saved recalled when it matters, add to its front matter `cues`: a list of five"
    " short lines that the user might type then, in other words than its own. Only where they fit, also add `files`"
    " (globs that it is about) or `before` (commands that it should precede, such as git push). Then carry on."
)


def need(event: Event, library: Library, context: Context) -> Need:
    entries = library.in_file(event.file) if event.is_write else []
    if len(entries) != 1:
        return Need("file")
    [entry] = entries
    mark = _ASKED + checksum(entry.path)
    if entry.store.scope != "auto" or entry.anchor or entry.cues or entry.hidden or mark in context.marks:
        return Need("file")
    return Need("file", entry.id, marks={mark}, request=_REQUEST)
