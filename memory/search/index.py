"""The index over a project's stores. It answers even when its file is damaged, locked or unwritable."""

from __future__ import annotations

import os
import sqlite3
import time

from memory import __version__
from memory.errors import UserError, warn
from memory.search import freshness
from memory.search.ranking import Match, Query, Ranking
from memory.system.checksum import checksum
from memory.system.database import IN_MEMORY, Database, begin, is_damage
from memory.system.state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import TypeVar

    from memory.notes.note import Note
    from memory.notes.stores import Store
    from memory.project import Project

    Result = TypeVar("Result")

# The index is a cache, named after the release, so it has no migrations.
# `files` stays narrow because every prompt reads it. A NULL signature means "not read yet".
# `search` holds only the notes that may be recalled. Its text is already tokenised; FTS5 only splits it at spaces.
_SCHEMA = """
    CREATE TABLE progress (checked_to, annotations, next_expiry, files, unread, searchable, mean_length, problems);
    INSERT INTO progress VALUES (0, 0, '', 0, 0, 0, 1, '');
    CREATE TABLE folders (path TEXT PRIMARY KEY, store, signature, problem) WITHOUT ROWID;
    CREATE TABLE files (id INTEGER PRIMARY KEY, path, signature);
    CREATE TABLE snapshot (paths, digest);
    CREATE TABLE notes (
        file INTEGER PRIMARY KEY, folder, store, id, hidden, problem, version, length, standing, annotation
    );
    CREATE INDEX notes_by_folder ON notes (folder);
    CREATE TABLE terms (file INTEGER PRIMARY KEY, name, description, tags, cues, body);
    CREATE VIRTUAL TABLE search USING fts5 (
        name, description, tags, cues, body,
        content = terms, content_rowid = file, tokenize = "ascii tokenchars '+#'"
    )
"""
_ENTRIES = (
    "SELECT notes.id, path, store, hidden, version, signature FROM notes JOIN files ON files.id = file"
    " WHERE version != ''"
)
_UNUSED_CACHE_SECONDS = 30 * 86400


class Entry:
    """What the index knows of one note."""

    def __init__(self, id: str, path: str, store: Store, hidden: str, version: str) -> None:
        self.id, self.path, self.store = id, path, store
        # Why it is not recalled; "" when it is live.
        self.hidden = hidden
        # Tells this note, as it now reads, from every other.
        self.version = version

    def read(self) -> Note:
        from memory.notes.note import read_note

        return read_note(self.path, self.store.path)


