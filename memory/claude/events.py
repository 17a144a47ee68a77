"""A hook's input, parsed once, and its output."""

from __future__ import annotations

import os
from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROMPT, BEFORE_TOOL, AFTER_TOOLS, START = "prompt", "before tool", "after tools", "start"
_KINDS = {
    "UserPromptSubmit": PROMPT,
    "PreToolUse": BEFORE_TOOL,
    "PostToolBatch": AFTER_TOOLS,
    "SessionStart": START,
    "SubagentStart": START,
}
# The source of a prompt that stands in for the start of its session.
MISSED_START = "missed start"
# PostToolBatch has no flag for either. A shell command's result and a denied call's result start this way.
FAILURE_OPENING, DENIAL_OPENING = "Exit code ", "PreToolUse:"


class Call(namedtuple("Call", "id tool input output")):
    """A tool call. `output` is its result as Claude sees it, and is empty before the call."""

    __slots__ = ()
    id: str
    tool: str
    input: dict[str, Any]
    output: str

    @property
    def command(self) -> str:
        return _text(self.input, "command") if self.tool in ("Bash", "PowerShell", "Monitor") else ""

    @property
    def path(self) -> str:
        """The file that a file tool reads or changes."""
        is_file_tool = self.tool in ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit")
        path = _text(self.input, "file_path") or _text(self.input, "notebook_path")
        return path.replace("\0", "") if is_file_tool else ""

    @property
    def edit(self) -> tuple[str, str]:
        """The text that a file tool replaces, and the text that it writes."""
        edits = _objects(self.input.get("edits")) or [self.input]
        written = (_text(edit, key) for edit in edits for key in ("new_string", "content", "new_source"))
        return "\n".join(_text(edit, "old_string") for edit in edits), "\n".join(filter(None, written))

    @property
    def has_failed(self) -> bool:
        return bool(self.command) and self.output.startswith(FAILURE_OPENING)

    @property
    def was_denied(self) -> bool:
        return self.output.startswith(DENIAL_OPENING)


class Event(
    namedtuple("Event", "name kind folder launch_folder session agent transcript prompt prompt_id source calls")
):
    """A field that this kind of event lacks is empty."""

    __slots__ = ()
    name: str
    # Empty for an event that injects nothing.
    kind: str
    folder: str
    launch_folder: str
    session: str
    agent: str
    # The session's. A subagent has a transcript of its own beside it.
    transcript: str
    prompt: str
    prompt_id: str
    # How a session or a subagent starts: "compact", "fork", and others.
    source: str
    calls: list[Call]


def parse_event(payload: dict[str, Any]) -> Event:
    name, launch_folder = _text(payload, "hook_event_name") or "UserPromptSubmit", os.environ.get("CLAUDE_PROJECT_DIR")
    calls = [payload] if "tool_name" in payload else _objects(payload.get("tool_calls"))
    return Event(
        name=name,
        kind=_KINDS.get(name, ""),
        folder=_text(payload, "cwd") or launch_folder or os.getcwd(),
        launch_folder=launch_folder or "",
        session=_text(payload, "session_id") or _text(payload, "transcript_path"),
        agent=_text(payload, "agent_id").replace("\0", ""),
        transcript=_text(payload, "transcript_path"),
        prompt=_text(payload, "prompt") or _text(payload, "user_prompt"),
        prompt_id=_text(payload, "prompt_id"),
        source="fork" if payload.get("agent_type") == "fork" else _text(payload, "source"),
        calls=list(map(_parse_call, calls)),
    )


def hook_output(event: Event, context: str, denial: str, messages: list[str]) -> dict[str, object]:
    """`context` is for Claude, `messages` for the user, and `denial` for both. No output ever allows a call."""
    answer = {"additionalContext": context} if context else {}
    if denial:
        answer |= {"permissionDecision": "deny", "permissionDecisionReason": denial}
    output: dict[str, object] = {"hookSpecificOutput": {"hookEventName": event.name, **answer}} if answer else {}
    if messages:
        output["systemMessage"] = "memory-recall: " + "".join(filter(str.isprintable, "; ".join(messages)))
    return output


def text_of(content: object) -> str:
    """A message's or a result's content is a string, or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(_text(block, "text") for block in _objects(content) if block.get("type") == "text")


def _parse_call(call: dict[str, Any]) -> Call:
    [arguments] = _objects([call.get("tool_input")]) or [{}]
    return Call(_text(call, "tool_use_id"), _text(call, "tool_name"), arguments, text_of(call.get("tool_response")))


def _text(payload: dict[str, Any], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
