"""Capture and enrichment in the background, which nobody watches."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from memory.curate.background.automatic import last_run
from memory.curate.background.backlog import Backlog
from memory.library import Library
from memory.llm.connecting import BACKGROUND, uses_client
from memory.setup.checks import OK, WARN, Check
from memory.setup.features import FEATURES, destination
from memory.setup.transports import fault_of, fix_for

# One is usual: what its last turns said is taken up in the next conversation.
_TOO_MANY_WAITING = 3


def examine(library: Library) -> Iterator[Check]:
    config, run = library.config, last_run()
    features = [each for each in FEATURES.values() if each.caller == BACKGROUND and config[each.switch]]
    if not features:
        return
    is_lent, is_on = uses_client(config, BACKGROUND), "on: " + " and ".join(each.title for each in features)
    fault = fault_of(features[0], config, library.project)
    is_current = bool(run) and run["is_current"]
    if fault and not is_lent and is_current and not run["failure"]:
        yield Check("automatic", OK, f"{is_on}, with a key that only the hook sees, such as the plugin's option")
    elif fault:
        yield Check("automatic", WARN, f"{is_on}, but no model is in sight: {fault}", fix_for(features[0], config))
    elif is_lent:
        yield _on_loan(library, is_on, has_failed=bool(run and run["failure"]))
    else:
        yield Check("automatic", OK, f"{is_on}, through {destination(features[0], config)}")
    if run:
        yield _last_run(run, may_fail_again=is_current and not _has_passed(run))


def _on_loan(library: Library, is_on: str, *, has_failed: bool) -> Check:
    backlog = Backlog(library.project.launch.main_root)
    calls = f"{backlog.borrowed_today()} of {library.config['curation.daily_client_calls']} calls today"
    detail = f"{is_on}, after a turn, through Claude Code and on your plan; {calls}"
    waiting = sum(conversation.has_ended for conversation in backlog.conversations())
    if waiting:
        detail += f"; ended conversations that wait for a later turn: {waiting}"
    if waiting >= _TOO_MANY_WAITING and not has_failed:
        fix = "keep a conversation open after a turn, in Claude Code 2.1.287 or later; `claude -p` exits too soon"
        return Check("automatic", WARN, detail, fix)
    return Check("automatic", OK, detail)


def _has_passed(run: dict[str, Any]) -> bool:
    """Whether the cause is one that the check above has just looked at, or that ended with its day."""
    is_todays = run["at"].startswith(time.strftime("%Y-%m-%d"))
    return run["failure_kind"] == "no key" or (run["failure_kind"] == "daily limit" and not is_todays)


def _last_run(run: dict[str, Any], *, may_fail_again: bool) -> Check:
    done = ", ".join(f"{count} {what}" for what, count in run["results"].items()) or "nothing saved"
    detail = f"last ran at {run['at']}: {done}" + (run["failure"] and f"; stopped by: {run['failure']}")
    if run["failure"] and may_fail_again:
        return Check("automatic", WARN, detail, "mend that cause; the next run goes on from there")
    return Check("automatic", OK, detail)
