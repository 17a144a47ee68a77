"""A hook's input, parsed once, and its output."""

from __future__ import annotations

import os

from memory.text.strings import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROMPT, FAILURE, FILE, COMMAND, START, DELEGATION = "prompt", "failure", "file", "command", "start", "delegation"
_SHELLS = ("Bash", "PowerShell")
# (the client's event, its tools if it has any, our kind of event). hooks.json and `memory install` register these.
KINDS = (
    ("UserPromptSubmit", (), PROMPT),
    ("PreToolUse", _SHELLS, COMMAND),
    ("PreToolUse", ("Agent", "Task"), DELEGATION),
    ("PostToolUse", ("Read", "Edit", "Write", "MultiEdit", "NotebookEdit"), FILE),
    ("PostToolUseFailure", _SHELLS, FAILURE),
    ("SessionStart", (), START),
    ("SubagentStart", (), START),
)


class Event:
    """A field that this kind of event lacks is empty."""

    def __init__(self, payload: dict[str, Any]) -> None:
        self.name, tool = _text(payload, "hook_event_name") or "UserPromptSubmit", _text(payload, "tool_name")
        kinds = (kind for name, tools, kind in KINDS if name == self.name and (tool in tools or not tools))
        self.kind = "" if payload.get("is_interrupt") else next(kinds, "")
        self.launch_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
        self.folder = _text(payload, "cwd") or self.launch_folder or os.getcwd()
        self.session, self.agent = _text(payload, "session_id"), _text(payload, "agent_id")
        self.transcript = _text(payload, "transcript_path")
        self.prompt = _text(payload, "prompt") or _text(payload, "user_prompt")
        # The same for every hook that this event starts.
        self.id = self.name + (_text(payload, "tool_use_id") or _text(payload, "prompt_id") or self.prompt)
        self.permission_mode = _text(payload, "permission_mode")
        self.is_fork, self.follows_compaction = payload.get("source") == "fork", payload.get("source") == "compact"

        self.tool_input = given = _object(payload, "tool_input")
        self.command, self.error, self.task = _text(given, "command"), _text(payload, "error"), _text(given, "prompt")
        file = well_formed(_text(given, "file_path") or _text(given, "notebook_path")).replace("\0", "")
        self.file = file and os.path.join(self.folder, file)
        self.is_write, self.is_edit = tool == "Write", tool.endswith("Edit")
        self.is_powershell = tool == "PowerShell"
        read = _object(_object(payload, "tool_response"), "file")
        # What Claude has just seen or written of the file.
        self.file_text = _text(read, "content") or _text(given, "new_string")
        self.shows_whole_file = self.is_write or ("content" in read and read.get("numLines") == read.get("totalLines"))

    @property
    def own_transcript(self) -> str:
        """A subagent's events name its parent's."""
        if not (self.agent and self.transcript):
            return self.transcript
        return os.path.join(self.transcript.removesuffix(".jsonl"), "subagents", f"agent-{self.agent}.jsonl")


def hook_output(event: Event, text: str, messages: list[str]) -> dict[str, object]:
    """`text` is for Claude, and `messages` for the user, on one line. No answer allows anything."""
    output: dict[str, object] = {}
    if text:
        output["hookSpecificOutput"] = {"hookEventName": event.name, **_delivery(event, text)}
    if messages:
        output["systemMessage"] = "memory-recall: " + "".join(filter(str.isprintable, "; ".join(messages)))
    return output


def _delivery(event: Event, text: str) -> dict[str, object]:
    if event.kind == COMMAND:
        # Context from this event would arrive with the command's result, too late. The user's screen shows only the
        # reason's first line, so the opening sentence moves up to it.
        return {"permissionDecision": "deny", "permissionDecisionReason": text.replace("\n", " ", 1)}
    if event.kind == DELEGATION:
        return {"updatedInput": {**event.tool_input, "prompt": f"{event.task}\n\n{text}"}}
    return {"additionalContext": text}


def _text(payload: dict[str, Any], key: str) -> str:
    value = payload.get(key)
    return value if isinstance(value, str) else ""


def _object(payload: dict[str, Any], key: str) -> dict[str, Any]:
    value = payload.get(key)
    return value if isinstance(value, dict) else {}
