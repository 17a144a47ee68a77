"""The background worker: captures ended sessions and enriches notes, one run at a time and within the daily limits.

The SessionEnd hook and `memory enable` start it as a detached process. The plugin's module starts it inside a
session, where it can also use Claude Code's model. Every step is resumable, so a run that is killed loses nothing.
"""

from __future__ import annotations

import json
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from memory.activity import open_activity
from memory.claude.backlog import Backlog, QueuedSession
from memory.claude.events import Event, parse_event
from memory.config import load_config, user_config_changed_at
from memory.curate.capture import Outcome, capture, unread_excerpts
from memory.curate.enrich import enrich_unattended
from memory.curate.session_end import is_on
from memory.errors import UserError, warn
from memory.files import exclusively, read_json_object, write_atomically
from memory.judge.calls import TIMEOUT_SECONDS
from memory.library import Library
from memory.llm.claude_code import is_dialogue
from memory.llm.connect import CLIENT, choose_transport, connect, route_id
from memory.llm.limits import Allowance, with_retries
from memory.llm.model import Model, ModelError, Reply, Request
from memory.project import find_project
from memory.state import state_path
from memory.text.secrets import redact

# `claude -p` exits right after its turn, which would waste a call. The last reply also reaches the transcript late.
SETTLE_SECONDS = 2.0
QUEUE_SECONDS = 600
WORK_SECONDS = 600
ENRICH_CALLS = 25
# Failures that may have been billed, or that one session may always cause. An outage is neither.
_COUNTED_FAILURES = ("timeout", "no client", "HTTP 400", "HTTP 413")


class LastRun(NamedTuple):
    at: str
    results: dict[str, int]
    failure: str
    failure_kind: str
    # False if the user's config has changed since.
    is_current: bool


def handle(payload: dict[str, object]) -> None:
    # Inside a session there is no need to wait for another run, since the next turn starts the worker again.
    queue_seconds = 0 if is_dialogue() else QUEUE_SECONDS
    watchdog = threading.Timer(queue_seconds + WORK_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    event = parse_event(payload)
    try:
        if is_dialogue():
            time.sleep(SETTLE_SECONDS)
            _queue_open_session(event)
        with exclusively("capture", queue_seconds):
            _run(Library(event.folder, event.launch_folder))
    except UserError as error:
        # If raised, it would use up a notice that only a hook can show.
        warn(str(error))
    finally:
        watchdog.cancel()


def last_run() -> LastRun | None:
    try:
        run = read_json_object(_last_run_path())
        is_current = os.path.getmtime(_last_run_path()) >= user_config_changed_at()
        return LastRun(run["at"], run["results"], run["failure"], run.get("failure_kind", ""), is_current)
    except (UserError, OSError, KeyError):
        return None


def _limited_model(library: Library, switch: str) -> Model:
    """Makes a call only within the daily limits, and only while the user's settings still allow it."""
    transport = choose_transport(library.config, "curation.transport")
    model = connect(library.config, timeout=TIMEOUT_SECONDS, transport=transport)
    route, backlog = route_id(library.config, transport, "background"), Backlog(library.project)

    def call(request: Request) -> Reply:
        config = load_config(library.project)
        if not is_on(config, switch) or choose_transport(config, "curation.transport") != transport:
            raise ModelError("switched off", "the settings were changed while it ran")
        limit = config["curation.daily_client_calls"]
        if transport == CLIENT and backlog.client_calls_today() >= limit:
            raise ModelError("daily limit", f"curation.daily_client_calls, which is {limit}, is reached")
        Allowance(open_activity(wait=30), route, config["retrieval.judge.daily_call_limit"]).spend()
        if transport == CLIENT:
            backlog.count_client_call()
        return model(request)

    return with_retries(call)


def _queue_open_session(event: Event) -> None:
    """If the session is later killed, it is still captured up to here."""
    project = find_project(event.folder, event.launch_folder)
    if is_on(load_config(project), "curation.auto_capture"):
        Backlog(project).add(event.transcript, has_ended=False)


def _run(library: Library) -> None:
    results: Counter[str] = Counter()
    try:
        if is_on(library.config, "curation.auto_capture"):
            for outcome in _capture_ended_sessions(library, _limited_model(library, "curation.auto_capture")):
                results[outcome.result] += 1
        if is_on(library.config, "curation.auto_enrich"):
            for enriched in enrich_unattended(library, _limited_model(library, "curation.auto_enrich"), ENRICH_CALLS):
                results["not enriched" if enriched.failure else "enriched"] += 1
    except (UserError, OSError) as error:
        _record(results, error)
        return
    # Most turns leave nothing to do, and `doctor` should still report the last run that did something.
    previous = last_run()
    if results or not is_dialogue() or not previous or previous.failure or not previous.is_current:
        _record(results, None)


def _capture_ended_sessions(library: Library, model: Model) -> Iterator[Outcome]:
    """Raises if the model cannot be reached, and leaves the rest for a later run."""
    backlog = Backlog(library.project)
    for session in filter(QueuedSession.is_due, backlog.ended()):
        # Counted before the call, since the run may be killed during it.
        backlog.set_tries(session, session.tries + 1)
        excerpts = list(unread_excerpts(library, session.transcript, session.size))
        try:
            yield from capture(library, session.transcript, excerpts, model)
            backlog.remove(session)
        except ModelError as error:
            if error.kind not in _COUNTED_FAILURES:
                backlog.set_tries(session, session.tries)
            if not error.is_about_the_reply:
                raise
            yield Outcome("postponed", "part of a session", str(error))


def _record(results: Counter[str], failure: Exception | None) -> None:
    run = {
        "at": time.strftime("%Y-%m-%d %H:%M"),
        "results": results,
        "failure": redact(str(failure or "")),
        "failure_kind": failure.kind if isinstance(failure, ModelError) else "",
    }
    write_atomically(_last_run_path(), json.dumps(run), private=True)


def _last_run_path() -> str:
    return state_path("last-automatic-run.json")
