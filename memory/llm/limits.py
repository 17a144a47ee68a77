"""Limits on calls to a model: a command's cap and retries, the daily limit, and the pause after failures."""

from __future__ import annotations

import random
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from memory.db import Database
from memory.errors import UserError
from memory.llm.model import Model, ModelError, Reply, Request

RETRIES = 2
FIRST_WAIT = 0.5
# A longer wait means a spending cap or an outage, which a command should report and not sit out.
LONGEST_WAIT = 60.0
# After the first failure in a row, the second, and so on.
_PAUSE_MINUTES = (0, 0, 5, 10, 20, 40, 60)
_DATABASE_ERRORS = (sqlite3.Error, OSError, UserError)


class Meter:
    """One meter may serve several models and threads. `on_call` is told the count after each call."""

    def __init__(self, max_calls: int, on_call: Callable[[int], None] = lambda count: None) -> None:
        self.max_calls, self._on_call = max_calls, on_call
        self.calls = self.input_tokens = self.output_tokens = 0
        self._lock = threading.Lock()

    def metered(self, model: Model) -> Model:
        def call(request: Request) -> Reply:
            with self._lock:
                if self.calls >= self.max_calls:
                    raise ModelError("cap", f"the cap of {self.max_calls} calls is reached; raise it with --max-calls")
                self.calls += 1
            reply = Reply("")
            try:
                reply = model(request)
                return reply
            except ModelError as error:
                reply = error.paid or reply
                raise
            finally:
                with self._lock:
                    self.input_tokens += reply.input_tokens
                    self.output_tokens += reply.output_tokens
                    self._on_call(self.calls)

        return call

    def usage(self) -> dict[str, int]:
        return {"calls": self.calls, "input_tokens": self.input_tokens, "output_tokens": self.output_tokens}


def with_retries(model: Model) -> Model:
    def call(request: Request) -> Reply:
        for attempt in range(RETRIES):
            try:
                return model(request)
            except ModelError as error:
                if error.retry_after is None or error.retry_after > LONGEST_WAIT:
                    raise
                time.sleep(error.retry_after or FIRST_WAIT * 2**attempt * random.uniform(0.75, 1))
        return model(request)

    return call


class Allowance:
    """Limits the calls that no command asked for. `database` is activity.db, and `route` comes from `route_id`."""

    def __init__(self, database: Database, route: str, daily_limit: int) -> None:
        self._database, self._route, self._daily_limit = database, route, daily_limit

    def spend(self) -> None:
        """Count one call, or raise. Both in one transaction, so that parallel sessions share the limit."""

        def count_or_refuse(db: sqlite3.Connection) -> ModelError | None:
            _, cause, paused_until = self._failures(db)
            # A longer pause than we ever set means that the clock was put back.
            if 0 < paused_until - time.time() <= 60 * max(_PAUSE_MINUTES):
                until = time.strftime("%H:%M", time.localtime(paused_until))
                return ModelError("paused", f"calls are paused until {until} after: {cause}")
            calls = calls_today(db)
            if calls >= self._daily_limit:
                return ModelError("daily limit", f"the daily call limit of {self._daily_limit} is reached")
            db.execute("REPLACE INTO calls VALUES (?, ?)", (_today(), calls + 1))
            return None

        try:
            refusal = self._database.write(count_or_refuse)
        except _DATABASE_ERRORS as error:
            raise ModelError("uncounted", f"the call was not made, since it could not be counted ({error})") from None
        if refusal:
            raise refusal

    def record_success(self) -> None:
        with suppress(*_DATABASE_ERRORS):
            self._database.rows("DELETE FROM failures WHERE route = ?", self._route)

    def record_failure(self, cause: str) -> bool:
        """Returns whether calls are now paused."""

        def count(db: sqlite3.Connection) -> bool:
            failures = self._failures(db)[0] + 1
            pause = 60 * _PAUSE_MINUTES[min(failures, len(_PAUSE_MINUTES)) - 1]
            db.execute("REPLACE INTO failures VALUES (?, ?, ?, ?)", (self._route, failures, cause, time.time() + pause))
            return pause > 0

        try:
            return self._database.write(count)
        except _DATABASE_ERRORS:
            return False

    def _failures(self, db: sqlite3.Connection) -> tuple[int, str, float]:
        statement = "SELECT count, cause, paused_until FROM failures WHERE route = ?"
        return db.execute(statement, (self._route,)).fetchone() or (0, "", 0.0)


def calls_today(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT total(count) FROM calls WHERE day = ?", (_today(),)).fetchone()[0])


def _today() -> str:
    return time.strftime("%Y-%m-%d")
