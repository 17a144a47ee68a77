"""activity.db: what each session has seen, the history of events, and the calls made to models."""

from __future__ import annotations

from memory.db import Database
from memory.state import state_path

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
    """
    ALTER TABLE prompts ADD moment TEXT DEFAULT 'prompt';
    ALTER TABLE prompts ADD hinted TEXT DEFAULT '[]';
    ALTER TABLE prompts ADD already_given INTEGER DEFAULT 0
    """,
)


def open_activity(wait: float) -> Database:
    # Unsynced, since a disk flush would cost more than the rest of the hook. A killed process still loses nothing.
    return Database(state_path("activity.db"), _MIGRATIONS, wait=wait, synced=False)
