"""Bringing the index up to date with the files, inside the caller's transaction and within its time."""

from __future__ import annotations

import json
import os
import sqlite3
import time

from memory.errors import UserError
from memory.index import freshness, note_rows
from memory.index.annotating import annotated
from memory.notes.annotations import Annotations
from memory.notes.formats.table import read_notes
from memory.notes.listing import Listing
from memory.notes.note import split_key
from memory.state import checksum
from memory.system.reading import InUse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.annotations import Annotation
    from memory.notes.stores import Store
    from memory.project import Project

MAX_FILES = 200_000
# A few small files can hold this many, and each change settles them all. The rest of the room is the user's.
MAX_ENTRIES_WITH_A_REPOSITORYS = 30_000
# Every prompt checks every folder.
MAX_FOLDERS_IN_A_STORE = 5000
MAX_FOLDERS_OF_A_REPOSITORY = 10_000
# The budget is of processor time, so that a busy machine costs a small store no notes. By the clock it may take this
# many times as long.
MOST_SLOWDOWN = 3
_PROBLEMS_KEPT = 5
_OTHER_ENTRIES = "SELECT count(*) FROM notes WHERE file != ? AND anchor != ''"
SKIPPED = (
    "SELECT path, problem FROM folders WHERE problem != '' UNION ALL"
    " SELECT path, problem FROM sources JOIN files ON files.id = file WHERE problem != '' ORDER BY path"
)