class Index:
    """With a `budget` in seconds, keeping fresh is bounded; without one, every file is checked and read."""

    def __init__(
        self, project: Project, stores: list[Store], *, budget: float | None = None, in_memory: bool = False
    ) -> None:
        self.project, self.stores, self._budget = project, stores, budget
        layout = [f"{store.scope} {store.from_repository} {store.path}" for store in stores]
        name = f"{checksum(project.root)}-{checksum(__version__, _SCHEMA, *layout)}.db"
        self.path = IN_MEMORY if in_memory else state_path("cache", name)
        self._database = self._open(self.path)
        self._refreshed: sqlite3.Connection | None = None

    @property
    def is_in_memory(self) -> bool:
        return self._database.path == IN_MEMORY

    def search(
        self, query: Query, limit: int, not_counting: Collection[str] = ()
    ) -> tuple[Ranking, list[tuple[Entry, Match]]]:
        """The best matches, each checked against its file. Versions in `not_counting` do not use up the limit."""

        def rank(db: sqlite3.Connection) -> tuple[Ranking, list[tuple[Entry, Match]], list[int]]:
            found, stale, counted = [], [], 0
            with begin(db):
                ranking = Ranking(db, query, limit + len(not_counting))
                for match in ranking.matches:
                    if counted < limit:
                        *row, signature = db.execute(_ENTRIES + " AND file = ?", (match.file,)).fetchone()
                        entry = self._entry(*row)
                        found.append((entry, match))
                        counted += entry.version not in not_counting
                        if freshness.signature(entry.path) != signature:
                            stale.append(match.file)
            return ranking, found, stale

        def checked(db: sqlite3.Connection) -> tuple[Ranking, list[tuple[Entry, Match]]]:
            ranking, found, stale = rank(db)
            if stale:
                changes = freshness.Changes()
                changes.files = stale
                self._update(db, changes)
                ranking, found, stale = rank(db)
            # What is still stale could not be indexed again, and its file may now say that it is hidden.
            return ranking, [pair for pair in found if pair[1].file not in stale or _looks_live(pair[0])]

        return self._use(checked)

    def entries(self) -> list[Entry]:
        """Every readable note, hidden or not."""
        rows = self._use(lambda db: db.execute(_ENTRIES + " ORDER BY store, notes.id").fetchall())
        return [self._entry(*row[:-1]) for row in rows]

    def skipped(self) -> list[tuple[str, str]]:
        from memory.search.indexing import list_problems

        return self._use(list_problems)

    def problems(self) -> list[str]:
        """What the user should know about the stores, in a few lines."""
        unread, problems = self._use(lambda db: db.execute("SELECT unread, problems FROM progress").fetchone())
        backlog = "the first index is built a part per prompt, newest notes first; `memory reindex` finishes it now"
        return [*filter(None, problems.split("\0")), *([backlog] if unread else [])]

    def refresh(self) -> None:
        """Look at the files again before the next answer."""
        self._refreshed = None

    def rebuild(self) -> None:
        def clear(db: sqlite3.Connection) -> None:
            db.execute("INSERT INTO search (search) VALUES ('delete-all')")
            for table in ("folders", "files", "notes", "terms"):
                db.execute(f"DELETE FROM {table}")
            self._apply(db, freshness.Changes())
            db.execute("INSERT INTO search (search) VALUES ('optimize')")

        require_fts5()
        self._database.write(clear)

    def _open(self, path: str) -> Database:
        return Database(path, [_SCHEMA], wait=0.3 if self._budget else 10, synced=False, disposable=True)

    def _entry(self, id: str, path: str, store: int, hidden: str, version: str) -> Entry:
        return Entry(id, path, self.stores[store], hidden, version)

    def _use(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        def on_fresh_index(db: sqlite3.Connection) -> Result:
            try:
                if db is not self._refreshed:
                    with begin(db):
                        changes = freshness.find_changes(db, check_all=self._budget is None)
                    self._update(db, changes)
                    self._refreshed = db
                return work(db)
            except (TypeError, LookupError, ValueError) as error:
                # SQLite keeps no checksums, so damage inside a row shows up as a value that makes no sense.
                raise sqlite3.DatabaseError(f"it holds nonsense: {type(error).__name__}") from error

        if not self._refreshed and not self.is_in_memory and not os.path.exists(self.path):
            _clear_unused_caches()
        try:
            return self._database.run(on_fresh_index)
        except (sqlite3.Error, OSError, UserError) as error:
            require_fts5()
            warn(f"{self.path} cannot be used ({error}); indexing in memory")
            self._database = self._open(IN_MEMORY)
            return self._database.run(on_fresh_index)

    def _update(self, db: sqlite3.Connection, changes: freshness.Changes) -> None:
        if not changes and changes.next_checked_from is None:
            return
        try:
            with begin(db, "IMMEDIATE"):
                if changes:
                    self._apply(db, changes)
                if changes.next_checked_from is not None:
                    db.execute("UPDATE progress SET checked_to = ?", (changes.next_checked_from,))
        except sqlite3.OperationalError as error:
            # A small store is quickly indexed in memory. For a large one the old index is the better answer.
            is_large = db.execute("SELECT searchable FROM progress").fetchone()[0] > freshness.FILES_CHECKED_PER_PROMPT
            if is_damage(error) or not is_large or self._budget is None:
                raise
            warn(f"{self.path} cannot be updated ({error}); answering from it as it is")

    def _apply(self, db: sqlite3.Connection, changes: freshness.Changes) -> None:
        from memory.search.indexing import Indexer

        Indexer(db, self.project, self.stores, time.monotonic() + (self._budget or float("inf"))).apply(changes)


def _looks_live(entry: Entry) -> bool:
    from memory.notes.note import HIDDEN_STATUSES

    try:
        note = entry.read()
    except UserError:
        return False
    return note.status not in HIDDEN_STATUSES and not "" < note.expires < freshness.today()


def require_fts5() -> None:
    probe = sqlite3.connect(IN_MEMORY)
    try:
        probe.execute("CREATE VIRTUAL TABLE probe USING fts5 (text)")
    except sqlite3.OperationalError:
        raise UserError(f"this Python's SQLite ({sqlite3.sqlite_version}) was built without FTS5") from None
    finally:
        probe.close()


def _clear_unused_caches() -> None:
    """Each release, worktree and change of stores leaves an index behind."""
    try:
        for name in os.listdir(state_path("cache")):
            path = state_path("cache", name)
            if time.time() - os.stat(path).st_mtime > _UNUSED_CACHE_SECONDS:
                os.unlink(path)
    except OSError:
        pass
