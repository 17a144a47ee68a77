"""The record of one event. What is stored has no text of the user's: it points into Claude Code's transcript."""

from __future__ import annotations

import json
import os
import time

from memory.activity import recorded_key
from memory.recall.result import FULL, HINT, SEEN, SEEN_HINT

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from typing import Any

    from memory.claude.events import Event
    from memory.project import Project
    from memory.recall.result import Choice, Result, Verdict
    from memory.recall.session import StoredSession

    # The JSON of `why`, whose keys are released.
    Trace = dict[str, Any]

EVENTS_KEPT = 20_000
TRACES_KEPT = 200
KEPT_SECONDS = 30 * 86400
_CANDIDATES_KEPT = 50


class Stopwatch:
    def __init__(self) -> None:
        self._last = time.perf_counter()
        self._milliseconds: dict[str, float] = {}

    def lap(self, stage: str) -> dict[str, float]:
        """Add the time since the last lap to this stage, and return the milliseconds of all stages."""
        before, self._last = self._last, time.perf_counter()
        self._milliseconds[stage] = self._milliseconds.get(stage, 0) + (self._last - before) * 1000
        return self._milliseconds


def stored_trace(result: Result) -> Trace:
    return {
        "moment": result.moment,
        "skipped": "",
        "used_history": bool(result.found and result.found.query.uses_turns),
        "candidates": list(map(_candidate, result.choices[:_CANDIDATES_KEPT])),
        "judge": result.verdict and _verdict(result.verdict),
        "injected": [note.id for note in result.notes(FULL)],
        "hinted": [note.id for note in result.notes(HINT)],
        "already_given": [note.id for note in result.notes(SEEN, SEEN_HINT)],
        "blocked": bool(result.blocks),
        "milliseconds": {stage: round(time, 1) for stage, time in result.milliseconds.items()},
    }


def record(event: Event, result: Result, project: Project, session: StoredSession, milliseconds: float) -> None:
    has_trace = bool(result.found or result.blocks or result.notes(FULL, HINT))
    if not has_trace and not any(result.counts):
        return
    verdict = result.verdict
    judge = (verdict.failure_kind or ("kept" if verdict.kept else "none kept")) if verdict else ""
    usage = (verdict.model, verdict.input_tokens, verdict.output_tokens) if verdict else ("", 0, 0)
    injected, hinted = (json.dumps([recorded_key(note.key) for note in result.notes(how)]) for how in (FULL, HINT))
    place = (time.time(), project.launch.main_root, event.session, round(milliseconds, 1))
    row = (*place, injected, judge, *usage, result.moment, hinted, len(result.notes(SEEN, SEEN_HINT)), *result.counts)
    offset = os.path.getsize(session.path) if os.path.isfile(session.path) else 0
    pointer = {"transcript": session.path, "offset": offset, "id": result.call or event.prompt_id}

    def save(db: sqlite3.Connection) -> None:
        number = db.execute(f"INSERT INTO events VALUES (NULL{', ?' * len(row)})", row).lastrowid or 0
        if has_trace:
            db.execute("REPLACE INTO traces VALUES (?, ?)", (number, json.dumps({**stored_trace(result), **pointer})))
        _prune(db, number)

    session.write(save)


def _prune(db: sqlite3.Connection, newest: int) -> None:
    oldest, surplus = time.time() - KEPT_SECONDS, newest - TRACES_KEPT
    db.execute("DELETE FROM traces WHERE prompt <= ?", (surplus,))
    db.execute("DELETE FROM traces WHERE prompt IN (SELECT id FROM events WHERE id > ? AND at < ?)", (surplus, oldest))
    if newest % 100 == 0:
        db.execute("DELETE FROM events WHERE id <= ?", (newest - EVENTS_KEPT,))
        db.execute("DELETE FROM seen WHERE session IN (SELECT id FROM sessions WHERE at < ?)", (oldest,))
        db.execute("DELETE FROM sessions WHERE at < ?", (oldest,))


def _candidate(choice: Choice) -> dict[str, object]:
    note, trigger = choice.note, choice.trigger
    return {
        "id": note.id,
        "path": note.path,
        "key": note.key,
        "score": round(choice.score, 3),
        "confidence": round(choice.confidence, 3),
        "terms": [],
        "outcome": str(choice.outcome),
        "trigger": trigger.field if trigger else "",
        "by_model": bool(trigger and trigger.field in note.model_triggers),
    }


def _verdict(verdict: Verdict) -> dict[str, object]:
    return {
        "shown": [note.id for note in verdict.shown],
        "kept": None if verdict.kept is None else [note.id for note in verdict.kept],
        "failure": verdict.failure,
        "model": verdict.model,
        "input_tokens": verdict.input_tokens,
        "output_tokens": verdict.output_tokens,
    }
