"""Bringing the index up to date, inside the caller's transaction and within its time."""

from __future__ import annotations

import json
import os
import sqlite3
import time

from memory.errors import UserError
from memory.notes.annotations import Annotations
from memory.notes.listing import Listing
from memory.notes.note import Note, read_note, stem_of
from memory.notes.visibility import Standing, resolve_visibility, standing_of
from memory.search import freshness
from memory.system.checksum import checksum
from memory.text.tokens import token_line, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.annotations import Annotation
    from memory.notes.stores import Store
    from memory.project import Project

MAX_NOTES = 200_000
_PROBLEMS_KEPT = 5
_INDEXED_FIELDS = ("cues", "status", "replaced_by", "waived")
_NOT_READ = "not indexed yet"
_MAKE_SEARCHABLE = "INSERT INTO search (rowid, name, description, tags, cues, body) VALUES (?, ?, ?, ?, ?, ?)"


class Indexer:
    def __init__(self, db: sqlite3.Connection, project: Project, stores: list[Store], deadline: float) -> None:
        self._db, self._stores, self._deadline = db, stores, deadline
        self._annotations = Annotations(project, wait=0.5)
        # Taken before the annotations are read, so that a write in between is noticed next time.
        self._annotations_signature = freshness.settled_signature(freshness.annotations_path())
        self._annotated = self._annotations.all()

    def apply(self, changes: freshness.Changes) -> None:
        db = self._db
        unlisted = list(changes.folders)
        for number, store in enumerate(self._stores):
            if db.execute("INSERT OR IGNORE INTO folders VALUES (?, ?, NULL, '')", (store.path, number)).rowcount:
                unlisted.append(store.path)
        self._room = MAX_NOTES - db.execute("SELECT count(*) FROM files").fetchone()[0]
        while unlisted and time.monotonic() < self._deadline:
            unlisted += self._list(unlisted.pop())
        for file in changes.files + (self._reannotated() if changes.has_annotations else []):
            db.execute("UPDATE files SET signature = NULL WHERE id = ?", (file,))
        # Edited notes go first, then the newest, in case time runs out.
        unread = db.execute(
            "SELECT file, path, store, hidden FROM notes JOIN files ON files.id = file WHERE signature IS NULL"
            " ORDER BY hidden = ?, file DESC",
            (_NOT_READ,),
        ).fetchall()
        for file, path, store, hidden in unread:
            if hidden != _NOT_READ:
                self._drop_terms(file)
            self._read(file, path, self._stores[store])
            if time.monotonic() > self._deadline:
                break
        self._settle()
        freshness.take_snapshot(db)

    def _list(self, folder: str) -> list[str]:
        """Record what came and went in this folder, and return its new sub-folders."""
        db = self._db
        row = db.execute("SELECT store FROM folders WHERE path = ?", (folder,)).fetchone()
        if row is None:
            return []
        store, signature, known = row[0], freshness.settled_signature(folder), self._files_in(folder)
        listing = Listing(folder, self._stores[store], self._room + len(known))
        self._room += len(known) - len(listing.files)
        db.execute("UPDATE folders SET signature = ?, problem = ? WHERE path = ?", (signature, listing.problem, folder))
        for path in known.keys() - listing.files:
            self._remove(known[path])
        for path in sorted(listing.files - known.keys(), key=_age_order):
            file = db.execute("INSERT INTO files (path) VALUES (?)", (path,)).lastrowid
            db.execute("INSERT INTO notes VALUES (?, ?, ?, '', ?, '', '', 0, '', '')", (file, folder, store, _NOT_READ))

        prefix = os.path.join(folder, "")
        below = db.execute(
            "SELECT path FROM folders WHERE store = ? AND path > ? AND path < ?", (store, prefix, prefix + "\U0010ffff")
        )
        for (path,) in below.fetchall():
            if prefix + path[len(prefix) :].split(os.sep)[0] not in listing.folders:
                db.execute("DELETE FROM folders WHERE path = ?", (path,))
                for file in self._files_in(path).values():
                    self._remove(file)
        add = "INSERT OR IGNORE INTO folders VALUES (?, ?, NULL, '')"
        return [path for path in sorted(listing.folders) if db.execute(add, (path, store)).rowcount]

    def _files_in(self, folder: str) -> dict[str, int]:
        statement = "SELECT path, file FROM notes JOIN files ON files.id = file WHERE folder = ?"
        return dict(self._db.execute(statement, (folder,)))

    def _reannotated(self) -> list[int]:
        rows = self._db.execute("SELECT file, path, annotation FROM notes JOIN files ON files.id = file")
        return [file for file, path, known in rows if known != _fingerprint(self._annotation(path))]

    def _annotation(self, path: str) -> Annotation:
        return self._annotated.get(self._annotations.key(path), {}) if self._annotated else {}

    def _read(self, file: int, path: str, store: Store) -> None:
        db = self._db
        db.execute("UPDATE files SET signature = ? WHERE id = ?", (freshness.settled_signature(path), file))
        annotation = self._annotation(path)
        try:
            note = read_note(path, store.path)
        except (UserError, OSError) as error:
            facts: tuple[object, ...] = ("skipped", str(error), "", 0, "")
        else:
            fields = _field_terms(note, annotation.get("cues", []))
            db.execute("INSERT INTO terms VALUES (?, ?, ?, ?, ?, ?)", (file, *fields))
            standing = standing_of(note, annotation)
            version = checksum(self._annotations.key(path), note.digest)
            facts = ("unsettled", "", version, fields[-1].count(" "), json.dumps(standing) if standing else "")
        db.execute(
            "UPDATE notes SET hidden = ?, problem = ?, version = ?, length = ?, standing = ?, annotation = ?"
            " WHERE file = ?",
            (*facts, _fingerprint(annotation), file),
        )

    def _remove(self, file: int) -> None:
        self._drop_terms(file)
        self._db.execute("DELETE FROM notes WHERE file = ?", (file,))
        self._db.execute("DELETE FROM files WHERE id = ?", (file,))

    def _drop_terms(self, file: int) -> None:
        if self._db.execute("SELECT hidden FROM notes WHERE file = ?", (file,)).fetchone() == ("",):
            self._db.execute("DELETE FROM search WHERE rowid = ?", (file,))
        self._db.execute("DELETE FROM terms WHERE file = ?", (file,))

    def _settle(self) -> None:
        """Give each note its id, and make exactly the visible ones searchable."""
        db, today = self._db, freshness.today()
        rows = db.execute(
            "SELECT file, path, store, standing, notes.id, hidden FROM notes JOIN files ON files.id = file"
            " WHERE version != '' ORDER BY file"
        ).fetchall()
        standings = [
            Standing(path, self._stores[store], json.loads(facts) if facts else None)
            for _, path, store, facts, _, _ in rows
        ]
        resolve_visibility(standings, today, self._annotations.key)
        for (file, _, _, _, old_id, was_hidden), note in zip(rows, standings):
            if (old_id, was_hidden) != (note.id, note.hidden):
                db.execute("UPDATE notes SET id = ?, hidden = ? WHERE file = ?", (note.id, note.hidden, file))
            if note.hidden and not was_hidden:
                db.execute("DELETE FROM search WHERE rowid = ?", (file,))
            elif was_hidden and not note.hidden:
                terms = db.execute("SELECT * FROM terms WHERE file = ?", (file,)).fetchone()
                db.execute(_MAKE_SEARCHABLE, terms)
        expiries = (note.expires for note in standings if note.expires >= today)
        problems = [f"{path} is skipped: {problem}" for path, problem in list_problems(db)]
        if len(problems) > _PROBLEMS_KEPT:
            problems[_PROBLEMS_KEPT:] = [f"{len(problems) - _PROBLEMS_KEPT} more are skipped; see `memory doctor`"]
        db.execute(
            "UPDATE progress SET annotations = ?, next_expiry = ?, problems = ?,"
            " (files, unread) = (SELECT count(*), count(*) - count(signature) FROM files),"
            " (searchable, mean_length) ="
            " (SELECT count(*), ifnull(avg(length), 0) FROM notes WHERE hidden = '')",
            (self._annotations_signature, min(expiries, default="never"), "\0".join(problems)),
        )


def list_problems(db: sqlite3.Connection) -> list[tuple[str, str]]:
    """The path of each file or folder that is skipped, and why."""
    return db.execute(
        "SELECT path, problem FROM folders WHERE problem != '' UNION ALL"
        " SELECT path, problem FROM notes JOIN files ON files.id = file WHERE problem != '' ORDER BY path"
    ).fetchall()


def _field_terms(note: Note, learnt_cues: list[str]) -> list[str]:
    # The file's name and the note's usually say the same, which must not count twice.
    name = "".join(" " + term for term in dict.fromkeys(tokenize(f"{note.name} {stem_of(note.path)}")))
    texts = (note.summary, " ".join(note.tags + note.files), " ".join(note.cues + learnt_cues), note.body)
    return [line + " " for line in (name, *map(token_line, texts))]


def _fingerprint(annotation: Annotation) -> str:
    return checksum(json.dumps([annotation.get(field) for field in _INDEXED_FIELDS])) if annotation else ""


def _age_order(path: str) -> tuple[float, str]:
    try:
        return os.lstat(path).st_mtime, path
    except OSError:
        return 0, path
