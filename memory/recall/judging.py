"""Asking the judge about a pool. No failure gets past here: it becomes a verdict that says "fall back"."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memory.config import Config
from memory.errors import warn
from memory.llm.endpoint import find_endpoint
from memory.llm.model import Model, ModelError, Reply, Request
from memory.recall.activity import Activity
from memory.recall.allowance import WITHHELD, Allowance
from memory.recall.conversation import Conversation
from memory.recall.relevance import kept_positions, relevance_request, shuffled
from memory.recall.trace import Trace, Verdict
from memory.search.freshness import today
from memory.system.checksum import checksum
from memory.system.notices import is_news

if TYPE_CHECKING:
    from memory.recall.pipeline import Judge

PLAN_NOTICE = "the judge asks Haiku through Claude Code, so its calls (one per prompt at most) draw on your plan"


def judge_with(model: Model, config: Config) -> Judge:
    turn_count = config["retrieval.judge.context_turns"] * config["retrieval.judge.include_conversation_context"]

    def judge(prompt: str, conversation: Conversation, trace: Trace) -> Verdict:
        verdict, reply = Verdict(), None
        verdict.order = shuffled(prompt, len(trace.pool))
        try:
            reply = model(relevance_request(trace, conversation.recent_turns(turn_count), verdict.order))
            verdict.kept = kept_positions(reply.text, verdict.order)
        except ModelError as error:
            verdict.failure_kind, verdict.failure, reply = error.kind, str(error), reply or error.paid
        except Exception as error:
            # Its message is left out: it may quote a key.
            verdict.failure_kind, verdict.failure = "bug", f"asking the judge failed with {type(error).__name__}"
        if reply:
            _, verdict.model, verdict.input_tokens, verdict.output_tokens = reply
        return verdict

    return judge


def api_model(config: Config) -> Model:
    """The judge's model as the hook calls it: once, and under its deadline."""
    endpoint = find_endpoint(config)
    # Imported late: the client transport has no use for urllib, and a Python without ssl must still fall back.
    try:
        from memory.llm.client import http_model
    except ImportError as error:
        raise ModelError("config", f"this Python cannot make HTTPS calls ({error})") from None
    return http_model(endpoint, config["retrieval.judge.timeout_per_call"])


def hook_judge(config: Config, activity: Activity) -> Judge:
    """The judge within its allowance. When it stops working the user is told why, once a day at most."""
    route = route_of(config)
    allowance = Allowance(activity, route, config["retrieval.judge.daily_call_limit"])

    def model(request: Request) -> Reply:
        if config["retrieval.judge.transport"] == "client":
            from memory.recall.relay import relayed_reply

            return relayed_reply(request, allowance, activity)
        call = api_model(config)
        allowance.require()
        return call(request)

    def judge(prompt: str, conversation: Conversation, trace: Trace) -> Verdict:
        verdict = judge_with(model, config)(prompt, conversation, trace)
        kind, cause = verdict.failure_kind, verdict.failure
        if not kind:
            allowance.succeeded()
            if config["retrieval.judge.transport"] == "client" and is_news(PLAN_NOTICE):
                verdict.notice = PLAN_NOTICE
            return verdict
        warn(f"the judge gave no verdict, so BM25 answers: {cause}")
        if kind in ("no key", "config", "daily limit"):
            if is_news(route, kind, today()):
                verdict.notice = f"BM25 answers without the judge: {cause}"
        elif kind not in WITHHELD and allowance.failed(cause) and is_news(route, "paused", today()):
            verdict.notice = f"the judge keeps failing, so it is paused for a while and BM25 answers: {cause}"
        return verdict

    return judge


def route_of(config: Config) -> str:
    if config["retrieval.judge.transport"] == "client":
        return checksum("client", config["retrieval.judge.model"])
    try:
        endpoint = find_endpoint(config)
    except ModelError:
        return ""
    return checksum(endpoint.base_url, endpoint.model, endpoint.key)
