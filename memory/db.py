"""SQLite files in the state folder: private, versioned, and replaced when damaged."""

from __future__ import annotations

import os
import sqlite3
import time

from memory.errors import UserError, warn
from memory.files import retry_if_locked
from memory.state import make_private_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, TypeVar, Union

    Result = TypeVar("Result")
    Migration = Union[str, Callable[[sqlite3.Connection], None]]

IN_MEMORY = ":memory:"
# Errors that the environment causes. Our statements are fixed, so any other error means that the file is damaged.
_NOT_DAMAGE = ("locked", "readonly", "is full", "unable to open", "disk I/O", "no such module", "locking protocol")


class Database:
    """`migrations[n]`, SQL or a function, takes format version n to n + 1. Released entries never change."""

    def __init__(
        self, path: str, migrations: Sequence[Migration], *, wait: float, synced: bool = True, disposable: bool = False
    ) -> None:
        self.path = path
        self._migrations, self._wait, self._synced, self._disposable = migrations, wait, synced, disposable
        self._connection: sqlite3.Connection | None = None

    def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do the work. If the file turns out to be damaged, do it once more, on a new file."""
        try:
            return work(self._connect())
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            if not is_damage(error) or self.path == IN_MEMORY:
                raise
            self._set_aside(error)
            return work(self._connect())

    def rows(self, statement: str, *values: object) -> list[Any]:
        return self.run(lambda db: db.execute(statement, values).fetchall())

    def write(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do the work in one transaction, which no other writer can interleave with."""

        def transaction(db: sqlite3.Connection) -> Result:
            with begin(db, "IMMEDIATE"):
                return work(db)

        return self.run(transaction)

    def snapshot(self) -> Database:
        """A copy in memory, in the current format, read without waiting for any lock."""
        from contextlib import closing
        from pathlib import Path

        copy, db = Database(IN_MEMORY, self._migrations, wait=0), sqlite3.connect(IN_MEMORY, isolation_level=None)
        with closing(sqlite3.connect(Path(self.path).as_uri() + "?immutable=1", uri=True)) as source:
            source.backup(db)
        copy._connection = db
        copy._migrate(db)
        return copy

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def __del__(self) -> None:
        self.close()

    def _connect(self) -> sqlite3.Connection:
        if self._connection:
            return self._connection
        if self.path != IN_MEMORY and not os.path.exists(self.path):
            make_private_folder(os.path.dirname(self.path))
            os.close(os.open(self.path, os.O_CREAT | os.O_RDONLY, 0o600))
        db = sqlite3.connect(self.path, timeout=self._wait, isolation_level=None, check_same_thread=False)
        try:
            # Without this, deleted text stays in the file's free pages.
            db.execute("PRAGMA secure_delete = ON")
            if not self._synced:
                db.execute("PRAGMA synchronous = OFF")
            if _format_version(db) != len(self._migrations):
                self._migrate(db)
        except BaseException:
            db.close()
            raise
        self._connection = db
        return db

    def _migrate(self, db: sqlite3.Connection) -> None:
        with begin(db, "IMMEDIATE"):
            version = _format_version(db)
            if version > len(self._migrations):
                raise UserError(f"{self.path} was written by a later memory-recall; upgrade this one")
            for migration in self._migrations[version:]:
                if isinstance(migration, str):
                    for statement in migration.split(";"):
                        db.execute(statement)
                else:
                    migration(db)
            db.execute(f"PRAGMA user_version = {len(self._migrations)}")

    def _set_aside(self, cause: Exception) -> None:
        def move_away() -> None:
            for suffix in ("-journal", ""):
                try:
                    if self._disposable:
                        os.unlink(self.path + suffix)
                    else:
                        os.rename(self.path + suffix, kept_as + suffix)
                except FileNotFoundError:
                    pass

        self.close()
        kept_as = f"{self.path}.damaged-{time.time_ns()}"
        retry_if_locked(self.path, move_away)
        warn(f"{self.path} is damaged ({cause}); " + ("rebuilding it" if self._disposable else f"kept as {kept_as}"))


def begin(db: sqlite3.Connection, mode: str = "DEFERRED") -> sqlite3.Connection:
    """Start a transaction, which a `with` block on the result commits or rolls back."""
    db.execute("BEGIN " + mode)
    return db


def require_fts5() -> None:
    probe = sqlite3.connect(IN_MEMORY)
    try:
        probe.execute("CREATE VIRTUAL TABLE probe USING fts5 (text)")
    except sqlite3.OperationalError:
        raise UserError(f"this Python's SQLite ({sqlite3.sqlite_version}) was built without FTS5") from None
    finally:
        probe.close()


def is_damage(error: Exception) -> bool:
    is_misuse = isinstance(error, (sqlite3.ProgrammingError, sqlite3.DataError))
    return not is_misuse and not any(cause in str(error) for cause in _NOT_DAMAGE)


def _format_version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
