"""Bringing the index up to date with the files.

Files are read first, which is enough for triggers and for `supersedes`. Only then are the live notes tokenised.
"""

from __future__ import annotations

import json
import os
import sqlite3
import time
from contextlib import closing, suppress
from functools import cache

from memory.activity import drop_deleted_names
from memory.db import begin, is_damage
from memory.errors import UserError
from memory.files import InUse
from memory.index import FIRST_PROJECT_ROW, PROBLEMS, UNSETTLED, annotations_path, rows
from memory.notes.annotations import Annotations, annotate_file, sealed
from memory.notes.note import key_of, split_key
from memory.notes.parse import read_notes
from memory.notes.scan import Listing
from memory.state import checksum, signature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from memory.notes.annotations import Annotation
    from memory.notes.stores import Store
    from memory.project import Project

MAX_FILES = 200_000
# A few small files can hold this many entries. The rest of the room is the user's.
MAX_ENTRIES_WITH_A_REPOSITORYS = 30_000
# Every event checks every folder.
MAX_FOLDERS_IN_A_STORE = 5000
MAX_FOLDERS_OF_A_REPOSITORY = 10_000
# What a hook may spend, in processor time, so that a busy machine costs a small store no notes.
READING_SECONDS, TOKENISING_SECONDS = 1.7, 0.6
# By the clock it may take this many times as long.
MAX_SLOWDOWN = 3
_PROBLEMS_SHOWN = 5
_MOST_NOTES_ALWAYS_MERGED = 2000
_UNUSED_CACHE_SECONDS = 30 * 86400
_BELOW = "store = :store AND path > :prefix AND path < :prefix || char(1114111)"
_UNREAD_STORES = (
    "SELECT store FROM folders WHERE signature IS NULL UNION SELECT store FROM files WHERE signature IS NULL"
)
# Edited files go first, then the newest.
_UNREAD_FILES = (
    "SELECT file, path FROM files WHERE signature IS NULL AND store = ? ORDER BY annotations IS NULL, file DESC"
)
_RECORD_PROGRESS = f"""
    UPDATE progress SET annotations_signature = ?, had_annotations = ?, next_expiry = ?, unfinished = ?, notices = ?,
        files = (SELECT count(*) FROM files),
        live = (SELECT count(*) FROM notes WHERE hidden = ''),
        live_outside = (SELECT count(*) FROM notes WHERE hidden = '' AND note < {FIRST_PROJECT_ROW}),
        languages = (SELECT ifnull(group_concat(DISTINCT language), '') FROM terms)
"""


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._work_ends, self._clock_ends = time.process_time() + seconds, time.monotonic() + MAX_SLOWDOWN * seconds

    def has_passed(self) -> bool:
        return time.process_time() > self._work_ends or time.monotonic() > self._clock_ends


