"""A hook's input, parsed once, and its output."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PROMPT_EVENT = "UserPromptSubmit"


class Event:
    def __init__(self, payload: dict[str, Any]) -> None:
        def text(key: str) -> str:
            value = payload.get(key)
            return value if isinstance(value, str) else ""

        self.name = text("hook_event_name") or PROMPT_EVENT
        self.launch_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
        self.folder = text("cwd") or self.launch_folder or os.getcwd()
        self.session, self.agent, self.transcript = text("session_id"), text("agent_id"), text("transcript_path")
        self.prompt = text("prompt") or text("user_prompt")
        # The same for every hook that this event starts.
        self.id = text("tool_use_id") or text("prompt_id") or self.prompt


def hook_output(event: Event, context: str, messages: list[str]) -> dict[str, object]:
    """`context` is for Claude, and `messages` for the user, on one line."""
    output: dict[str, object] = {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
    if messages:
        output["systemMessage"] = "memory-recall: " + "".join(filter(str.isprintable, "; ".join(messages)))
    return output
