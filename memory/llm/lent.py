"""Claude Code's own model for background work: each request is a line on stdout, and its reply a line on stdin."""

from __future__ import annotations

import json
import sys

from memory.llm.client_wire import decode_result, encode_call
from memory.llm.model import Model, ModelError, Reply, Request


def lent_model(name: str, timeout: float) -> Model:
    """For a process that hooks/client_model.js holds open."""

    def call(request: Request) -> Reply:
        try:
            print(json.dumps({"request": encode_call(request, name, timeout)}), flush=True)
            result = json.loads(sys.stdin.buffer.readline())
        except (OSError, ValueError):
            raise ModelError("no client", "the conversation ended before its model had answered") from None
        return decode_result(result)

    return call
