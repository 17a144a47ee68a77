"""The judge: whether it is on, whether it can reach a model, and whether it really answers."""

from __future__ import annotations

import time
from collections.abc import Iterator

from memory.config import Config, user_config_changed_at
from memory.doctor import OK, WARN, Check
from memory.library import Library
from memory.llm.connecting import HOOK, connect, uses_client
from memory.llm.model import ModelError, Request
from memory.recall.history import History, PromptRecord
from memory.setup.features import FEATURES, destination
from memory.setup.transports import fault_of, fix_for
from memory.text.strings import counted

RECENT_PROMPTS = 20
_ANSWERS = ("kept", "none kept")
_JUDGE = FEATURES["judge"]


def examine(library: Library, call_judge: bool) -> Iterator[Check]:
    config = library.config
    if config["retrieval.judge.enabled"]:
        history = History(library.project)
        # The limit has a check of its own, since it is forgotten overnight.
        asked = [prompt for prompt in history.prompts() if prompt.judge not in ("", "daily limit")]
        changed_at = user_config_changed_at()
        recent = [prompt for prompt in asked if prompt.at >= changed_at][-RECENT_PROMPTS:]
        yield _route(library, history, recent or asked[-1:])
        yield _recent_answers(config, history, recent)
    else:
        source = config.sources["retrieval.judge.enabled"]
        detail = "off; `memory enable judge` gives better results" if source == "default" else f"off ({source})"
        yield Check("judge", OK, detail)
    if call_judge:
        yield _trial_call(config)


def _route(library: Library, history: History, asked: list[PromptRecord]) -> Check:
    config, last = library.config, asked[-1] if asked else None
    calls, limit = history.calls_today(), config["retrieval.judge.daily_call_limit"]
    if calls >= limit:
        fix = "wait until tomorrow, or raise retrieval.judge.daily_call_limit"
        return Check("judge", WARN, f"on, but the daily call limit of {limit} is reached, so search answers alone", fix)
    fault = fault_of(_JUDGE, config, library.project)
    if uses_client(config, HOOK):
        route = "through Claude Code and on your plan"
    elif fault.startswith("no API key") and last and _had_a_key(last):
        route, fault = "with a key that only the hook sees, such as the plugin's option", ""
    else:
        route = f"through {destination(_JUDGE, config)}"
    if fault:
        return Check("judge", WARN, f"on, but no model is in sight: {fault}", fix_for(_JUDGE, config))
    return Check("judge", OK, f"on, {route}; {calls:,} of {limit:,} calls today")


def _had_a_key(prompt: PromptRecord) -> bool:
    return (prompt.judge in _ANSWERS and not prompt.model.endswith("(client)")) or prompt.judge.startswith("HTTP")


def _recent_answers(config: Config, history: History, recent: list[PromptRecord]) -> Check:
    if not recent:
        return Check("judge", OK, "not asked in this project since your settings last changed; send a prompt to try it")
    last, answered = recent[-1], sum(prompt.judge in _ANSWERS for prompt in recent)
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(last.at))
    detail = f"answered {answered} of the last {counted(len(recent), 'prompt')} that had candidates"
    if last.judge not in _ANSWERS:
        detail += f"; at {when} search answered alone, because of: {_cause(last, history)}"
        return Check("judge", WARN, detail, fix_for(_JUDGE, config))
    timeouts = sum(prompt.judge == "timeout" for prompt in recent)
    if timeouts > answered:
        return Check("judge", WARN, f"{detail}; {timeouts} timed out", "raise retrieval.judge.timeout_per_call")
    return Check("judge", OK, f"{detail}, last at {when}")


def _cause(prompt: PromptRecord, history: History) -> str:
    """A prompt's record has only the kind of failure. Its trace, while that is kept, has the sentence."""
    trace = next((trace for trace in history.traces(RECENT_PROMPTS * 10) if trace["at"] == prompt.at), {})
    return str((trace.get("judge") or {}).get("failure") or prompt.judge)


def _trial_call(config: Config) -> Check:
    started, is_lent = time.monotonic(), uses_client(config, HOOK)
    try:
        connect(config)(Request("Answer with the JSON that you are sent.", '{"keep": []}', 200))
    except ModelError as error:
        if is_lent and error.kind == "no key":
            detail = "no trial call was made, since a command cannot borrow Claude Code's model"
            return Check("judge", WARN, detail, "send a prompt in Claude Code, and then run `memory doctor`")
        return Check("judge", WARN, f"a trial call failed: {error}", "check the key, the model and base_url")
    aside = ", through the API, which the hook does not use" if is_lent else ""
    return Check("judge", OK, f"a trial call was answered in {time.monotonic() - started:.1f} s{aside}")
