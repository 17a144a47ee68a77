"""The first half of the client transport, where Claude Code's own model answers the judge's question.

hooks/client_model.js runs `handle` for the question, asks the model, and leaves the answer in the environment. The
ordinary hook then gathers the same pool, and finds its question answered.
"""

from __future__ import annotations

from typing import Any

from memory.claude.events import Event
from memory.llm.connecting import HOOK, uses_client
from memory.llm.model import ModelError
from memory.llm.relayed import hand_over
from memory.recall.activity import Activity
from memory.recall.context import Context
from memory.recall.hook import library_for
from memory.recall.judging import allowance_for, question_about
from memory.recall.pipeline import gather
from memory.recall.triggers import prompt


def handle(payload: dict[str, Any], registration: str) -> dict[str, object]:
    """The arguments for `$.model.complete`, or nothing when no call is due."""
    event = Event(payload)
    library, activity = library_for(event), Activity()
    context = Context(event, load=activity.load)
    config = library.config
    is_on = config["retrieval.enabled"] and config["retrieval.judge.enabled"]
    if not is_on or not uses_client(config, HOOK):
        return {}
    need = prompt.need(event, library, context)
    pool = gather(need, library, context, is_judged=True)
    if not pool.for_judge:
        return {}
    try:
        allowance_for(config, activity).require()
    except ModelError:
        # The ordinary hook meets the same refusal, and reports it.
        return {}
    request, _ = question_about(need, pool, context, config)
    return hand_over(request, config, activity.started)
