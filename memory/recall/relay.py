"""The client transport: Claude Code's own model answers, and hooks/client_model.js carries the messages.

The module first runs the pipeline through `handle`, which stops at the judge's request. It asks the model, and leaves
the answer in the environment. The ordinary hook then runs the pipeline again, and finds its request answered.
"""

from __future__ import annotations

import json
import os
from typing import Any

from memory.config.keys import DEFAULTS
from memory.llm.model import ModelError, Reply, Request
from memory.llm.reply import text_in
from memory.llm.wire import token_count
from memory.recall.activity import Activity
from memory.recall.allowance import Allowance
from memory.recall.hook import conversation_of, prompt_of, workspace_of
from memory.recall.judging import judge_with, route_of
from memory.recall.pipeline import recall
from memory.system.checksum import checksum

REPLY_VARIABLE = "MEMORY_RECALL_CLIENT_REPLY"
_NO_REPLY = "Claude Code passed on no reply; the client transport needs the plugin, in Claude Code 2.1.287 or later"


class _Handover(BaseException):
    """Stops the pipeline at the judge's request. It is no Exception, which would count as a failed judge."""

    def __init__(self, request: Request) -> None:
        self.request = request


def handle(event: dict[str, Any], registration: str) -> dict[str, object]:
    """The arguments for `$.model.complete`, or nothing when no call is due."""
    workspace = workspace_of(event)
    config = workspace.config
    is_on = config["retrieval.enabled"] and config["retrieval.judge.enabled"]
    if not is_on or config["retrieval.judge.transport"] != "client":
        return {}
    activity, conversation = Activity(), conversation_of(event)
    activity.load(conversation)

    def hand_over(request: Request) -> Reply:
        Allowance(activity, route_of(config), config["retrieval.judge.daily_call_limit"]).require()
        raise _Handover(request)

    try:
        recall(prompt_of(event), conversation, workspace, judge_with(hand_over, config))
    except _Handover as handover:
        model = config["retrieval.judge.model"]
        return {
            "ticket": {"digest": _digest(handover.request), "started": activity.started},
            "request": {
                # The alias leaves it to Claude Code to pick the id for the user's provider.
                "model": "haiku" if model == DEFAULTS["retrieval.judge.model"] else model,
                "system": handover.request.system,
                "prompt": handover.request.user,
                "maxTokens": handover.request.max_tokens,
                "timeoutMs": round(config["retrieval.judge.timeout_per_call"] * 1000),
            },
        }
    return {}


def relayed_reply(request: Request, allowance: Allowance, activity: Activity) -> Reply:
    """The answer that the module left for this very request."""
    try:
        relayed = json.loads(os.environ.get(REPLY_VARIABLE, ""))
        digest, result = relayed["ticket"]["digest"], dict(relayed["result"])
        activity.started = float(relayed["ticket"]["started"])
        usage = dict(result.get("usage") or {})
    except (ValueError, LookupError, TypeError):
        allowance.require(spend=False)
        raise ModelError("no client", _NO_REPLY) from None
    if digest != _digest(request):
        raise ModelError("outdated", "the notes or the conversation changed while the judge was being asked")
    reason = text_in(result.get("reason"))[:200]
    if reason == "aborted":
        raise ModelError("timeout", "timeout: Claude Code's model did not reply in time")
    if not result.get("isAnswered"):
        detail = ", ".join(str(result[field]) for field in ("status", "error") if result.get(field))[:200]
        raise ModelError("client error", f"Claude Code's model gave no answer ({reason} {detail}".rstrip() + ")")
    tokens = (token_count(usage.get(name)) for name in ("input_tokens", "output_tokens"))
    return Reply(text_in(result.get("text")), f"{text_in(result.get('model'))} (client)", *tokens)


def _digest(request: Request) -> str:
    return checksum(request.system, request.user)
