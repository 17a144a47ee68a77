"""The index over a project's stores: a cache that checks itself against the files before it answers."""

from __future__ import annotations

import json
import os
import sqlite3

from memory import __version__
from memory.db import IN_MEMORY, Database, begin, is_damage, require_fts5
from memory.errors import UserError, warn
from memory.files import retry_if_locked
from memory.index import SCHEMA, UNSETTLED, annotations_path
from memory.notes.note import SPLIT, Note, Reason, today
from memory.state import checksum, signature, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TypeVar

    from memory.notes.stores import Store
    from memory.project import Project

    Result = TypeVar("Result")

# How fresh the index must be. Every folder is always checked. Of the files, a command checks all, a prompt or a start
# checks so many in rotation, and a tool event checks the watched ones. Only a command waits for all the work.
COMMAND, PROMPT, QUICK = "command", "prompt", "quick"
FILES_CHECKED_PER_PROMPT = 1000
MAX_WATCHED_FILES = 200
# For another process to release its lock.
COMMAND_WAIT_SECONDS, HOOK_WAIT_SECONDS = 10, 1
_NOTE = (
    "SELECT file, path, signature, note, store, anchor, id, hidden, version, document, inherited"
    " FROM notes JOIN files USING (file) JOIN documents USING (note) WHERE note = ?"
)


