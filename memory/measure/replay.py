"""What would have been recalled at each moment of a past conversation."""

from __future__ import annotations

from collections.abc import Iterator

from memory.claude.events import DELEGATION, PROMPT
from memory.claude.past_events import events_and_turns
from memory.claude.records import Turn, joined
from memory.library import Library
from memory.recall.context import Context, marks_of
from memory.recall.pipeline import recall
from memory.recall.trace import Trace
from memory.recall.triggers import triggers_for

_TURNS_KEPT = 20


def replay(path: str, library: Library) -> Iterator[Trace]:
    """With today's notes and no judge: every prompt, and each other moment that calls for a note."""
    context = Context()
    turns = context.turns
    for event in events_and_turns(path):
        if isinstance(event, Turn):
            is_continued = turns and event.role == turns[-1].role == "assistant"
            turn = joined(turns.pop(), event) if is_continued else event
            turns[:] = [*turns, turn][-_TURNS_KEPT:]
            continue
        if event.follows_compaction:
            context.empty()
        for trigger in triggers_for(event, library.config):
            own_context = Context() if event.kind == DELEGATION else context
            trace = recall(trigger, event, library, own_context)
            own_context.marks.update(marks_of(trace))
            if event.kind == PROMPT or trace.injected or trace.hinted or trace.already_given:
                yield trace
