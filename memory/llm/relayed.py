"""Claude Code's own model, reached through hooks/client_model.js: a request handed over, and its reply picked up."""

from __future__ import annotations

import json
import os

from memory.config.keys import DEFAULTS, Config
from memory.llm.model import ModelError, Reply, Request
from memory.llm.reply import text_in
from memory.llm.wire import token_count
from memory.system.checksum import checksum

REPLY_VARIABLE = "MEMORY_RECALL_CLIENT_REPLY"
_NO_REPLY = "Claude Code passed on no reply; the client transport needs the plugin, in Claude Code 2.1.287 or later"


def hand_over(request: Request, config: Config, started: float) -> dict[str, object]:
    model = config["retrieval.judge.model"]
    return {
        "ticket": {"digest": checksum(request.system, request.user), "started": started},
        "request": {
            # The alias leaves it to Claude Code to pick the id for the user's provider.
            "model": "haiku" if model == DEFAULTS["retrieval.judge.model"] else model,
            "system": request.system,
            "prompt": request.user,
            "maxTokens": request.max_tokens,
            "timeoutMs": round(config["retrieval.judge.timeout_per_call"] * 1000),
        },
    }


class Relayed:
    """A model whose one reply the module has left in the environment."""

    def __init__(self) -> None:
        try:
            relayed = json.loads(os.environ.get(REPLY_VARIABLE, ""))
            self._digest, self._result = relayed["ticket"]["digest"], dict(relayed["result"])
            self._usage = dict(self._result.get("usage") or {})
            # When the user began to wait.
            self.started = float(relayed["ticket"]["started"])
        except (ValueError, LookupError, TypeError):
            raise ModelError("no client", _NO_REPLY) from None

    def __call__(self, request: Request) -> Reply:
        result = self._result
        if self._digest != checksum(request.system, request.user):
            raise ModelError("outdated", "the notes or the conversation changed while the judge was being asked")
        reason = text_in(result.get("reason"))[:200]
        if reason == "aborted":
            raise ModelError("timeout", "timeout: Claude Code's model did not reply in time")
        if not result.get("isAnswered"):
            detail = ", ".join(str(result[field]) for field in ("status", "error") if result.get(field))[:200]
            raise ModelError("client error", f"Claude Code's model gave no answer ({reason} {detail}".rstrip() + ")")
        tokens = (token_count(self._usage.get(name)) for name in ("input_tokens", "output_tokens"))
        return Reply(text_in(result.get("text")), f"{text_in(result.get('model'))} (client)", *tokens)
