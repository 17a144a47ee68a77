"""Noticing, cheaply, that the index is behind the files."""

from __future__ import annotations

import os
import time
from operator import attrgetter

from memory.state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3

# Every folder is always checked. Of the files, a command checks all; a prompt so many, in turns; and a tool event
# those of a small store, or else those that ask to be given.
COMPLETE, IN_TURNS, HURRIED = "complete", "in turns", "hurried"
FILES_CHECKED_PER_PROMPT = 1000
FILES_CHECKED_PER_TOOL_EVENT = 200
_ASKING_FILES = (
    "files WHERE id IN"
    f" (SELECT file FROM asks CROSS JOIN notes USING (note) ORDER BY kind LIMIT {FILES_CHECKED_PER_TOOL_EVENT})"
)
MISSING = -1
# Never equal to a real signature, so that the file is looked at again.
UNSETTLED = 0
# On Windows ctime is the date of creation, which a file takes over from the one that it replaces.
_STAMPED = attrgetter("st_mtime_ns", "st_ctime_ns", "st_size", "st_ino")


class Changes:
    """What has to be read again. It is false when the index is current."""

    def __init__(self, files: list[int] | None = None) -> None:
        # Each with the number of its store.
        self.folders: list[tuple[int, str]] = []
        self.files = files or []
        self.has_annotations = self.has_other_work = False
        # Which files the next prompt checks, in a store too large to check at once.
        self.next_turn: int | None = None

    def __bool__(self) -> bool:
        return bool(self.folders or self.files or self.has_annotations or self.has_other_work)


def find_changes(db: sqlite3.Connection, thoroughness: str) -> Changes:
    changes = Changes()
    next_turn, annotations, next_expiry, file_count, unread = db.execute(
        "SELECT next_turn, annotations, next_expiry, files, unread FROM progress"
    ).fetchone()
    changes.has_annotations = annotations != signature(annotations_path())
    changes.has_other_work = bool(unread) or next_expiry < today()
    folders = db.execute("SELECT store, path, signature FROM folders")
    changes.folders = [(store, path) for store, path, known in folders if signature(path) != known]

    if thoroughness == HURRIED and file_count > FILES_CHECKED_PER_TOOL_EVENT:
        asking = db.execute(f"SELECT id, path, signature FROM {_ASKING_FILES}")
        changes.files = [file for file, path, known in asking if signature(path) != known]
        return changes
    in_turns = file_count > FILES_CHECKED_PER_PROMPT and thoroughness != COMPLETE
    turns = range(-(-file_count // FILES_CHECKED_PER_PROMPT))
    for turn in [next_turn % len(turns)] if in_turns else turns:
        changes.files += _changed_files(db, turn)
    if in_turns:
        changes.next_turn = (next_turn + 1) % len(turns)
    return changes


def checked_in_a_hurry(db: sqlite3.Connection) -> list[tuple[str, int]]:
    """The folders and files that a tool event checks, each with its signature as it was indexed."""
    is_small = db.execute("SELECT files FROM progress").fetchone()[0] <= FILES_CHECKED_PER_TOOL_EVENT
    files = "files" if is_small else _ASKING_FILES
    return db.execute(f"SELECT path, signature FROM folders UNION ALL SELECT path, signature FROM {files}").fetchall()


def take_snapshots(db: sqlite3.Connection) -> None:
    """The paths and signatures of each turn as one row, since checking them is the largest cost of most prompts."""
    db.execute("DELETE FROM snapshots")
    reading = db.execute("SELECT id, path, signature FROM files ORDER BY id")
    for turn, files in enumerate(iter(lambda: reading.fetchmany(FILES_CHECKED_PER_PROMPT), [])):
        ids, paths, signatures = zip(*files)
        row = (turn, ids[0], ids[-1], hash(signatures), os.fsencode("\0".join(paths)))
        db.execute("INSERT INTO snapshots VALUES (?, ?, ?, ?, ?)", row)


def _changed_files(db: sqlite3.Connection, turn: int) -> list[int]:
    _, first, last, digest, paths = db.execute("SELECT * FROM snapshots WHERE turn = ?", (turn,)).fetchone()
    try:
        # The same as `signature`, with no Python code run for each file.
        if digest == hash(tuple(map(hash, map(_STAMPED, map(os.stat, paths.split(b"\0")))))):
            return []
    except OSError:
        pass
    files = db.execute("SELECT id, path, signature FROM files WHERE id BETWEEN ? AND ?", (first, last))
    return [file for file, path, known in files if known is not None and signature(path) != known]


def has_changed(path: str, known: int | None) -> bool:
    """An unsettled file has been read a moment ago, since every refresh reads it."""
    return known != UNSETTLED and known != signature(path)


def signature(path: str) -> int:
    try:
        return hash(_STAMPED(os.stat(path)))
    except OSError:
        return MISSING


def settled_signature(path: str) -> int:
    """The signature to record. A write within the same tick of the file system's clock would not change it."""
    try:
        status = os.stat(path)
    except OSError:
        return MISSING
    touched = max(status.st_mtime_ns, status.st_ctime_ns)
    tick = 20_000_000 if touched % 1_000_000_000 else 2_000_000_000
    return UNSETTLED if abs(time.time_ns() - touched) < tick else hash(_STAMPED(status))


def annotations_path() -> str:
    return state_path("annotations.db")


def today() -> str:
    return time.strftime("%Y-%m-%d")
