"""UserPromptSubmit: Claude Code's event in, the notes and one line for the user out."""

from __future__ import annotations

import os

from memory.errors import warn
from memory.recall.activity import Activity
from memory.recall.conversation import Conversation
from memory.recall.pipeline import recall
from memory.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.config import Config
    from memory.recall.pipeline import Judge
    from memory.recall.trace import Trace

INDEXING_SECONDS = 1.0
_IDLE_KEY = "your API key is not used until the judge is on: run /memory-recall:setup"


def handle(event: dict[str, Any], registration: str) -> dict[str, object]:
    workspace = workspace_of(event)
    config = workspace.config
    if not config["retrieval.enabled"]:
        return _output("", _fresh_news(config.problems))
    activity = Activity()
    prompt, conversation = prompt_of(event), conversation_of(event)
    if not activity.claim(conversation, str(event.get("prompt_id") or prompt), registration):
        return {}

    trace = recall(prompt, conversation, workspace, _judge(config, activity))
    if not trace.skipped:
        activity.record(workspace.project, conversation, trace)
    if config["debug"]:
        from memory.recall.explanation import explain

        for line in explain(trace.as_json()):
            warn(line)

    messages = _fresh_news(config.problems + trace.problems) + trace.notices
    if os.environ.get("CLAUDE_PLUGIN_OPTION_API_KEY") and not config["retrieval.judge.enabled"]:
        messages += _untold([_IDLE_KEY])
    if trace.injected and config["retrieval.announce"]:
        messages.insert(0, _announcement(trace))
    return _output(trace.context, messages)


def workspace_of(event: dict[str, Any]) -> Workspace:
    launch_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
    return Workspace(_text(event, "cwd") or launch_folder or os.getcwd(), launch_folder, budget=INDEXING_SECONDS)


def prompt_of(event: dict[str, Any]) -> str:
    return _text(event, "prompt") or _text(event, "user_prompt")


def conversation_of(event: dict[str, Any]) -> Conversation:
    return Conversation(_text(event, "session_id"), _text(event, "transcript_path"))


def _judge(config: Config, activity: Activity) -> Judge | None:
    if not config["retrieval.judge.enabled"]:
        return None
    from memory.recall.judging import hook_judge

    return hook_judge(config, activity)


def _fresh_news(problems: list[str]) -> list[str]:
    """Every problem goes to stderr each time. The user's screen gets it once."""
    for problem in problems:
        warn(problem)
    return _untold(problems[:10]) if problems else []


def _untold(messages: list[str]) -> list[str]:
    from memory.system.notices import is_news

    return list(filter(is_news, messages))


def _announcement(trace: Trace) -> str:
    return "recalled " + ", ".join(candidate.entry.id for candidate in trace.injected)


def _output(context: str, messages: list[str]) -> dict[str, object]:
    output: dict[str, object] = {}
    if context:
        output["hookSpecificOutput"] = {"hookEventName": "UserPromptSubmit", "additionalContext": context}
    if messages:
        output["systemMessage"] = "memory-recall: " + "".join(filter(str.isprintable, "; ".join(messages)))
    return output


def _text(event: dict[str, Any], key: str) -> str:
    value = event.get(key)
    return value if isinstance(value, str) else ""
