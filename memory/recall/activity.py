"""What the hook remembers between prompts. Recall goes on without it when it cannot be had."""

from __future__ import annotations

import json
import sqlite3
import time

from memory.errors import UserError, warn
from memory.system.checksum import checksum
from memory.system.database import Database
from memory.system.state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    from memory.project import Project
    from memory.recall.conversation import Conversation
    from memory.recall.trace import Trace

    Result = TypeVar("Result")

PROMPTS_KEPT = 20_000
TRACES_KEPT = 200
_CONVERSATION_SECONDS = 30 * 86400
# Two registrations of the hook start together. A later claim on the same words is a new prompt.
_CLAIM_SECONDS = 15

_MIGRATIONS = (
    """
    CREATE TABLE conversations (
        id TEXT PRIMARY KEY, claim TEXT, claimant TEXT, claimed_at REAL, position INTEGER, injected TEXT
    ) WITHOUT ROWID;
    CREATE TABLE prompts (
        id INTEGER PRIMARY KEY, at REAL, project TEXT, conversation TEXT, milliseconds REAL, injected TEXT,
        judge TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER
    );
    CREATE TABLE traces (prompt INTEGER PRIMARY KEY, document TEXT);
    CREATE TABLE calls (day TEXT PRIMARY KEY, count INTEGER);
    CREATE TABLE failures (route TEXT PRIMARY KEY, count INTEGER, cause TEXT, paused_until REAL)
    """,
)


class Activity:
    def __init__(self, wait: float = 0.7) -> None:
        # Unsynced, since a disk flush would cost more than all the rest. A kill still loses nothing.
        self.database = Database(state_path("activity.db"), _MIGRATIONS, wait=wait, synced=False)
        # When the user began to wait for this prompt.
        self.started = time.time()
        self._has_failed = False

    def claim(self, conversation: Conversation, prompt_key: str, claimant: str) -> bool:
        """False when another registration of the hook has taken this prompt. Loads what the conversation has had."""

        def take(db: sqlite3.Connection) -> bool:
            claim, now = checksum(prompt_key), time.time()
            last_claim, last_claimant, claimed_at = _load(db, conversation)
            if last_claim == claim and last_claimant != claimant and now - claimed_at < _CLAIM_SECONDS:
                return False
            values = (conversation.id, claim, claimant, now, conversation.position, " ".join(conversation.injected))
            db.execute("REPLACE INTO conversations VALUES (?, ?, ?, ?, ?, ?)", values)
            return True

        return not conversation.id or self.try_to_write(take) is not False

    def load(self, conversation: Conversation) -> None:
        self.try_to_write(lambda db: _load(db, conversation))

    def record(self, project: Project, conversation: Conversation, trace: Trace) -> None:
        verdict = trace.verdict
        judge = (verdict.failure_kind or ("kept" if verdict.kept else "none kept")) if verdict else ""
        usage = (verdict.model, verdict.input_tokens, verdict.output_tokens) if verdict else ("", 0, 0)
        injected = json.dumps([candidate.entry.path for candidate in trace.injected])
        milliseconds = round((time.time() - self.started) * 1000, 1)
        values = (time.time(), project.main_root, conversation.id, milliseconds, injected, judge, *usage)

        def save(db: sqlite3.Connection) -> None:
            number = db.execute("INSERT INTO prompts VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid or 0
            db.execute("REPLACE INTO traces VALUES (?, ?)", (number, json.dumps(trace.as_json())))
            db.execute("DELETE FROM traces WHERE prompt <= ?", (number - TRACES_KEPT,))
            db.execute(
                "UPDATE conversations SET position = ?, injected = ? WHERE id = ?",
                (conversation.position, " ".join(conversation.injected), conversation.id),
            )
            if number % 100 == 0:
                db.execute("DELETE FROM prompts WHERE id <= ?", (number - PROMPTS_KEPT,))
                db.execute("DELETE FROM conversations WHERE claimed_at < ?", (time.time() - _CONVERSATION_SECONDS,))

        self.try_to_write(save)

    def try_to_write(self, work: Callable[[sqlite3.Connection], Result]) -> Result | None:
        """None when the database cannot be written. One failure is enough: each could cost the prompt a wait."""
        try:
            return None if self._has_failed else self.database.write(work)
        except (sqlite3.Error, OSError, UserError, TypeError, ValueError, AttributeError) as error:
            warn(f"{self.database.path} cannot be written ({error})")
            self._has_failed = True
            return None


def _load(db: sqlite3.Connection, conversation: Conversation) -> tuple[str, str, float]:
    """Give the conversation what it has had so far, and return the last claim on it."""
    row = db.execute("SELECT * FROM conversations WHERE id = ?", (conversation.id,)).fetchone()
    _, claim, claimant, claimed_at, position, injected = row or ("", "", "", 0, 0, "")
    conversation.position, conversation.injected = int(position), set(injected.split())
    return claim, claimant, claimed_at
