"""The judge and the automatic work."""

from __future__ import annotations

import time
from collections.abc import Iterator

from memory.curate.automatic import last_run
from memory.library import Library
from memory.llm.connecting import connect
from memory.llm.endpoint import find_endpoint
from memory.llm.model import ModelError, Request
from memory.recall.history import History
from memory.setup.checks import OK, WARN, Check


def examine(library: Library, call_judge: bool) -> Iterator[Check]:
    config, history = library.config, History(library.project)
    calls = f"{history.calls_today()} of {config['retrieval.judge.daily_call_limit']} calls today"
    if not config["retrieval.judge.enabled"]:
        yield Check("judge", OK, f"off ({config.sources['retrieval.judge.enabled']}), so BM25 and the gate decide")
    elif config["retrieval.judge.transport"] == "client":
        yield Check("judge", OK, f"on, through Claude Code and on your plan; {calls}")
    else:
        yield _key_check(library, history, calls)
    for count, cause in history.unmended_failures(time.time() - 86400) if config["retrieval.judge.enabled"] else []:
        fix = "mend that cause, or run `memory config set retrieval.judge.enabled false`"
        yield Check("judge", WARN, f"{count} failed in a row, the last with: {cause}", fix)
    if call_judge:
        yield _trial_call(library)
    run = last_run()
    if run and (config["curation.auto_capture"] or config["curation.auto_enrich"]):
        done = ", ".join(f"{count} {what}" for what, count in run["results"].items()) or "nothing saved"
        detail = f"last ran at {run['at']}: {done}" + (run["failure"] and f"; stopped by: {run['failure']}")
        yield Check("automatic", WARN if run["failure"] else OK, detail, run["failure"] and "then run `memory capture`")


def _key_check(library: Library, history: History, calls: str) -> Check:
    try:
        endpoint = find_endpoint(library.config)
    except ModelError as error:
        if error.kind != "no key":
            return Check("judge", WARN, str(error), "see the config's problems above")
        outcomes = [prompt.judge for prompt in history.prompts() if prompt.judge]
        if outcomes and outcomes[-1] != "no key":
            return Check("judge", OK, f"on, with a key that only the hook sees, such as the plugin's option; {calls}")
        fix = "set the plugin's api_key option or MEMORY_RECALL_API_KEY, or use the client transport"
        return Check("judge", WARN, "on, but no key is in sight (the plugin's shows once the hook has used it)", fix)
    key = f"the key in {endpoint.key_variable}" if endpoint.key_variable else "no key"
    return Check("judge", OK, f"on: {endpoint.model} at {endpoint.host}, with {key}; {calls}")


def _trial_call(library: Library) -> Check:
    started = time.monotonic()
    try:
        connect(library.config)(Request("Answer with the JSON that you are sent.", '{"keep": []}', 200))
    except ModelError as error:
        return Check("judge", WARN, f"a trial call failed: {error}", "check the key, the model and base_url")
    return Check("judge", OK, f"a trial call was answered in {time.monotonic() - started:.1f} s")
