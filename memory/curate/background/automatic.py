"""Capture and enrichment in the background: one run at a time, within the daily limits, and always ending.

With the API transport the work follows a conversation's end, and with the client's it follows a turn. Both keep their
place with the same cursors, under the same lock, so neither repeats the other.
"""

from __future__ import annotations

import json
import os
import threading
import time
from collections import Counter
from typing import Any

from memory.claude.events import Event
from memory.config import Config, load_config, user_config_changed_at
from memory.curate.background.backlog import Backlog
from memory.curate.background.catching_up import catch_up
from memory.curate.background.unattended_model import UnattendedModel
from memory.curate.enriching import enrich_unattended
from memory.errors import UserError
from memory.library import Library
from memory.llm.connecting import BACKGROUND, uses_client
from memory.project import find_project
from memory.state import state_path
from memory.system.atomic import exclusively, write_atomically
from memory.system.reading import read_json_object

QUEUE_SECONDS = 600
WORK_SECONDS = 600
ENRICH_CALLS = 25


def handle(payload: dict[str, Any], registration: str) -> None:
    """A conversation has ended, and with it the loan of its model. The next one's first turn takes up the rest."""
    event = Event(payload)
    config, _ = enlist(event, has_ended=True)
    if not uses_client(config, BACKGROUND):
        work(event, QUEUE_SECONDS, is_lent=False)


def enlist(event: Event, *, has_ended: bool) -> tuple[Config, Backlog]:
    """Comes before any wait, so that a run that is cut off leaves the conversation to a later one."""
    project = find_project(event.folder, event.launch_folder)
    config, backlog = load_config(project), Backlog(project.launch.main_root)
    if config["retrieval.enabled"] and config["curation.auto_capture"] and event.transcript:
        backlog.add(os.path.realpath(event.transcript), has_ended=has_ended)
    return config, backlog


def work(event: Event, queue_seconds: float, *, is_lent: bool) -> None:
    # Every write is atomic and every step resumable, so being cut off loses nothing.
    watchdog = threading.Timer(queue_seconds + WORK_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    with exclusively("capture", queue_seconds):
        results: Counter[str] = Counter()
        model = None
        try:
            library = Library(event.folder, event.launch_folder)
            if uses_client(library.config, BACKGROUND) != is_lent:
                return
            model = UnattendedModel(library.project, library.config)
            _curate(library, model, results)
            failure: Exception | None = model.last_failure
        except (UserError, OSError) as error:
            failure = error
        # Most turns leave nothing to do, and `doctor` should still tell of the last run that did something.
        if not is_lent or failure or (model and model.calls) or not _is_last_run_good():
            _record(results, failure)


def last_run() -> dict[str, Any]:
    """Nobody watches these runs, so `doctor` tells how the last one went."""
    try:
        run = read_json_object(_last_run_path())
    except UserError:
        return {}
    is_current = bool(run) and os.path.getmtime(_last_run_path()) >= user_config_changed_at()
    return run and {"failure_kind": "", **run, "is_current": is_current}


def _curate(library: Library, model: UnattendedModel, results: Counter[str]) -> None:
    config = library.config
    if not config["retrieval.enabled"]:
        return
    if config["curation.auto_capture"]:
        backlog, is_paced = Backlog(library.project.launch.main_root), uses_client(config, BACKGROUND)
        for outcome in catch_up(library, backlog, model.while_on("curation.auto_capture"), is_paced=is_paced):
            results[outcome.result] += 1
    if config["curation.auto_enrich"]:
        for _, failure in enrich_unattended(library, model.while_on("curation.auto_enrich"), ENRICH_CALLS):
            results["left without cues" if failure else "given cues"] += 1


def _is_last_run_good() -> bool:
    run = last_run()
    return bool(run) and run["is_current"] and not run["failure"]


def _record(results: Counter[str], failure: Exception | None) -> None:
    summary = {
        "at": time.strftime("%Y-%m-%d %H:%M"),
        "results": results,
        "failure": str(failure or ""),
        "failure_kind": getattr(failure, "kind", ""),
    }
    write_atomically(_last_run_path(), json.dumps(summary), private=True)


def _last_run_path() -> str:
    return state_path("last-automatic-run.json")
