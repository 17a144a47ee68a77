"""Claude Code's own model and its dialog, for a process that the plugin's module (hooks/module.js) has started.

Each request is one line of JSON on stdout, and its result comes back as one line on stdin.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Sequence
from typing import Any

from memory.config import DEFAULTS
from memory.errors import UserError
from memory.files import parse_json
from memory.llm.model import Model, ModelError, Reply, Request, token_counts
from memory.llm.prompting import text_in

_NO_CLIENT = "Claude Code's model is out of reach: it needs the plugin, in Claude Code 2.1.287 or later"


def is_module_loaded() -> bool:
    """Whether this process descends from a Claude Code that has loaded the module."""
    return bool(os.environ.get("MEMORY_RECALL_MODULE"))


def is_dialogue() -> bool:
    """Whether the module itself started this process, and so answers its requests."""
    return bool(os.environ.get("MEMORY_RECALL_DIALOGUE"))


def claude_code_model(name: str, timeout: float) -> Model:
    if not is_dialogue():
        raise ModelError("no client", _NO_CLIENT)

    def call(request: Request) -> Reply:
        arguments = {
            # The alias leaves it to Claude Code to pick the id for the user's provider.
            "model": "haiku" if name == DEFAULTS["retrieval.judge.model"] else name,
            "system": request.system,
            "prompt": request.user,
            "maxTokens": request.max_tokens,
            # Thinking cannot be switched off here, and this keeps it short.
            "effort": "low",
            "timeoutMs": round(timeout * 1000),
        }
        return _reply(_exchange({"request": arguments}))

    return call


def ask_user(question: str, options: Sequence[str]) -> str:
    """The option that the user picked in Claude Code's dialog, or what they typed. Empty if they dismissed it."""
    return text_in(_exchange({"question": question, "options": options}))


def _exchange(message: dict[str, object]) -> object:
    try:
        print(json.dumps(message), flush=True)
        return parse_json(sys.stdin.buffer.readline().decode())
    except (OSError, UserError):
        raise ModelError("no client", "the session ended before it had answered") from None


def _reply(result: Any) -> Reply:
    result = result if isinstance(result, dict) else {}
    reason = text_in(result.get("reason"))[:200]
    if reason == "aborted":
        raise ModelError("timeout", "timeout: Claude Code's model did not reply in time")
    if not result.get("isAnswered"):
        detail = ", ".join(str(result[field]) for field in ("status", "error") if result.get(field))[:200]
        kind = "unreadable" if reason == "empty-reply" else "client error"
        raise ModelError(kind, f"Claude Code's model gave no answer ({reason} {detail}".rstrip() + ")")
    model = f"{text_in(result.get('model'))} (client)"
    return Reply(text_in(result.get("text")), model, *token_counts(result.get("usage")))
