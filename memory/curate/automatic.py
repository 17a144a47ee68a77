"""Capture and enrichment after a conversation: one run at a time, within the daily limit, and always ending."""

from __future__ import annotations

import json
import os
import threading
import time
from collections import Counter
from typing import Any

from memory.curate.capture import Capturer
from memory.curate.enriching import enrich_unattended
from memory.errors import UserError
from memory.judge.calls import TIMEOUT_SECONDS
from memory.library import Library
from memory.llm.connecting import connect
from memory.llm.model import Model, Reply, Request
from memory.llm.retry import with_retries
from memory.recall.activity import Activity
from memory.recall.judging import allowance_for
from memory.system.atomic import exclusively, write_atomically
from memory.system.reading import read_json_object
from memory.system.state import state_path

QUEUE_SECONDS = 600
WORK_SECONDS = 600
ENRICH_CALLS = 25


def handle(event: dict[str, Any], registration: str) -> None:
    # Every write is atomic and every step resumable, so being cut off loses nothing.
    watchdog = threading.Timer(QUEUE_SECONDS + WORK_SECONDS, os._exit, [0])
    watchdog.daemon = True
    watchdog.start()
    with exclusively("capture", QUEUE_SECONDS):
        results: Counter[str] = Counter()
        failure = kind = ""
        try:
            library = Library(event["cwd"], os.environ.get("CLAUDE_PROJECT_DIR", ""))
            _curate(library, str(event.get("transcript_path")), results)
        except (UserError, OSError) as error:
            failure, kind = str(error), getattr(error, "kind", "")
        summary = {"at": time.strftime("%Y-%m-%d %H:%M"), "results": results, "failure": failure, "failure_kind": kind}
        write_atomically(_last_run_path(), json.dumps(summary), private=True)


def last_run() -> dict[str, Any]:
    """Nobody watches these runs, so `doctor` tells how the last one went."""
    try:
        run = read_json_object(_last_run_path())
        return run and {"failure_kind": "", **run, "ended": os.path.getmtime(_last_run_path())}
    except UserError:
        return {}


def _curate(library: Library, transcript: str, results: Counter[str]) -> None:
    model = _allowed_model(library)
    if library.config["curation.auto_capture"]:
        capturer = Capturer(library, model)
        for outcome in capturer.run(capturer.unread([transcript, *library.unfinished_captures()])):
            results[outcome.result] += 1
    if library.config["curation.auto_enrich"]:
        for _, failure in enrich_unattended(library, model, ENRICH_CALLS):
            results["left without cues" if failure else "given cues"] += 1


def _allowed_model(library: Library) -> Model:
    config = library.config
    model = connect(config, timeout=TIMEOUT_SECONDS)
    allowance = allowance_for(config, Activity(wait=30))

    def call(request: Request) -> Reply:
        allowance.require()
        return model(request)

    return with_retries(call)


def _last_run_path() -> str:
    return state_path("last-automatic-run.json")
