"""The relevance judge: whether it is on, whether it has a model to call, and whether that model really answers."""

from __future__ import annotations

import time
from collections.abc import Iterator

from memory.activity import open_activity
from memory.config import Config, user_config_changed_at
from memory.doctor import OK, WARN, Check
from memory.library import Library
from memory.llm.connect import CLIENT, connect, own_key_variable
from memory.llm.features import JUDGE, Route, route_for
from memory.llm.limits import calls_today
from memory.llm.model import ModelError, Request
from memory.recall.history import EventRecord, History
from memory.text.strings import counted

RECENT_PROMPTS = 20
_ANSWERS = ("kept", "none kept")
_OR_DISABLE = "; or run `memory disable judge`"


def examine(library: Library, call_judge: bool) -> Iterator[Check]:
    config = library.config
    if config[JUDGE.switch]:
        history = History(library.project)
        # The limit has a check of its own, since it is lifted overnight.
        asked = [prompt for prompt in history.prompts() if prompt.judge not in ("", "daily limit")]
        changed_at = user_config_changed_at()
        recent = [prompt for prompt in asked if prompt.at >= changed_at][-RECENT_PROMPTS:]
        yield _route(config, route_for(JUDGE, config, library.project), asked[-1] if asked else None)
        yield _recent_answers(history, recent)
    elif config.sources[JUDGE.switch] == "default":
        yield Check("judge", OK, "off", "`memory enable judge` lets Haiku pick the notes, which works far better")
    else:
        yield Check("judge", OK, f"off ({config.sources[JUDGE.switch]})")
    if call_judge:
        yield _trial_call(config, route_for(JUDGE, config, library.project))


def _route(config: Config, route: Route, last: EventRecord | None) -> Check:
    calls, limit = open_activity(wait=10).run(calls_today), config["retrieval.judge.daily_call_limit"]
    if calls >= limit:
        fix = "wait until tomorrow, or raise retrieval.judge.daily_call_limit"
        return Check("judge", WARN, f"on, but the daily call limit of {limit} is reached, so BM25 answers", fix)
    is_client_forced = config[JUDGE.transport_key] == CLIENT
    if is_client_forced and own_key_variable():
        detail = f'on, but the key in {own_key_variable()} goes unused, because the transport is "client"'
        return Check("judge", OK, detail, f"to use the key, run `memory config unset {JUDGE.transport_key}`")
    # The plugin's api_key option reaches the hook, but not this command.
    has_hidden_key = (
        last and _used_a_key(last) and not is_client_forced and (route.problem or route.transport == CLIENT)
    )
    if route.problem and not has_hidden_key:
        detail = f"on, but BM25 answers in its place, because {route.problem}"
        return Check("judge", WARN, detail, route.fix + _OR_DISABLE)
    way = "through Claude Code and on your plan" if route.transport == CLIENT else f"through {route.destination}"
    if has_hidden_key:
        way = "last called with a key that this command cannot see, such as the plugin's api_key"
    return Check("judge", OK, f"on, {way}; {calls:,} of {limit:,} calls today")


def _used_a_key(prompt: EventRecord) -> bool:
    return (prompt.judge in _ANSWERS and not prompt.model.endswith("(client)")) or prompt.judge.startswith("HTTP")


def _recent_answers(history: History, recent: list[EventRecord]) -> Check:
    if not recent:
        return Check("judge", OK, "not asked in this project since your settings last changed; send a prompt to try it")
    last, answered = recent[-1], sum(prompt.judge in _ANSWERS for prompt in recent)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(last.at))
    detail = f"answered {answered} of the last {counted(len(recent), 'prompt')} that it was asked about"
    timeouts = sum(prompt.judge == "timeout" for prompt in recent)
    if last.judge == "timeout" or timeouts > answered:
        return Check("judge", WARN, f"{detail}; {timeouts} timed out", "raise retrieval.judge.timeout_per_call")
    if last.judge not in _ANSWERS:
        detail += f"; at {when} BM25 answered in its place: {_cause(last, history)}"
        return Check("judge", WARN, detail, "fix that cause, and send a prompt" + _OR_DISABLE)
    return Check("judge", OK, f"{detail}, last at {when}")


def _cause(prompt: EventRecord, history: History) -> str:
    """A prompt's record has only the kind of failure. Its trace, while that is kept, has the whole message."""
    trace = next((trace for trace in history.traces() if trace["at"] == prompt.at), {})
    return str((trace.get("judge") or {}).get("failure") or prompt.judge)


def _trial_call(config: Config, route: Route) -> Check:
    started = time.monotonic()
    try:
        connect(config)(Request("Answer with the JSON that you are sent.", '{"keep": []}', 200))
    except ModelError as error:
        if route.transport == CLIENT and error.kind == "no key":
            detail = "no trial call was made, since a command cannot use Claude Code's model"
            return Check("judge", WARN, detail, "send a prompt in Claude Code, and then run `memory doctor`")
        return Check("judge", WARN, f"a trial call failed: {error}", "check the key, the model and base_url")
    aside = ", through the API, which the hook does not use" if route.transport == CLIENT else ""
    return Check("judge", OK, f"a trial call was answered in {time.monotonic() - started:.1f} s{aside}")
