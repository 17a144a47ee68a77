"""The index over a project's stores. It answers even when its file is damaged, locked or unwritable."""

from __future__ import annotations

import json
import os
import sqlite3
import time

from memory import __version__
from memory.db import IN_MEMORY, Database, begin, is_damage
from memory.errors import UserError, warn
from memory.index import freshness
from memory.index.ranking import EVERYWHERE, rank
from memory.notes.note import Note
from memory.notes.reasons import SPLIT, Reason
from memory.state import checksum, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any, TypeVar

    from memory.index.bm25f import Match, Scorer
    from memory.index.query import Query
    from memory.notes.stores import Store
    from memory.project import Project

    Result = TypeVar("Result")

# The index is a cache, named after the release, so it has no migrations.
# A NULL signature means "not read yet".
# `search` holds only the notes that may be recalled. Its text is already tokenised; FTS5 only splits it at spaces.
_SCHEMA = """
    CREATE TABLE progress (
        next_turn, annotations, annotated, next_expiry, files, unread, searchable, problems
    );
    INSERT INTO progress VALUES (0, 0, 0, '', 0, 0, 0, '{}');
    CREATE TABLE circles (start INTEGER PRIMARY KEY, notes, length, languages);
    CREATE TABLE folders (path TEXT, store, signature, problem, PRIMARY KEY (path, store)) WITHOUT ROWID;
    CREATE TABLE files (id INTEGER PRIMARY KEY, path UNIQUE, signature);
    CREATE TABLE snapshots (turn INTEGER PRIMARY KEY, first, last, digest, paths);
    CREATE TABLE sources (file INTEGER PRIMARY KEY, folder, store, problem, annotation);
    CREATE INDEX sources_by_folder ON sources (folder);
    CREATE TABLE notes (
        note INTEGER PRIMARY KEY, file INTEGER, anchor, id, hidden, version, length, standing, language
    );
    CREATE INDEX notes_by_file ON notes (file);
    CREATE TABLE asks (note INTEGER, kind, clue, PRIMARY KEY (note, kind, clue)) WITHOUT ROWID;
    CREATE TABLE prints (note INTEGER PRIMARY KEY, content, is_titled, indexed_as);
    CREATE TABLE documents (note INTEGER PRIMARY KEY, document);
    CREATE TABLE terms (note INTEGER PRIMARY KEY, name, description, tags, cues, body);
    CREATE TABLE feedback (term, note, said, PRIMARY KEY (term, note, said)) WITHOUT ROWID;
    CREATE VIRTUAL TABLE search USING fts5 (
        name, description, tags, cues, body,
        content = terms, content_rowid = note, tokenize = "ascii tokenchars '+#'"
    )
"""
_ENTRIES = (
    "SELECT file, signature, store, notes.id, path, anchor, hidden, version, document FROM notes"
    " JOIN sources USING (file) JOIN files ON files.id = file JOIN documents USING (note) WHERE "
)
_UNUSED_CACHE_SECONDS = 30 * 86400


def note_from_row(store: Store, id: str, path: str, anchor: str, hidden: str, version: str, document: str) -> Note:
    note = Note(path, anchor=anchor)
    reason = Reason(*json.loads(hidden)) if hidden else None
    # To a person a log is live, though only its entries are recalled.
    vars(note).update(json.loads(document), store=store, id=id, hidden=None if reason == SPLIT else reason)
    note.version = version
    return note


