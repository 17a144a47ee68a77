"""Asking the judge about a pool. No failure gets past here: it becomes a verdict that says "fall back"."""

from __future__ import annotations

from typing import TYPE_CHECKING

from memory.config import Config
from memory.errors import warn
from memory.index.freshness import today
from memory.llm.connecting import HOOK, connect, uses_client
from memory.llm.http import find_endpoint
from memory.llm.model import Model, ModelError, Reply, Request
from memory.recall.activity import Activity
from memory.recall.allowance import WITHHELD, Allowance
from memory.recall.context import Context
from memory.recall.need import Candidate, Need, Pool, Verdict
from memory.recall.judge_request import kept_numbers, relevance_request
from memory.recall.relevance import _shuffled
from memory.state import checksum, first_time

if TYPE_CHECKING:
    from memory.recall.pipeline import Judge

PLAN_NOTICE = "the judge asks Haiku through Claude Code, so its calls (one per prompt at most) draw on your plan"


def question_about(need: Need, pool: Pool, context: Context, config: Config) -> tuple[Request, list[Candidate]]:
    """The request, and the candidates in the order in which it shows them."""
    shown = _shuffled(pool.for_judge, need.judge_seed)
    has_turns = config["retrieval.judge.include_conversation_context"]
    turns = context.recent_turns(config["retrieval.judge.context_turns"]) if has_turns else []
    return relevance_request(need.subject, turns, [each.entry for each in shown], pool.terms), shown


def judge_with(model: Model, config: Config) -> Judge:
    def judge(need: Need, pool: Pool, context: Context) -> Verdict:
        verdict, reply = Verdict([]), None
        try:
            request, verdict.shown = question_about(need, pool, context, config)
            reply = model(request)
            kept = [verdict.shown[number] for number in kept_numbers(reply.text, len(verdict.shown))]
            verdict.kept = [each for each in pool.for_judge if each in kept]
        except ModelError as error:
            verdict.failure_kind, verdict.failure, reply = error.kind, str(error), reply or error.paid
        except Exception as error:
            # Its message is left out: it may quote a key.
            verdict.failure_kind, verdict.failure = "bug", f"asking the judge failed with {type(error).__name__}"
        if reply:
            _, verdict.model, verdict.input_tokens, verdict.output_tokens = reply
        return verdict

    return judge


def allowance_for(config: Config, activity: Activity, caller: str = HOOK) -> Allowance:
    return Allowance(activity, route_of(config, caller), config["retrieval.judge.daily_call_limit"])


def hook_judge(config: Config, activity: Activity) -> Judge:
    """The judge within its allowance. When it stops working the user is told why, once a day at most."""
    route, allowance = route_of(config), allowance_for(config, activity)

    def model(request: Request) -> Reply:
        call = connect(config, caller=HOOK)
        if uses_client(config, HOOK):
            return _paid_for_already(call, request, activity, allowance)
        allowance.require()
        return call(request)

    def judge(need: Need, pool: Pool, context: Context) -> Verdict:
        verdict = judge_with(model, config)(need, pool, context)
        kind, cause = verdict.failure_kind, verdict.failure
        if not kind:
            allowance.succeeded()
            if uses_client(config, HOOK) and first_time(PLAN_NOTICE):
                verdict.notice = PLAN_NOTICE
            return verdict
        warn(f"the judge gave no verdict, so search answers alone: {cause}")
        if kind in ("no key", "config", "daily limit"):
            if first_time(route, kind, today()):
                verdict.notice = f"search answers without the judge: {cause}"
        elif kind not in WITHHELD and allowance.failed(cause) and first_time(route, "paused", today()):
            verdict.notice = f"the judge keeps failing, so search answers alone for a while: {cause}"
        return verdict

    return judge


def _paid_for_already(call: Model, request: Request, activity: Activity, allowance: Allowance) -> Reply:
    """With the client transport, relay.py has counted the call, and the user has been waiting since it began."""
    from memory.llm.relayed import waiting_since

    activity.started = min(activity.started, waiting_since())
    try:
        return call(request)
    except ModelError as error:
        if error.kind == "no client":
            # Nothing is handed over when the allowance refuses, and that is then the cause to name.
            allowance.require(spend=False)
        raise


def route_of(config: Config, caller: str = HOOK) -> str:
    if uses_client(config, caller):
        return checksum("client", caller, config["retrieval.judge.model"])
    try:
        endpoint = find_endpoint(config)
    except ModelError:
        return ""
    return checksum(endpoint.base_url, endpoint.model, endpoint.key)
