"""Durable facts about notes that do not belong in their files, and how far each transcript has been captured."""

from __future__ import annotations

import json
import os
import sqlite3

from memory.project import Project, is_inside
from memory.search.freshness import annotations_path
from memory.system.database import Database

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # Its fields are listed in docs/how-it-works.md. Unknown ones are kept.
    Annotation = dict[str, Any]

_MIGRATIONS = (
    """
    CREATE TABLE annotations (path TEXT PRIMARY KEY, document TEXT NOT NULL);
    CREATE TABLE capture_cursors (transcript TEXT PRIMARY KEY, position INTEGER NOT NULL)
    """,
)


class Annotations:
    def __init__(self, project: Project, wait: float = 30.0) -> None:
        self._project = project
        self._database = Database(annotations_path(), _MIGRATIONS, wait=wait)

    def key(self, path: str) -> str:
        """A file has the same key in every worktree."""
        root, main_root = self._project.root, self._project.main_root
        return main_root + path[len(root) :] if is_inside(path, root) else path

    def all(self) -> dict[str, Annotation]:
        """By key, for every project."""
        return dict(self._read("SELECT path, document FROM annotations"))

    def of(self, path: str) -> Annotation:
        key = self.key(path)
        return dict(self._read("SELECT path, document FROM annotations WHERE path = ?", key)).get(key, {})

    def update(self, path: str, **fields: object) -> None:
        """Set these fields; None removes one."""

        def merge(db: sqlite3.Connection) -> None:
            rows = _documents(db, "SELECT path, document FROM annotations WHERE path = ?", (self.key(path),))
            merged = {**(rows[0][1] if rows else {}), **fields}
            document = json.dumps({field: value for field, value in merged.items() if value is not None})
            db.execute("REPLACE INTO annotations VALUES (?, ?)", (self.key(path), document))

        self._database.write(merge)

    def clear(self, path: str) -> None:
        if self.of(path):
            self._database.rows("DELETE FROM annotations WHERE path = ?", self.key(path))

    def capture_cursor(self, transcript: str) -> int:
        rows = self._database.rows("SELECT position FROM capture_cursors WHERE transcript = ?", transcript)
        return int(rows[0][0]) if rows else 0

    def move_capture_cursor(self, transcript: str, position: int) -> None:
        self._database.rows("REPLACE INTO capture_cursors VALUES (?, ?)", transcript, position)

    def _read(self, statement: str, *values: str) -> list[tuple[str, Annotation]]:
        if not os.path.exists(self._database.path):
            return []
        try:
            return self._database.run(lambda db: _documents(db, statement, values))
        except sqlite3.OperationalError:
            from contextlib import closing
            from pathlib import Path

            # A stuck writer must neither stop recall nor bring forgotten notes back, so read past its lock.
            with closing(sqlite3.connect(Path(self._database.path).as_uri() + "?immutable=1", uri=True)) as db:
                return _documents(db, statement, values)


def _documents(db: sqlite3.Connection, statement: str, values: tuple[str, ...]) -> list[tuple[str, Annotation]]:
    try:
        return [(key, dict(json.loads(document))) for key, document in db.execute(statement, values)]
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("an annotation is not a JSON object") from None
