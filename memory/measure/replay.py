"""What would have been recalled at each prompt of a past conversation."""

from __future__ import annotations

from collections.abc import Iterator

from memory.client import records, transcript
from memory.library import Library
from memory.measure.trial import try_prompt
from memory.recall.context import Context, marks_of
from memory.recall.prompt_query import HISTORY_TURNS
from memory.recall.trace import Trace


def replay(path: str, library: Library) -> Iterator[Trace]:
    """With today's notes and no judge."""
    context = Context()
    turns = context.turns
    for record, _ in transcript.live_records_from(path):
        if records.is_compaction(record):
            context.marks.clear()
        turn = records.turn_in(record)
        if turn is None:
            continue
        if turn.role == "user":
            trace = try_prompt(turn.text, library, context)
            context.marks.update(marks_of(trace))
            yield trace
        if turns and turn.role == turns[-1].role == "assistant":
            turn = records.joined(turns.pop(), turn)
        turns[:] = [*turns, turn][-HISTORY_TURNS:]
