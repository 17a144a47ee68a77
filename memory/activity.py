"""activity.db: what each session has seen, the history of events, and the calls made to models."""

from __future__ import annotations

import json
import os
import sqlite3

from memory.db import Database
from memory.errors import UserError, warn
from memory.state import checksum, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_DELETED = "(deleted)"


def recorded_key(key: str) -> str:
    """A note's key as events keep it. They outlive notes, so the words of a file's name or an anchor stay out."""
    folder, name = os.path.split(key)
    return os.path.join(folder, checksum(name))


def _upgrade_to_format_3(db: sqlite3.Connection) -> None:
    """Events point into the transcript, and what a session has seen has a column for each fact."""
    statements = """
        ALTER TABLE prompts RENAME TO events;
        ALTER TABLE events ADD blocked INTEGER DEFAULT 0;
        ALTER TABLE events ADD retried INTEGER DEFAULT 0;
        ALTER TABLE events ADD opened INTEGER DEFAULT 0;
        CREATE TABLE sessions (id TEXT PRIMARY KEY, position INTEGER, at REAL) WITHOUT ROWID;
        CREATE TABLE seen (
            session TEXT, version TEXT, field TEXT, target TEXT, state TEXT, prompt TEXT, is_untrusted INTEGER,
            PRIMARY KEY (session, version, field, target)
        ) WITHOUT ROWID;
        INSERT INTO sessions SELECT id, position, claimed_at FROM conversations
    """
    for statement in statements.split(";"):
        db.execute(statement)
    # Format 2 kept a note's version behind a prefix. A full note comes last, and replaces its hint.
    # Its blocks did not name their command, so they are armed again.
    for prefix, state in (("hint", "hint"), ("", "full")):
        for session, marks in db.execute("SELECT id, injected FROM conversations").fetchall():
            versions = (mark.rpartition(":")[2] for mark in marks.split() if mark.rpartition(":")[0] == prefix)
            rows = [(session, version, state) for version in versions]
            db.executemany("REPLACE INTO seen VALUES (?, ?, 'text', '', ?, '?', 0)", rows)
    db.execute("DROP TABLE conversations")
    db.create_function("recorded_keys", 1, lambda keys: json.dumps(list(map(recorded_key, json.loads(keys)))))
    db.execute("UPDATE events SET injected = recorded_keys(injected), hinted = recorded_keys(hinted)")
    for event, document in db.execute("SELECT prompt, document FROM traces").fetchall():
        trace = {"moment": "prompt", "hinted": [], "already_given": [], "feedback": [], **json.loads(document)}
        trace.setdefault("words", {term: term for term in trace["terms"]})
        trace["candidates"] = [{"key": candidate["path"], **candidate} for candidate in trace["candidates"]]
        db.execute("UPDATE traces SET document = ? WHERE prompt = ?", (json.dumps(trace), event))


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
    _upgrade_to_format_3,
)


def open_activity(wait: float) -> Database:
    # Unsynced, since a disk flush would cost more than the rest of the hook. A killed process still loses nothing.
    return Database(state_path("activity.db"), _MIGRATIONS, wait=wait, synced=False)


def move_project(old_folder: str, new_folder: str) -> None:
    """Point the history at a repository or a store that has moved."""

    def move(db: sqlite3.Connection) -> None:
        db.execute("UPDATE events SET project = ? WHERE project = ?", (new_folder, old_folder))
        # The start of a note's key, as it stands in JSON.
        starts = [json.dumps(os.path.join(folder, ""))[:-1] for folder in (old_folder, new_folder)]
        db.execute("UPDATE events SET injected = replace(injected, ?, ?), hinted = replace(hinted, ?, ?)", starts * 2)
        db.execute("UPDATE traces SET document = replace(document, ?, ?)", starts)

    if os.path.exists(state_path("activity.db")):
        open_activity(wait=2).write(move)


def drop_deleted_names(is_deleted: Callable[[str], bool]) -> None:
    """Remove the notes with such a key from the traces, since an id is made of its note's words."""

    def drop(db: sqlite3.Connection) -> None:
        for event, document in db.execute("SELECT prompt, document FROM traces").fetchall():
            trace = json.loads(document)
            deleted = [candidate for candidate in trace["candidates"] if is_deleted(candidate["key"])]
            ids = {candidate["id"] for candidate in deleted}
            for candidate in deleted:
                candidate.update(id=_DELETED, key="", path="")
            for part in (trace, trace.get("judge") or {}):
                for field in filter(part.get, ("injected", "hinted", "already_given", "shown", "kept")):
                    part[field] = [_DELETED if name in ids else name for name in part[field]]
            if deleted:
                db.execute("UPDATE traces SET document = ? WHERE prompt = ?", (json.dumps(trace), event))

    if os.path.exists(state_path("activity.db")):
        try:
            open_activity(wait=0.5).write(drop)
        except (sqlite3.Error, OSError, UserError) as error:
            warn(f"the history still names a deleted note ({error})")
