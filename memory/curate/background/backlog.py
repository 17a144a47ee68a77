"""The conversations that the automatic capture has yet to finish, and the calls that it has borrowed today.

A conversation is listed only by a hook that runs in it while capture is on, and with its size at that moment. So what
was said in other conversations, or later with capture off, is never within reach.
"""

from __future__ import annotations

import os
import sqlite3
import time
from typing import NamedTuple

from memory.db import Database
from memory.index.freshness import today
from memory.llm.model import ModelError
from memory.state import state_path

_MIGRATIONS = (
    """
    CREATE TABLE conversations (
        transcript TEXT PRIMARY KEY, project TEXT, size INTEGER, seen_at REAL, has_ended INTEGER,
        due_at REAL DEFAULT 0, tries INTEGER DEFAULT 0, tried_at REAL DEFAULT 0, tried_from INTEGER DEFAULT 0
    );
    CREATE TABLE borrowed_calls (day TEXT PRIMARY KEY, count INTEGER)
    """,
)


class Conversation(NamedTuple):
    transcript: str
    size: int
    seen_at: float
    has_ended: bool
    # While it is open, it is not captured again before this.
    due_at: float
    # Runs that began at the offset `tried_from`, and may have been paid for without getting past it.
    tries: int
    tried_at: float
    tried_from: int


class Backlog:
    def __init__(self, project: str) -> None:
        self._database, self._project = Database(state_path("backlog.db"), _MIGRATIONS, wait=30), project

    def add(self, transcript: str, *, has_ended: bool) -> None:
        self._database.rows(
            "INSERT INTO conversations (transcript, project, size, seen_at, has_ended) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (transcript) DO UPDATE SET (size, seen_at, has_ended) ="
            " (excluded.size, excluded.seen_at, excluded.has_ended)",
            *(transcript, self._project, _size_of(transcript), time.time(), has_ended),
        )

    def measure_again(self, transcript: str) -> None:
        self._database.rows("UPDATE conversations SET size = ? WHERE transcript = ?", _size_of(transcript), transcript)

    def conversations(self) -> list[Conversation]:
        """Those tried longest ago come first, so that one that always fails holds up no other."""
        statement = f"SELECT {', '.join(Conversation._fields)} FROM conversations WHERE project = ?"
        return [
            Conversation(*row) for row in self._database.rows(f"{statement} ORDER BY tried_at, seen_at", self._project)
        ]

    def update(self, conversation: Conversation, **fields: float) -> None:
        assignments = ", ".join(f"{name} = ?" for name in fields)
        statement = f"UPDATE conversations SET {assignments} WHERE transcript = ?"
        self._database.rows(statement, *fields.values(), conversation.transcript)

    def remove(self, conversation: Conversation) -> None:
        """Unless a hook has listed it again in the meantime."""
        statement = "DELETE FROM conversations WHERE transcript = ? AND seen_at = ?"
        self._database.rows(statement, conversation.transcript, conversation.seen_at)

    def borrowed_today(self) -> int:
        """In all projects."""
        return self._database.run(_borrowed_today)

    def borrow_a_call(self, daily_limit: int) -> None:
        def count(db: sqlite3.Connection) -> None:
            calls = _borrowed_today(db)
            if calls >= daily_limit:
                raise ModelError("daily limit", f"curation.daily_client_calls, which is {daily_limit}, is reached")
            db.execute("REPLACE INTO borrowed_calls VALUES (?, ?)", (today(), calls + 1))

        self._database.write(count)


def _borrowed_today(db: sqlite3.Connection) -> int:
    return int(db.execute("SELECT total(count) FROM borrowed_calls WHERE day = ?", (today(),)).fetchone()[0])


def _size_of(transcript: str) -> int:
    return os.path.getsize(transcript) if os.path.isfile(transcript) else 0