class Index:
    """With a `budget` in seconds, keeping fresh is bounded; without one, every file is checked and read."""

    def __init__(
        self,
        project: Project,
        stores: list[Store],
        budget: float | None,
        in_memory: bool,
        is_hurried: bool = False,
        annotated: bool = True,
    ) -> None:
        self._annotated = annotated
        self._project, self.stores, self._budget = project, stores, budget
        self._thoroughness = freshness.HURRIED if is_hurried else freshness.IN_TURNS if budget else freshness.COMPLETE
        packages = [store.path for store in stores if store.is_package]
        layout = [
            f"{store.scope} {store.from_repository} {store.is_auto_memory} {store.place} {store.exclusions}"
            for store in stores
            if not store.is_package
        ]
        self._family = f"{checksum(project.root)}-{checksum(__version__, _SCHEMA, *layout)}"
        name = f"{self._family}-{checksum(*packages)}.db" if packages else f"{self._family}.db"
        self.path = IN_MEMORY if in_memory else state_path("cache", name)
        self._database = self._open(self.path)
        self._refreshed: sqlite3.Connection | None = None
        self._is_behind = False

    @property
    def is_in_memory(self) -> bool:
        return self._database.path == IN_MEMORY

    @property
    def was_used(self) -> bool:
        return self._refreshed is not None

    def search(
        self, query: Query, limit: int, not_counting: Collection[str] = (), circle: range = EVERYWHERE
    ) -> tuple[Scorer, list[tuple[Note, Match]]]:
        """The best matches. Versions in `not_counting` do not use up the limit."""

        def find(db: sqlite3.Connection) -> tuple[list[Any], tuple[Scorer, list[Match]]]:
            scorer, matches = rank(db, query, limit + min(len(not_counting), limit * 10), circle)
            rows, counted = [], 0
            for number, _ in matches:
                if counted < limit:
                    rows.append(db.execute(_ENTRIES + "note = ?", (number,)).fetchone())
                    counted += rows[-1][-2] not in not_counting
            return rows, (scorer, [match for _, match in matches])

        entries, (scorer, matches) = self._checked(find)
        return scorer, [(entry, match) for entry, match in zip(entries, matches) if entry]

    def entries(self, condition: str = "1", *values: object) -> list[Note]:
        """The notes, hidden or not, for which an SQL condition holds."""
        statement = f"{_ENTRIES}{condition} ORDER BY store, notes.id"
        return list(filter(None, self._checked(lambda db: (db.execute(statement, values).fetchall(), None))[0]))

    def rows(self, statement: str, *values: object) -> list[Any]:
        return self._use(lambda db: db.execute(statement, values).fetchall())

    def checked_in_a_hurry(self) -> list[tuple[str, int]]:
        return self._use(freshness.checked_in_a_hurry)

    def problems(self) -> dict[str, int]:
        """A few lines on what is wrong in the stores, each with a number that changes when its file does."""
        return self._use(lambda db: dict(json.loads(db.execute("SELECT problems FROM progress").fetchone()[0])))

    def gaps(self) -> list[str]:
        """Why the answers so far may have missed a note."""
        if self._is_behind:
            return ["the index is locked or cannot be written, so notes that have just changed are missed"]
        if not self.rows("SELECT unread FROM progress")[0][0]:
            return []
        if self.is_in_memory:
            return ["the index is locked or cannot be written, so only the newest notes were searched"]
        return ["the first index is built a part per prompt, newest notes first; `memory reindex` finishes it now"]

    def refresh(self) -> None:
        """Look at the files again before the next answer."""
        self._refreshed = None

    def rebuild(self) -> None:
        def clear(db: sqlite3.Connection) -> None:
            db.execute("INSERT INTO search (search) VALUES ('delete-all')")
            for table in ("folders", "files", "sources", "notes", "asks", "prints", "documents", "feedback", "terms"):
                db.execute(f"DELETE FROM {table}")
            self._apply(db, freshness.Changes())
            db.execute("INSERT INTO search (search) VALUES ('optimize')")

        require_fts5()
        self._database.write(clear)

    def _open(self, path: str) -> Database:
        return Database(path, [_SCHEMA], wait=0.3 if self._budget else 10, synced=False, disposable=True)

    def _checked(
        self, find: Callable[[sqlite3.Connection], tuple[list[Any], Result]]
    ) -> tuple[list[Note | None], Result]:
        """The rows that `find` gives, as entries. A large store is checked in turns, so these are checked now."""

        def attempt(db: sqlite3.Connection) -> tuple[list[Any], Result, set[int]]:
            with begin(db):
                rows, result = find(db)
            files = {row[0]: row for row in rows} if self._budget else {}
            return rows, result, {file for file, row in files.items() if freshness.has_changed(row[4], row[1])}

        def work(db: sqlite3.Connection) -> tuple[list[Note | None], Result]:
            rows, result, stale = attempt(db)
            if stale:
                self._update(db, freshness.Changes(files=list(stale)))
                rows, result, stale = attempt(db)
            # What is still stale could not be indexed again, and its file may now say that it is hidden.
            return [None if row[0] in stale else note_from_row(self.stores[row[2]], *row[3:]) for row in rows], result

        return self._use(work)

    def _use(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        def on_fresh_index(db: sqlite3.Connection) -> Result:
            if db is not self._refreshed:
                with begin(db):
                    changes = freshness.find_changes(db, self._thoroughness)
                self._update(db, changes)
                self._refreshed = db
            return work(db)

        if not self._refreshed and not self.is_in_memory and not os.path.exists(self.path):
            from memory.index.seeding import seed

            _clear_unused_caches()
            seed(self.path, self._family, sum(not store.is_package for store in self.stores))
        try:
            return self._database.run(on_fresh_index)
        except (sqlite3.Error, OSError, UserError) as error:
            require_fts5()
            warn(f"{self.path} cannot be used ({error}); indexing in memory")
            self._database = self._open(IN_MEMORY)
            return self._database.run(on_fresh_index)
        except (TypeError, LookupError, ValueError) as error:
            # SQLite keeps no checksums, so damage inside a row looks like a bug. A bug recurs on a new index.
            if self.is_in_memory:
                raise
            suspect, self._database = self._database, self._open(IN_MEMORY)
            result = self._database.run(on_fresh_index)
            suspect.set_aside(error)
            return result

    def _update(self, db: sqlite3.Connection, changes: freshness.Changes) -> None:
        if not changes and changes.next_turn is None:
            return
        try:
            with begin(db, "IMMEDIATE"):
                if changes:
                    self._apply(db, changes)
                if changes.next_turn is not None:
                    db.execute("UPDATE progress SET next_turn = ?", (changes.next_turn,))
        except sqlite3.OperationalError as error:
            # A small store is quickly indexed in memory. For a large one the old index is the better answer, unless
            # a note may have been forgotten since.
            is_large = db.execute("SELECT searchable FROM progress").fetchone()[0] > freshness.FILES_CHECKED_PER_PROMPT
            if is_damage(error) or not is_large or changes.has_annotations or self._budget is None:
                raise
            self._is_behind |= bool(changes)
            warn(f"{self.path} cannot be updated ({error}); answering from it as it is")

    def _apply(self, db: sqlite3.Connection, changes: freshness.Changes) -> None:
        from memory.index.indexing import Indexer

        Indexer(db, self._project, self.stores, self._budget or float("inf"), self._annotated).apply(changes)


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
