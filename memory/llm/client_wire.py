"""The shapes of `$.model.complete`, by which a plugin's module asks Claude Code's own model."""

from __future__ import annotations

from typing import Any

from memory.config.keys import DEFAULTS
from memory.llm.model import ModelError, Reply, Request
from memory.llm.reply import text_in
from memory.llm.wire import token_count
from memory.text.strings import well_formed


def encode_call(request: Request, model: str, timeout: float) -> dict[str, object]:
    return {
        # The alias leaves it to Claude Code to pick the id for the user's provider.
        "model": "haiku" if model == DEFAULTS["retrieval.judge.model"] else model,
        "system": well_formed(request.system),
        "prompt": well_formed(request.user),
        "maxTokens": request.max_tokens,
        # Thinking cannot be switched off here, and this keeps it short.
        "effort": "low",
        "timeoutMs": round(timeout * 1000),
    }


def decode_result(result: Any) -> Reply:
    result = result if isinstance(result, dict) else {}
    reason = text_in(result.get("reason"))[:200]
    if reason == "aborted":
        raise ModelError("timeout", "timeout: Claude Code's model did not reply in time")
    if not result.get("isAnswered"):
        detail = ", ".join(str(result[field]) for field in ("status", "error") if result.get(field))[:200]
        kind = "unreadable" if reason == "empty-reply" else "client error"
        raise ModelError(kind, f"Claude Code's model gave no answer ({reason} {detail}".rstrip() + ")")
    usage = result["usage"] if isinstance(result.get("usage"), dict) else {}
    tokens = (token_count(usage.get(name)) for name in ("input_tokens", "output_tokens"))
    return Reply(text_in(result.get("text")), f"{text_in(result.get('model'))} (client)", *tokens)