class Index:
    def __init__(
        self, project: Project, stores: list[Store], freshness: str, *, in_memory: bool, annotated: bool = True
    ) -> None:
        self._project, self._stores, self._freshness, self._annotated = project, stores, freshness, annotated
        layout = (
            f"{store.scope} {store.from_repository} {store.is_auto_memory} {store.place} {store.exclusions}"
            for store in stores
        )
        name = f"{checksum(project.root)}-{checksum(__version__, SCHEMA, *layout)}.db"
        self.path = IN_MEMORY if in_memory else state_path("cache", name)
        self._database = self._open(self.path)
        # The connection that has been brought up to date. Replacing a damaged file makes a new one.
        self._checked: sqlite3.Connection | None = None
        self.was_used = False

    @property
    def is_in_memory(self) -> bool:
        return self._database.path == IN_MEMORY

    def rows(self, statement: str, *values: object) -> list[Any]:
        return self.read(lambda db: db.execute(statement, values).fetchall())

    def progress(self, column: str) -> Any:
        return self.rows(f"SELECT {column} FROM progress")[0][0]

    def notes(self, choose_rows: Callable[[sqlite3.Connection], list[int]]) -> dict[int, Note]:
        """The notes at the rows that the function chooses. A hook has not checked every file, so it checks theirs."""

        def attempt(db: sqlite3.Connection) -> tuple[list[Any], set[int]]:
            with begin(db):
                rows = [db.execute(_NOTE, (row,)).fetchone() for row in choose_rows(db)]
            files = {row[:3] for row in rows if self._freshness != COMMAND and row[2] != UNSETTLED}
            return rows, set(_changed(files))

        def work(db: sqlite3.Connection) -> dict[int, Note]:
            rows, changed = attempt(db)
            # An unfinished index has used up this event's time.
            if changed and not db.execute("SELECT unfinished FROM progress").fetchone()[0]:
                self._sync(db, [], list(changed))
                rows, changed = attempt(db)
            # A file that is still not indexed may now say that its note is hidden.
            return {row: self._note(path, *rest) for file, path, _, row, *rest in rows if file not in changed}

        return self.read(work)

    def watched(self) -> list[tuple[str, int]]:
        """The folders and files that a tool event checks, each with its signature as it was indexed."""
        files = self.read(_watched_files)
        return [*self.rows("SELECT path, signature FROM folders"), *((path, known) for _, path, known in files)]

    def refresh(self) -> None:
        """Check the files again before the next answer."""
        self._checked = None

    def rebuild(self) -> None:
        require_fts5()
        self._database.close()
        if os.path.exists(self.path):
            retry_if_locked(self.path, lambda: os.unlink(self.path))
        self._database.run(self._check)

    def read(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """Do the work on a current index. A damaged file is rebuilt once; one that cannot be used is passed over."""

        def on_current_index(db: sqlite3.Connection) -> Result:
            try:
                if db is not self._checked:
                    self._check(db)
                return work(db)
            except (TypeError, LookupError, ValueError) as error:
                # SQLite keeps no checksums, so damage inside a row shows as one of these. A bug recurs on the retry.
                raise sqlite3.DatabaseError(type(error).__name__) from error

        self.was_used = True
        try:
            return self._database.run(on_current_index)
        except (sqlite3.OperationalError, OSError, UserError) as error:
            require_fts5()
            warn(f"{self.path} cannot be used ({error}); indexing in memory")
            self._database = self._open(IN_MEMORY)
            return self._database.run(on_current_index)

    def _open(self, path: str) -> Database:
        wait = COMMAND_WAIT_SECONDS if self._freshness == COMMAND else HOOK_WAIT_SECONDS
        return Database(path, [SCHEMA], wait=wait, synced=False, disposable=True)

    def _check(self, db: sqlite3.Connection) -> None:
        with begin(db):
            last_checked, annotations, next_expiry, count, unfinished = db.execute(
                "SELECT last_checked, annotations_signature, next_expiry, files, unfinished FROM progress"
            ).fetchone()
            folders = db.execute("SELECT folder, path, signature FROM folders").fetchall()
            rotates = self._freshness == PROMPT and count > FILES_CHECKED_PER_PROMPT
            if self._freshness == QUICK:
                files = _watched_files(db)
            else:
                window = (last_checked, FILES_CHECKED_PER_PROMPT) if rotates else (0, count)
                files = db.execute("SELECT file, path, signature FROM files WHERE file > ? LIMIT ?", window).fetchall()
        changed_folders, changed_files = _changed(folders), _changed(files)
        is_outdated = unfinished or next_expiry < today() or annotations != signature(annotations_path())
        if is_outdated or changed_folders or changed_files:
            self._sync(db, changed_folders, changed_files)
        if rotates:
            _record_rotation(db, files[-1][0] if files else 0)
        self._checked = db

    def _sync(self, db: sqlite3.Connection, folders: list[int], files: list[int]) -> None:
        from memory.index.sync import Sync

        sync = Sync(db, self._project, self._stores, is_timed=self._freshness != COMMAND, annotated=self._annotated)
        sync.run(folders, files)
        if not self.is_in_memory:
            sync.clear_other_copies(self.path)

    def _note(
        self, path: str, store: int, anchor: str, id: str, hidden: str, version: str, document: str, inherited: str
    ) -> Note:
        reason = Reason(*json.loads(hidden)) if hidden else None
        fields = {**json.loads(document), **(json.loads(inherited) if inherited else {})}
        fields |= {"store": self._stores[store], "path": path, "anchor": anchor, "id": id, "version": version}
        # To a person a log is live, though only its entries are recalled.
        return Note.from_fields({**fields, "hidden": None if reason == SPLIT else reason})


def _changed(rows: Iterable[Any]) -> list[int]:
    return [number for number, path, known in rows if known is not None and signature(path) != known]


def _watched_files(db: sqlite3.Connection) -> list[tuple[int, str, int]]:
    """All of a small store, else those that have triggers, the user's own first."""
    statement = "SELECT file, path, signature FROM files"
    if db.execute("SELECT files FROM progress").fetchone()[0] > MAX_WATCHED_FILES:
        notes = f"SELECT DISTINCT note FROM triggers ORDER BY note LIMIT {MAX_WATCHED_FILES}"
        statement += f" WHERE file IN (SELECT file FROM notes WHERE note IN ({notes}))"
    return db.execute(statement).fetchall()


def _record_rotation(db: sqlite3.Connection, file: int) -> None:
    try:
        db.execute("UPDATE progress SET last_checked = ? % (SELECT max(file) FROM files)", (file,))
    except sqlite3.OperationalError as error:
        # A locked or read-only index that is current can still answer.
        if is_damage(error):
            raise
