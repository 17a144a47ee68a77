"""Whether capture and enrichment run in the background, and how the last run went."""

from __future__ import annotations

import time
from collections.abc import Iterator

from memory.claude.backlog import Backlog
from memory.curate.background import LastRun, last_run
from memory.doctor import OK, WARN, Check
from memory.library import Library
from memory.llm.connect import CLIENT
from memory.llm.features import CAPTURE, ENRICH, route_for

_NAME = "automatic"
# One is usual: on the client transport a session is captured during the next one.
_TOO_MANY_WAITING = 3
_FIXES = {
    "daily limit": "wait until tomorrow, or raise that limit with `memory config set`",
    "HTTP 401": "set MEMORY_RECALL_API_KEY, or the plugin's api_key option, to a valid key, and start a session",
}
_TRY_AGAIN = "your next session tries again; to stop trying, run `memory disable capture` and `memory disable enrich`"


def examine(library: Library) -> Iterator[Check]:
    config, run = library.config, last_run()
    features = [feature for feature in (CAPTURE, ENRICH) if config[feature.switch]]
    if not features:
        return
    status = "on: " + " and ".join(feature.title for feature in features)
    route = route_for(features[0], config, library.project)
    if route.problem and route.transport != CLIENT and run and run.is_current and not run.failure:
        yield Check(_NAME, OK, f"{status}, with a key that only the hook sees, such as the plugin's option")
    elif route.problem:
        yield Check(_NAME, WARN, f"{status}, but no model can be reached: {route.problem}", route.fix)
    elif route.transport == CLIENT:
        yield _client_check(library, status, has_failed=bool(run and run.failure))
    else:
        yield Check(_NAME, OK, f"{status}, through {route.destination}")
    if run:
        yield _last_run_check(run)


def _client_check(library: Library, status: str, *, has_failed: bool) -> Check:
    backlog = Backlog(library.project)
    calls = f"{backlog.client_calls_today()} of {library.config['curation.daily_client_calls']} calls today"
    detail = f"{status}, through Claude Code and on your plan; {calls}"
    waiting = len(backlog.ended()) if library.config["curation.auto_capture"] else 0
    if waiting:
        detail += f"; sessions waiting for capture: {waiting}"
    if waiting >= _TOO_MANY_WAITING and not has_failed:
        fix = "start `claude` in this project and leave it open for a minute; `claude -p` exits too soon"
        return Check(_NAME, WARN, detail, fix)
    return Check(_NAME, OK, detail)


def _last_run_check(run: LastRun) -> Check:
    done = ", ".join(f"{count} {result}" for result, count in run.results.items()) or "nothing saved"
    detail = f"last ran at {run.at}: {done}" + (run.failure and f"; stopped by: {run.failure}")
    # A missing key has its own check above, and a daily limit ends with its day.
    is_todays = run.at.startswith(time.strftime("%Y-%m-%d"))
    is_over = run.failure_kind == "no key" or (run.failure_kind == "daily limit" and not is_todays)
    if run.failure and run.is_current and not is_over:
        return Check(_NAME, WARN, detail, _FIXES.get(run.failure_kind, _TRY_AGAIN))
    return Check(_NAME, OK, detail)
