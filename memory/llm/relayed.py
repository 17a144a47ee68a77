"""Claude Code's own model for the judge: a request handed over to the module, and its reply picked up."""

from __future__ import annotations

import json
import os
import time
from typing import Any

from memory.config import Config
from memory.llm.claude_code import decode_result, encode_call
from memory.llm.model import ModelError, Reply, Request
from memory.state import checksum

REPLY_VARIABLE = "MEMORY_RECALL_CLIENT_REPLY"
_NO_REPLY = "Claude Code passed on no reply; the client transport needs the plugin, in Claude Code 2.1.287 or later"


def hand_over(request: Request, config: Config, started: float) -> dict[str, object]:
    return {
        "ticket": {"digest": checksum(request.system, request.user), "started": started},
        "request": encode_call(request, config["retrieval.judge.model"], config["retrieval.judge.timeout_per_call"]),
    }


def relayed_model(request: Request) -> Reply:
    """Its one reply is the one that hooks/client_model.js has left in the environment."""
    digest, _, result = _left_by_the_module()
    if not digest:
        raise ModelError("no client", _NO_REPLY)
    if digest != checksum(request.system, request.user):
        raise ModelError("outdated", "the notes or the conversation changed while the judge was being asked")
    return decode_result(result)


def waiting_since() -> float:
    """When the user began to wait for this prompt."""
    return _left_by_the_module()[1]


def _left_by_the_module() -> tuple[str, float, Any]:
    try:
        relayed = json.loads(os.environ.get(REPLY_VARIABLE, ""))
        return relayed["ticket"]["digest"], float(relayed["ticket"]["started"]), relayed["result"]
    except (ValueError, LookupError, TypeError):
        return "", time.time(), None
