"""Whether a call that the user did not ask for by name may be made: the daily limit, and the pause after failures."""

from __future__ import annotations

import sqlite3
import time

from memory.index.freshness import today
from memory.llm.model import ModelError
from memory.recall.activity import Activity

FAILURES_BEFORE_A_PAUSE = 3
FIRST_PAUSE_SECONDS = 300
LONGEST_PAUSE_SECONDS = 3600
# Calls that were never made, and so say nothing of the judge's health.
WITHHELD = ("paused", "daily limit", "uncounted")


class Allowance:
    """`route` stands for the endpoint, model and key, so that mending any of them ends a pause at once."""

    def __init__(self, activity: Activity, route: str, daily_limit: int) -> None:
        self._activity, self._route, self._daily_limit = activity, route, daily_limit

    def require(self, *, spend: bool = True) -> None:
        """Count one call, or raise. Both in one transaction, so that parallel conversations share the limit."""

        def check(db: sqlite3.Connection) -> ModelError | bool:
            _, cause, paused_until = self._failures(db)
            if 0 < paused_until - time.time() <= LONGEST_PAUSE_SECONDS:
                return ModelError("paused", f"calls are paused until {_clock(paused_until)} after: {cause}")
            calls = calls_today(db)
            if calls >= self._daily_limit:
                return ModelError("daily limit", f"the daily call limit of {self._daily_limit} is reached")
            if spend:
                db.execute("REPLACE INTO calls VALUES (?, ?)", (today(), calls + 1))
            return True

        outcome = self._activity.try_to_write(check)
        if outcome is None:
            raise ModelError("uncounted", "the call was not made, since it could not be counted")
        if isinstance(outcome, ModelError):
            raise outcome

    def succeeded(self) -> None:
        self._activity.try_to_write(lambda db: db.execute("DELETE FROM failures WHERE route = ?", (self._route,)))

    def failed(self, cause: str) -> bool:
        """Returns whether calls are now paused. Each failure after a pause doubles the next one."""

        def count(db: sqlite3.Connection) -> bool:
            failures = self._failures(db)[0] + 1
            excess = failures - FAILURES_BEFORE_A_PAUSE
            pause = min(LONGEST_PAUSE_SECONDS, FIRST_PAUSE_SECONDS * 2 ** min(excess, 10)) if excess >= 0 else 0
            db.execute("REPLACE INTO failures VALUES (?, ?, ?, ?)", (self._route, failures, cause, time.time() + pause))
            return excess >= 0

        return bool(self._activity.try_to_write(count))

    def _failures(self, db: sqlite3.Connection) -> tuple[int, str, float]:
        statement = "SELECT count, cause, paused_until FROM failures WHERE route = ?"
        return db.execute(statement, (self._route,)).fetchone() or (0, "", 0.0)


def calls_today(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT total(count) FROM calls WHERE day = ?", (today(),)).fetchone()[0])


def _clock(moment: float) -> str:
    return time.strftime("%H:%M", time.localtime(moment))