class Sync:
    """One update. A timed one stops at its deadlines, and the next goes on from there."""

    def __init__(
        self, db: sqlite3.Connection, project: Project, stores: list[Store], *, is_timed: bool, annotated: bool
    ) -> None:
        self._db, self._project, self._stores = db, project, stores
        self._time_scale = 1 if is_timed else float("inf")
        # Taken before the annotations are read, so that a write in between is noticed next time.
        self._annotations_signature = _settled_signature(annotations_path())
        self._annotations = Annotations(wait=0.5).by_file() if annotated else {}
        self._is_new = not db.execute("SELECT 1 FROM folders").fetchone()
        self._has_lost_note = False

    def run(self, changed_folders: list[int], changed_files: list[int]) -> None:
        db = self._db
        # In kilobytes. With less, SQLite writes the same pages of a large index many times.
        db.execute("PRAGMA cache_size = -32000")
        with begin(db, "IMMEDIATE"):
            db.executemany("UPDATE folders SET signature = NULL WHERE folder = ?", zip(changed_folders))
            db.executemany("UPDATE files SET signature = NULL WHERE file = ?", zip(changed_files + self._reannotated()))
            self._read_stores(Deadline(READING_SECONDS * self._time_scale))
            unread_stores = [self._stores[number] for (number,) in db.execute(_UNREAD_STORES)]
            next_expiry = rows.settle(db, self._project, self._stores, unread_stores)
            is_searchable = rows.make_searchable(db, Deadline(TOKENISING_SECONDS * self._time_scale).has_passed)
            # FTS5 keeps deleted terms until its segments are merged, which takes long in a large index.
            is_small = db.execute("SELECT count(*) FROM terms").fetchone()[0] <= _MOST_NOTES_ALWAYS_MERGED
            if is_small or self._has_lost_note or (self._is_new and is_searchable):
                db.execute("INSERT INTO search (search) VALUES ('optimize')")
            unfinished, notices = bool(unread_stores) or not is_searchable, json.dumps(self._notices())
            progress = (self._annotations_signature, bool(self._annotations), next_expiry, unfinished, notices)
            db.execute(_RECORD_PROGRESS, progress)

    def clear_other_copies(self, own_path: str) -> None:
        """Remove deleted notes' text from the annotations, the history and other indexes, and remove unused caches."""
        if not (self._is_new or self._has_lost_note):
            return
        Annotations(wait=0.5).drop_deleted_text(self._project, self._stores)
        roots = tuple(os.path.join(root, "") for root in (self._project.root, *(store.path for store in self._stores)))
        if self._has_lost_note:
            self._clear_history()
        folder, own_name = os.path.split(own_path)
        for name in set(os.listdir(folder)) - {own_name}:
            path, is_this_projects = os.path.join(folder, name), name.partition("-")[0] == own_name.partition("-")[0]
            # Another process may be using it, or may have removed it.
            with suppress(OSError):
                status = os.stat(path)
                is_index = name.endswith(".db") and status.st_size > 0
                is_unused = time.time() - status.st_mtime > _UNUSED_CACHE_SECONDS
                if is_unused or (is_index and _is_outdated(path, ("",) if is_this_projects else roots)):
                    os.unlink(path)

    def _clear_history(self) -> None:
        notes = self._db.execute("SELECT path, anchor FROM notes JOIN files USING (file)").fetchall()
        keys, files = {key_of(path, anchor) for path, anchor in notes}, {path for path, _ in notes}

        @cache
        def is_deleted(key: str) -> bool:
            path = split_key(key)[0]
            return key not in keys if path in files else bool(path) and not os.path.exists(path)

        drop_deleted_names(is_deleted)

    def _read_stores(self, deadline: Deadline) -> None:
        """The user's own go first, so that no repository can use up the time or the room."""
        db = self._db
        self._room = MAX_FILES - db.execute("SELECT count(*) FROM files").fetchone()[0]
        for number, store in sorted(enumerate(self._stores), key=lambda item: item[1].from_repository):
            self._add_folders(number, [store.path])
            unlisted = "SELECT folder, path FROM folders WHERE signature IS NULL AND store = ? ORDER BY path"
            while not deadline.has_passed() and (folders := db.execute(unlisted, (number,)).fetchall()):
                for folder, path in folders:
                    if not deadline.has_passed():
                        self._list(number, folder, path)
            for file, path in db.execute(_UNREAD_FILES, (number,)).fetchall():
                self._read(file, path, store)
                if deadline.has_passed():
                    break

    def _list(self, store: int, folder: int, path: str) -> None:
        """Record the files and sub-folders that came and went."""
        db = self._db
        if not db.execute(
            "UPDATE folders SET signature = ? WHERE folder = ? AND path = ?", (_settled_signature(path), folder, path)
        ).rowcount:
            # It went with its parent.
            return
        known = self._files_in(folder)
        listing = Listing(path, self._stores[store], self._room + len(known))
        self._room += len(known) - len(listing.files)
        self._remove_files(file for name, file in known.items() if name not in listing.files)
        # Where stores overlap, a file stays with the first that finds it.
        added = ((name, folder, store) for name in sorted(listing.files - known.keys(), key=_oldest_first))
        db.executemany("INSERT OR IGNORE INTO files (path, folder, store, problem) VALUES (?, ?, ?, '')", added)

        prefix = os.path.join(path, "")
        place = {"store": store, "prefix": prefix}
        for inner, name in db.execute(f"SELECT folder, path FROM folders WHERE {_BELOW}", place).fetchall():
            if prefix + name[len(prefix) :].split(os.sep)[0] not in listing.folders:
                self._remove_files(self._files_in(inner).values())
                db.execute("DELETE FROM folders WHERE folder = ?", (inner,))
        excess = self._folder_limit_passed(store, prefix, len(listing.folders)) if listing.folders else ""
        problem = f"its sub-folders would take {excess}" if excess else listing.problem
        db.execute("UPDATE folders SET problem = ? WHERE folder = ?", (problem, folder))
        if not excess:
            self._add_folders(store, sorted(listing.folders))

    def _folder_limit_passed(self, store: int, prefix: str, added: int) -> str:
        others = f"SELECT store, count(*) FROM folders WHERE NOT ({_BELOW}) GROUP BY store"
        counts = dict(self._db.execute(others, {"store": store, "prefix": prefix}))
        if counts.get(store, 0) + added > MAX_FOLDERS_IN_A_STORE:
            return f"the store past {MAX_FOLDERS_IN_A_STORE:,}"
        shared = sum(count for number, count in counts.items() if self._stores[number].from_repository)
        if self._stores[store].from_repository and shared + added > MAX_FOLDERS_OF_A_REPOSITORY:
            return f"the repository's stores past {MAX_FOLDERS_OF_A_REPOSITORY:,} in all"
        return ""

    def _add_folders(self, store: int, paths: list[str]) -> None:
        """A store inside another keeps its own folder."""
        taken = {other.path for other in self._stores if not (other.pattern or other.is_package)}
        taken.discard(self._stores[store].path)
        added = ((path, store) for path in paths if path not in taken)
        self._db.executemany("INSERT OR IGNORE INTO folders (path, store, problem) VALUES (?, ?, '')", added)

    def _files_in(self, folder: int) -> dict[str, int]:
        return dict(self._db.execute("SELECT path, file FROM files WHERE folder = ?", (folder,)))

    def _remove_files(self, files: Iterable[int]) -> None:
        for file in files:
            rows.remove_file(self._db, file)
            self._has_lost_note = True

    def _read(self, file: int, path: str, store: Store) -> None:
        db, annotations, problem = self._db, self._annotations_of(path), ""
        read_as = _settled_signature(path)
        try:
            notes = read_notes(path, store)
        except (UserError, OSError) as error:
            notes, problem = [], str(error)
            read_as = UNSETTLED if isinstance(error, InUse) else read_as
        room = MAX_ENTRIES_WITH_A_REPOSITORYS if store.from_repository else MAX_FILES
        other_entries = "SELECT count(*) FROM notes WHERE file != ? AND anchor != ''"
        if len(notes) > 1 and len(notes) + db.execute(other_entries, (file,)).fetchone()[0] > room:
            notes, problem = [], f"it would take the logs past their limit of {room:,} entries in all"
        self._has_lost_note |= rows.replace_notes(db, file, annotate_file(notes, annotations), self._project, store)
        facts = (read_as, problem, _fingerprint(annotations), file)
        db.execute("UPDATE files SET signature = ?, problem = ?, annotations = ? WHERE file = ?", facts)

    def _reannotated(self) -> list[int]:
        known_signature = self._db.execute("SELECT annotations_signature FROM progress").fetchone()[0]
        if known_signature == self._annotations_signature != UNSETTLED:
            return []
        files = self._db.execute("SELECT file, path, annotations FROM files")
        return [file for file, path, known in files if known != _fingerprint(self._annotations_of(path))]

    def _annotations_of(self, path: str) -> dict[str, Annotation]:
        return self._annotations.get(sealed(self._project.in_main_checkout(path)), {}) if self._annotations else {}

    def _notices(self) -> dict[str, int]:
        problems = self._db.execute(PROBLEMS).fetchall()
        notices = {
            f"{path} is skipped: {problem}": signature(path) if os.path.isfile(path) else 0
            for path, problem in problems[:_PROBLEMS_SHOWN]
        }
        if len(problems) > _PROBLEMS_SHOWN:
            notices[f"{len(problems) - _PROBLEMS_SHOWN} more are skipped; see `memory doctor`"] = 0
        folder, name = os.path.split(annotations_path())
        consequence = "so notes that you had forgotten may be recalled again"
        names = os.listdir(folder) if os.path.isdir(folder) else []
        damaged = sorted(other for other in names if other.startswith(f"{name}.damaged-") and other[-1].isdigit())
        if damaged:
            notices[f"{name} was damaged, {consequence}; it is kept as {os.path.join(folder, damaged[-1])}"] = 0
        elif self._db.execute("SELECT had_annotations FROM progress").fetchone()[0] and not self._annotations:
            notices[f"{annotations_path()} is empty or gone, {consequence}"] = time.time_ns()
        return notices


def _is_outdated(index_path: str, roots: tuple[str, ...]) -> bool:
    """True if that index has a file under these folders that has since changed or gone, or has another schema."""
    try:
        with closing(sqlite3.connect(index_path, timeout=0)) as db:
            files = db.execute("SELECT path, signature FROM files WHERE annotations IS NOT NULL").fetchall()
    except sqlite3.DatabaseError as error:
        return is_damage(error)
    return any((path + os.sep).startswith(roots) and signature(path) != known for path, known in files)


def _settled_signature(path: str) -> int:
    """The signature to record. A second write within one tick of the file system's clock would not change it."""
    known = signature(path)
    try:
        status = os.stat(path)
    except OSError:
        return known
    touched = max(status.st_mtime_ns, status.st_ctime_ns)
    tick = 20_000_000 if touched % 1_000_000_000 else 2_000_000_000
    return UNSETTLED if abs(time.time_ns() - touched) < tick else known


def _fingerprint(annotations: dict[str, Annotation]) -> str:
    return checksum(json.dumps(annotations)) if annotations else ""


def _oldest_first(path: str) -> tuple[float, str]:
    try:
        return os.lstat(path).st_mtime, path
    except OSError:
        return 0, path
