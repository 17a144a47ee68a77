"""What the hook remembers between prompts. Recall goes on without it when it cannot be had."""

from __future__ import annotations

import json
import sqlite3
import time

from memory.activity import open_activity
from memory.errors import UserError, warn
from memory.recall.context import marks_of
from memory.state import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from memory.project import Project
    from memory.recall.context import Context
    from memory.recall.trace import Trace

    Result = TypeVar("Result")

PROMPTS_KEPT = 20_000
TRACES_KEPT = 200
_CONVERSATION_SECONDS = 30 * 86400
# Two registrations of the hook start together. A later claim on the same words is a new prompt.
_CLAIM_SECONDS = 15


class Activity:
    def __init__(self, wait: float = 0.7, event_id: str = "", registration: str = "") -> None:
        self.database = open_activity(wait)
        # When the user began to wait for this event.
        self.started = time.time()
        self.has_failed = False
        self._claim, self._claimant = checksum(event_id), registration
        self._loaded_marks: set[str] = set()

    def load(self, context: Context) -> tuple[set[str], int]:
        """The marks that were last stored for a context, and its position."""
        stored = self._attempt(lambda: self.database.run(lambda db: self._stored(db, context)))
        _, position, self._loaded_marks = stored or (False, 0, set())
        return set(self._loaded_marks), position

    def claim(self, context: Context) -> bool:
        """Take the event now, and not only when it is recorded, so that no call to a model is paid for twice."""

        def take(db: sqlite3.Connection) -> bool:
            is_taken, position, marks = self._stored(db, context)
            if not is_taken:
                self._store(db, context, position, marks)
            return not is_taken

        return self.try_to_write(take) is not False

    def record(self, project: Project, context: Context, trace: Trace) -> bool:
        """False, with nothing recorded, when another hook has meanwhile taken the event or given one of its notes."""
        verdict, given = trace.verdict, marks_of(trace)
        judge = (verdict.failure_kind or ("kept" if verdict.kept else "none kept")) if verdict else ""
        usage = (verdict.model, verdict.input_tokens, verdict.output_tokens) if verdict else ("", 0, 0)
        injected, hinted = (json.dumps([entry.key for entry in each]) for each in (trace.injected, trace.hinted))
        milliseconds = round((time.time() - self.started) * 1000, 1)
        place = (time.time(), project.launch.main_root, context.session)
        values = (*place, milliseconds, injected, judge, *usage, trace.need.moment, hinted, len(trace.already_given))
        marks = context.marks | given if given or context.was_consulted else None

        def save(db: sqlite3.Connection) -> bool:
            is_taken, stored_position, stored_marks = self._stored(db, context)
            meanwhile = stored_marks - self._loaded_marks
            if is_taken or (meanwhile & given and not trace.verdict):
                return False
            if marks is None:
                self._store(db, context, stored_position, stored_marks)
            else:
                self._store(db, context, context.position, marks | meanwhile)
            if not (trace.text or trace.need.query):
                return True
            number = db.execute(f"INSERT INTO prompts VALUES (NULL{', ?' * len(values)})", values).lastrowid or 0
            db.execute("REPLACE INTO traces VALUES (?, ?)", (number, json.dumps(trace.as_json())))
            db.execute("DELETE FROM traces WHERE prompt <= ?", (number - TRACES_KEPT,))
            if number % 100 == 0:
                db.execute("DELETE FROM prompts WHERE id <= ?", (number - PROMPTS_KEPT,))
                db.execute("DELETE FROM conversations WHERE claimed_at < ?", (time.time() - _CONVERSATION_SECONDS,))
            return True

        return self.try_to_write(save) is not False

    def try_to_write(self, work: Callable[[sqlite3.Connection], Result]) -> Result | None:
        return self._attempt(lambda: self.database.write(work))

    def _attempt(self, work: Callable[[], Result]) -> Result | None:
        """None when the database cannot be used. One failure is enough: each could cost the prompt a wait."""
        try:
            return None if self.has_failed else work()
        except (sqlite3.Error, OSError, UserError, TypeError, ValueError, AttributeError) as error:
            warn(f"{self.database.path} cannot be written ({error})")
            self.has_failed = True
            return None

    def _stored(self, db: sqlite3.Connection, context: Context) -> tuple[bool, int, set[str]]:
        """Whether another registration has the event, and the context's position and marks."""
        row = db.execute("SELECT * FROM conversations WHERE id = ?", (context.id,)).fetchone()
        _, claim, claimant, claimed_at, position, marks = row or ("", "", "", 0, 0, "")
        is_taken = claim == self._claim and claimant != self._claimant and time.time() - claimed_at < _CLAIM_SECONDS
        return is_taken, int(position), set(marks.split())

    def _store(self, db: sqlite3.Connection, context: Context, position: int, marks: set[str]) -> None:
        if context.id:
            values = (context.id, self._claim, self._claimant, time.time(), position, " ".join(marks))
            db.execute("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?)", values)