class Indexer:
    def __init__(
        self, db: sqlite3.Connection, project: Project, stores: list[Store], budget: float, annotated: bool
    ) -> None:
        self._db, self._project, self._stores = db, project, stores
        self._work_ends, self._waiting_ends = time.process_time() + budget, time.monotonic() + MOST_SLOWDOWN * budget
        # Taken before the annotations are read, so that a write in between is noticed next time.
        self._annotations_signature = freshness.settled_signature(freshness.annotations_path())
        # By file, then by anchor.
        self._annotated: dict[str, dict[str, Annotation]] = {}
        for key, annotation in Annotations(wait=0.5).all().items() if annotated else ():
            path, anchor = split_key(key)
            self._annotated.setdefault(path, {})[anchor] = annotation

    def apply(self, changes: freshness.Changes) -> None:
        db = self._db
        for file in changes.files + (self._reannotated() if changes.has_annotations else []):
            db.execute("UPDATE files SET signature = NULL WHERE id = ?", (file,))
        self._room = MAX_FILES - db.execute("SELECT count(*) FROM files").fetchone()[0]
        # The user's own stores go first, so that no repository can use up the time or the room.
        for number in sorted(range(len(self._stores)), key=lambda number: self._stores[number].from_repository):
            unlisted = [*self._new_folders(number, [self._stores[number].path])]
            unlisted += [folder for store, folder in changes.folders if store == number]
            while unlisted and not self._is_out_of_time():
                unlisted += self._list(number, unlisted.pop())
            self._read_unread(number)
        next_expiry = note_rows.settle(db, self._project, self._stores)
        db.execute(
            "UPDATE progress SET annotations = ?, annotated = ?, next_expiry = ?, problems = ?,"
            " files = (SELECT count(*) FROM files),"
            " unread = (SELECT count(*) - count(signature) FROM files)"
            " + (SELECT count(*) - count(signature) FROM folders)",
            (self._annotations_signature, len(self._annotated), next_expiry, json.dumps(self._problems())),
        )
        freshness.take_snapshots(db)

    def _is_out_of_time(self) -> bool:
        return time.process_time() > self._work_ends or time.monotonic() > self._waiting_ends

    def _list(self, store: int, folder: str) -> list[str]:
        """Record what came and went in this folder, and return its new sub-folders."""
        db = self._db
        if not db.execute("SELECT 1 FROM folders WHERE path = ? AND store = ?", (folder, store)).fetchone():
            return []
        signature, known = freshness.settled_signature(folder), self._files_in(store, folder)
        listing = Listing(folder, self._stores[store], self._room + len(known))
        self._room += len(known) - len(listing.files)
        for path in known.keys() - listing.files:
            note_rows.remove_file(db, known[path])
        for path in sorted(listing.files - known.keys(), key=_age_order):
            # Where stores overlap, a file stays with the first that finds it.
            added = db.execute("INSERT OR IGNORE INTO files (path) VALUES (?)", (path,))
            if added.rowcount:
                db.execute("INSERT INTO sources VALUES (?, ?, ?, '', NULL)", (added.lastrowid, folder, store))

        prefix = os.path.join(folder, "")
        below = db.execute(
            "SELECT path FROM folders WHERE store = ? AND path > ? AND path < ?", (store, prefix, prefix + "\U0010ffff")
        )
        for (path,) in below.fetchall():
            if prefix + path[len(prefix) :].split(os.sep)[0] not in listing.folders:
                db.execute("DELETE FROM folders WHERE path = ? AND store = ?", (path, store))
                for file in self._files_in(store, path).values():
                    note_rows.remove_file(db, file)
        if listing.folders and (excess := self._too_many_folders(store, prefix, len(listing.folders))):
            listing.folders, listing.problem = set(), f"its sub-folders would take {excess}"
        facts = (signature, listing.problem, folder, store)
        db.execute("UPDATE folders SET signature = ?, problem = ? WHERE path = ? AND store = ?", facts)
        return self._new_folders(store, sorted(listing.folders))

    def _too_many_folders(self, store: int, prefix: str, count: int) -> str:
        """The limit that so many sub-folders would pass, or ""."""
        others = "SELECT store, count(*) FROM folders WHERE NOT (store = ? AND path > ? AND path < ?) GROUP BY store"
        taken = dict(self._db.execute(others, (store, prefix, prefix + "\U0010ffff")))
        if taken.get(store, 0) + count > MAX_FOLDERS_IN_A_STORE:
            return f"the store past {MAX_FOLDERS_IN_A_STORE:,}"
        shared = [number for number, each in enumerate(self._stores) if each.from_repository]
        if store in shared and sum(taken.get(number, 0) for number in shared) + count > MAX_FOLDERS_OF_A_REPOSITORY:
            return f"the repository's stores past {MAX_FOLDERS_OF_A_REPOSITORY:,} in all"
        return ""

    def _new_folders(self, store: int, paths: list[str]) -> list[str]:
        """A store inside another keeps its own folder."""
        own = self._stores[store].path
        roots = {each.path for each in self._stores if each.path != own and not (each.pattern or each.is_package)}
        add = "INSERT OR IGNORE INTO folders VALUES (?, ?, NULL, '')"
        return [path for path in paths if path not in roots and self._db.execute(add, (path, store)).rowcount]

    def _files_in(self, store: int, folder: str) -> dict[str, int]:
        statement = "SELECT path, file FROM sources JOIN files ON files.id = file WHERE folder = ? AND store = ?"
        return dict(self._db.execute(statement, (folder, store)))

    def _reannotated(self) -> list[int]:
        rows = self._db.execute("SELECT file, path, annotation FROM sources JOIN files ON files.id = file")
        return [file for file, path, known in rows if known != _fingerprint(self._annotations_in(path))]

    def _annotations_in(self, path: str) -> dict[str, Annotation]:
        return self._annotated.get(self._project.in_main_checkout(path), {}) if self._annotated else {}

    def _read_unread(self, store: int) -> None:
        """Edited notes go first, then the newest, in case time runs out."""
        unread = self._db.execute(
            "SELECT file, path, annotation IS NULL AS is_new FROM sources JOIN files ON files.id = file"
            " WHERE signature IS NULL AND store = ? ORDER BY is_new, file DESC",
            (store,),
        )
        for file, path, _ in unread.fetchall():
            self._read(file, path, self._stores[store])
            if self._is_out_of_time():
                break

    def _read(self, file: int, path: str, store: Store) -> None:
        db, annotations, problem = self._db, self._annotations_in(path), ""
        signature = freshness.settled_signature(path)
        try:
            notes = read_notes(path, store)
        except (UserError, OSError) as error:
            notes, problem = [], str(error)
            signature = freshness.UNSETTLED if isinstance(error, InUse) else signature
        db.execute("UPDATE files SET signature = ? WHERE id = ?", (signature, file))
        room = MAX_ENTRIES_WITH_A_REPOSITORYS if store.from_repository else MAX_FILES
        if len(notes) > 1 and len(notes) + db.execute(_OTHER_ENTRIES, (file,)).fetchone()[0] > room:
            notes, problem = [], f"it would take the logs past their limit of {room:,} entries in all"
        for note, annotation in note_rows.keep_unchanged(db, file, annotated(notes, annotations)):
            note_rows.add(db, file, note, annotation, self._project, store)
        facts = (problem, _fingerprint(annotations), file)
        db.execute("UPDATE sources SET problem = ?, annotation = ? WHERE file = ?", facts)

    def _problems(self) -> dict[str, int]:
        skipped = self._db.execute(SKIPPED).fetchall()
        problems = {
            f"{path} is skipped: {problem}": freshness.signature(path) if os.path.isfile(path) else 0
            for path, problem in skipped[:_PROBLEMS_KEPT]
        }
        if len(skipped) > _PROBLEMS_KEPT:
            problems[f"{len(skipped) - _PROBLEMS_KEPT} more are skipped; see `memory doctor`"] = 0
        folder, name = os.path.split(freshness.annotations_path())
        consequence = "so notes that you had forgotten may be recalled again"
        names = os.listdir(folder) if os.path.isdir(folder) else []
        damaged = sorted(each for each in names if each.startswith(f"{name}.damaged-") and each[-1].isdigit())
        if damaged:
            problems[f"{name} was damaged, {consequence}; it is kept as {os.path.join(folder, damaged[-1])}"] = 0
        elif self._db.execute("SELECT annotated FROM progress").fetchone()[0] and not self._annotated:
            problems[f"{os.path.join(folder, name)} is empty or gone, {consequence}"] = time.time_ns()
        return problems


def _fingerprint(annotations: dict[str, Annotation]) -> str:
    return checksum(json.dumps(annotations)) if annotations else ""


def _age_order(path: str) -> tuple[float, str]:
    try:
        return os.lstat(path).st_mtime, path
    except OSError:
        return 0, path
