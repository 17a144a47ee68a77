"""The events that a past conversation would have sent to the hooks."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from memory.claude.events import Event
from memory.claude.records import Turn, blocks_in, is_compaction, text_of, turn_in
from memory.claude.transcript import live_records_from


def events_and_turns(path: str) -> Iterator[Event | Turn]:
    """In their order. A prompt comes as an event, and then as a turn."""
    calls: dict[str, dict[str, Any]] = {}
    yield Event({"hook_event_name": "SessionStart"})
    for record, _ in live_records_from(path):
        if is_compaction(record):
            yield Event({"hook_event_name": "SessionStart", "source": "compact"})
        turn = turn_in(record)
        if turn and turn.role == "user":
            yield Event({"prompt": turn.text})
        if turn:
            yield turn
        for use in blocks_in(record, "tool_use"):
            call = {"cwd": record.get("cwd"), "tool_name": use.get("name"), "tool_input": use.get("input")}
            calls[str(use.get("id"))] = call
            yield Event({"hook_event_name": "PreToolUse", **call})
        for result in blocks_in(record, "tool_result"):
            call, shown = calls.pop(str(result.get("tool_use_id")), {}), text_of(result.get("content"))
            if not result.get("is_error"):
                yield Event({"hook_event_name": "PostToolUse", **call, "tool_response": record.get("toolUseResult")})
            elif shown.startswith("Exit code"):
                # Any other error is a call that was refused, and never ran.
                yield Event({"hook_event_name": "PostToolUseFailure", **call, "error": shown})
