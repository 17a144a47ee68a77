"""backlog.db: the sessions that await capture, and each day's background calls to Claude Code's model.

A session is queued only from inside it while capture is on, and with its size at that time. So other sessions, and
whatever is said later with capture off, are never sent.
"""

from __future__ import annotations

import os
import time
from typing import NamedTuple

from memory.db import Database
from memory.project import Project
from memory.state import state_path

# A session that was killed never reports its end, so it counts as ended after this long without a turn.
ABANDONED_SECONDS = 3600
# After this many runs that may have been billed without finishing it, a session is tried only once a day.
QUICK_TRIES = 3
# `due_at` and `tried_from` are no longer used.
_MIGRATIONS = (
    """
    CREATE TABLE conversations (
        transcript TEXT PRIMARY KEY, project TEXT, size INTEGER, seen_at REAL, has_ended INTEGER,
        due_at REAL DEFAULT 0, tries INTEGER DEFAULT 0, tried_at REAL DEFAULT 0, tried_from INTEGER DEFAULT 0
    );
    CREATE TABLE borrowed_calls (day TEXT PRIMARY KEY, count INTEGER)
    """,
)


class QueuedSession(NamedTuple):
    transcript: str
    size: int
    seen_at: float
    tries: int
    tried_at: float

    def is_due(self) -> bool:
        return self.tries < QUICK_TRIES or abs(time.time() - self.tried_at) > 86400


class Backlog:
    def __init__(self, project: Project) -> None:
        self._database, self._project = _open(), project.launch.main_root

    def add(self, transcript: str, *, has_ended: bool) -> None:
        """A session that has ended counts as open again only once it has grown."""
        if os.path.isfile(transcript):
            self._database.rows(
                "INSERT INTO conversations (transcript, project, size, seen_at, has_ended) VALUES (?, ?, ?, ?, ?)"
                " ON CONFLICT (transcript) DO UPDATE SET (size, seen_at, has_ended) ="
                " (excluded.size, excluded.seen_at, excluded.has_ended)"
                " WHERE excluded.has_ended OR excluded.size != size",
                *(os.path.realpath(transcript), self._project, os.path.getsize(transcript), time.time(), has_ended),
            )

    def ended(self) -> list[QueuedSession]:
        """Oldest first, but those already tried come last, so that one that always fails delays no other."""
        rows = self._database.rows(
            f"SELECT {', '.join(QueuedSession._fields)} FROM conversations"
            " WHERE project = ? AND (has_ended OR seen_at < ?) ORDER BY tries > 0, seen_at",
            *(self._project, time.time() - ABANDONED_SECONDS),
        )
        return [QueuedSession(*row) for row in rows]

    def set_tries(self, session: QueuedSession, tries: int) -> None:
        statement = "UPDATE conversations SET tries = ?, tried_at = ? WHERE transcript = ?"
        self._database.rows(statement, tries, time.time(), session.transcript)

    def remove(self, session: QueuedSession) -> None:
        """Does nothing if the session was resumed and queued again in the meantime."""
        statement = "DELETE FROM conversations WHERE transcript = ? AND seen_at = ?"
        self._database.rows(statement, session.transcript, session.seen_at)

    def client_calls_today(self) -> int:
        """In all projects."""
        statement = "SELECT total(count) FROM borrowed_calls WHERE day = date('now', 'localtime')"
        return int(self._database.rows(statement)[0][0])

    def count_client_call(self) -> None:
        self._database.rows(
            "INSERT INTO borrowed_calls VALUES (date('now', 'localtime'), 1)"
            " ON CONFLICT (day) DO UPDATE SET count = count + 1"
        )


def move_backlog(old_root: str, new_root: str) -> None:
    """Queued sessions follow their repository, so that another one at the old path never captures them."""
    if os.path.exists(state_path("backlog.db")):
        _open().rows("UPDATE conversations SET project = ? WHERE project = ?", new_root, old_root)


def _open() -> Database:
    return Database(state_path("backlog.db"), _MIGRATIONS, wait=30)
