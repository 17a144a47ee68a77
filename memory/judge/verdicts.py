"""A validation's verdict, and the durable cache of verdicts and of people's overrides."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
import threading
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime, timezone
from typing import Any

from memory.db import Database
from memory.errors import UserError, warn
from memory.judge.calls import Call
from memory.judge.old_keys import earlier_redactions
from memory.state import state_path
from memory.text.secrets import secrets_in

ACCEPT, LOW_CONFIDENCE, REJECT = "accept", "low_confidence", "reject"
STATUSES = {ACCEPT: "validated", LOW_CONFIDENCE: "pending", REJECT: "rejected"}

_MIGRATIONS = (
    """
    CREATE TABLE verdicts (key TEXT PRIMARY KEY, document TEXT NOT NULL, judged_at TEXT NOT NULL);
    CREATE TABLE overrides (key TEXT PRIMARY KEY, verdict TEXT NOT NULL, person TEXT NOT NULL, at TEXT NOT NULL)
    """,
    # Earlier overrides may be keyed on redacted text: see old_keys.py.
    """
    CREATE TABLE old_keys (key TEXT PRIMARY KEY);
    INSERT INTO old_keys SELECT key FROM overrides
    """,
)


@dataclass(frozen=True)
class Override:
    verdict: str
    by: str
    at: str


@dataclass(frozen=True)
class Validation:
    verdict: str
    reasoning: str
    # Follows from the verdict: validated, pending or rejected.
    status: str = field(init=False)
    checks: dict[str, bool] = field(default_factory=dict)
    # The share of the files and commands named that the source has; None when it was not checked.
    derived_confidence: float | None = None
    missing_names: list[str] = field(default_factory=list)
    # What the model itself said, before a failed check or a person changed it.
    judge_verdict: str = ""
    # Why no model could judge. Such a result is judged again next time.
    cause: str = ""
    override: Override | None = None
    cached: bool = False
    calls: list[Call] = field(default_factory=list)

    def __post_init__(self) -> None:
        object.__setattr__(self, "status", STATUSES[self.verdict])


def content_key(text: str, source: str) -> str:
    return hashlib.sha256(json.dumps([text.strip(), source.strip()]).encode()).hexdigest()


def mismatched_secrets(text: str, source: str) -> list[str]:
    """The text's secrets that its source lacks, if the source has others: once redacted, they would look the same."""
    return [secret for secret in secrets_in(text) if secret not in source] if secrets_in(source) else []


class VerdictCache:
    """Keyed by a hash of the real text and its source, neither of which is stored. Threads may share one."""

    def __init__(self, path: str = "") -> None:
        self._database = Database(path or state_path("verdicts.db"), _MIGRATIONS, wait=30)
        self._lock = threading.Lock()

    def get(self, text: str, source: str) -> Validation | None:
        """The person's verdict if there is one, else the last that was saved."""
        self._adopt_old_override(text, source)
        key = content_key(text, source)

        def read(db: sqlite3.Connection) -> Validation | None:
            row = db.execute("SELECT document FROM verdicts WHERE key = ?", (key,)).fetchone()
            judged = _validation(row[0]) if row else None
            row = db.execute("SELECT verdict, person, at FROM overrides WHERE key = ?", (key,)).fetchone()
            if row is None:
                return judged
            return replace(
                judged or Validation(row[0], "Decided by a person."), verdict=row[0], override=Override(*row)
            )

        with self._lock:
            return self._database.run(read)

    def put(self, text: str, source: str, validation: Validation) -> None:
        document = json.dumps(asdict(replace(validation, calls=[])))
        self._run("REPLACE INTO verdicts VALUES (?, ?, ?)", content_key(text, source), document, _now())

    def override(self, text: str, source: str, verdict: str, by: str) -> None:
        """Record a person's verdict, with who and when. No judge undoes it; another override does."""
        if verdict not in STATUSES or not by.strip():
            raise UserError(f"an override needs a person's name and a verdict: {', '.join(STATUSES)}")
        self._adopt_old_override(text, source)
        self._run("REPLACE INTO overrides VALUES (?, ?, ?, ?)", content_key(text, source), verdict, by, _now())

    def second_opinions(self) -> list[tuple[str, str]]:
        """The model's verdict and the person's, wherever both gave one."""
        rows = self._run("SELECT document, verdict FROM verdicts JOIN overrides USING (key)")
        pairs = ((_validation(document).judge_verdict, verdict) for document, verdict in rows)
        return [pair for pair in pairs if pair[0]]

    def clear(self) -> None:
        """Delete the models' verdicts, whose reasons may quote a text. People's overrides are kept."""
        if os.path.exists(self._database.path):
            self._run("DELETE FROM verdicts")
            self._run("VACUUM")

    def _adopt_old_override(self, text: str, source: str) -> None:
        """Move an override that is keyed on the redacted text to the real text, so that it covers no second one."""
        key = content_key(text, source)
        old = self._run("SELECT key, verdict, person FROM overrides JOIN old_keys USING (key) ORDER BY at")
        if not old or self._run("SELECT 1 FROM overrides WHERE key = ?", key):
            return
        possible_keys = {content_key(*pair) for pair in earlier_redactions(text, source)}
        found = [row for row in old if row[0] in possible_keys]
        if not found:
            return
        latest_key, verdict, person = found[-1]
        if verdict == ACCEPT and mismatched_secrets(text, source):
            warn(f"{person} accepted a text that may have had another key or id; confirm this one with --override")
            return

        def move(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM old_keys WHERE key = ?", [row[:1] for row in found])
            for table in ("overrides", "verdicts"):
                db.execute(f"UPDATE OR IGNORE {table} SET key = ? WHERE key = ?", (key, latest_key))

        with self._lock:
            self._database.write(move)

    def _run(self, statement: str, *values: str) -> list[Any]:
        with self._lock:
            return self._database.rows(statement, *values)


def _validation(document: str) -> Validation:
    known = {spec.name for spec in fields(Validation) if spec.init}
    try:
        saved = {name: value for name, value in json.loads(document).items() if name in known}
        return replace(Validation(**saved), cached=True)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise sqlite3.DatabaseError("a saved verdict cannot be read") from None


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")
