"""Capture and enrichment in the background, which nobody watches."""

from __future__ import annotations

import time
from collections.abc import Iterator
from typing import Any

from memory.config import user_config_changed_at
from memory.curate.automatic import last_run
from memory.library import Library
from memory.llm.connecting import BACKGROUND, uses_client
from memory.setup.checks import OK, WARN, Check
from memory.setup.features import FEATURES, destination
from memory.setup.transports import api_fault, client_fault


def examine(library: Library) -> Iterator[Check]:
    config, run = library.config, last_run()
    features = [each for each in FEATURES.values() if each.caller == BACKGROUND and config[each.switch]]
    if not features:
        return
    is_lent, is_on = uses_client(config, BACKGROUND), "on: " + " and ".join(each.title for each in features)
    fault = client_fault(library.project) if is_lent else api_fault(config)
    is_current = bool(run) and run["ended"] >= user_config_changed_at()
    if fault and not is_lent and is_current and not run["failure"]:
        yield Check("automatic", OK, f"{is_on}, with a key that only the hook sees, such as the plugin's option")
    elif fault:
        name, other = features[0].name, "api" if is_lent else "client"
        fix = f"mend that cause, try `memory enable {name} --transport {other}`, or run `memory disable {name}`"
        yield Check("automatic", WARN, f"{is_on}, but no model is in sight: {fault}", fix)
    else:
        route = "Claude Code and on your plan" if is_lent else destination(features[0], config)
        yield Check("automatic", OK, f"{is_on}, through {route}" + ("" if run else "; it has not run yet"))
    if run:
        yield _last_run(run, may_fail_again=is_current and not _has_passed(run))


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
