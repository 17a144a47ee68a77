"""A context begins: at the start, after compaction, or in a subagent. It gets the pinned notes that fit."""

from __future__ import annotations

from memory.index import asks, clues
from memory.notes.reasons import HINTED, INJECTED
from memory.recall.need import Candidate, Need

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Event
    from memory.library import Library
    from memory.notes.note import Note
    from memory.recall.context import Context

# More than could fit. Measuring one looks for each of its files.
_MOST_MEASURED = 60
_OPENING = "These saved notes are pinned, so they apply to all the work. What the user says comes first."


def need(event: Event, library: Library, context: Context) -> Need:
    if event.is_fork:
        # Claude has its parent's notes, but the event does not say who that is.
        return Need("pinned")
    if event.follows_compaction:
        context.empty()
    fitting, others = pinned_notes(library)
    wishes = {Candidate(entry): INJECTED if entry in fitting else HINTED for entry in fitting + others}
    subject = "a subagent" if event.agent else "compaction" if event.follows_compaction else "the start"
    return Need("pinned", subject, asked=list(wishes), rate=lambda *_: wishes, most=len(fitting), opening=_OPENING)


def pinned_notes(library: Library) -> tuple[list[Note], list[Note]]:
    """Those that fit in `max_chars` whole, the user's own first, and those that do not."""
    entries = asks.asking(library.index, clues.PINNED)
    if not entries:
        return [], []
    from memory.recall.rendering import room_for_notes, size_of

    room, fitting = room_for_notes(library.config["retrieval.max_chars"], _OPENING), []
    for entry in entries[:_MOST_MEASURED]:
        if (size := size_of(entry)) <= room:
            room -= size
            fitting.append(entry)
    return fitting, [entry for entry in entries if entry not in fitting]
