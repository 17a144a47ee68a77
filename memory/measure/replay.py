"""What would have been recalled at each prompt of a past conversation."""

from __future__ import annotations

from collections.abc import Iterator

from memory.client import transcript
from memory.recall.conversation import Conversation
from memory.recall.pipeline import recall
from memory.recall.prompt import HISTORY_TURNS
from memory.recall.trace import Trace
from memory.workspace import Workspace


def replay(path: str, workspace: Workspace) -> Iterator[Trace]:
    """With today's notes and no judge."""
    conversation = Conversation()
    turns = conversation.turns
    for record, _ in transcript.records_from(path):
        if transcript.is_compaction(record):
            conversation.injected.clear()
        turn = transcript.turn_in(record)
        if turn is None:
            continue
        if turn.role == "user":
            yield recall(turn.text, conversation, workspace)
        if turns and turn.role == turns[-1].role == "assistant":
            turn = transcript.joined(turns.pop(), turn)
        turns[:] = [*turns, turn][-HISTORY_TURNS:]
