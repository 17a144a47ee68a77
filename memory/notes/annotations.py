"""Durable facts about notes that do not belong in their files, and how far each transcript has been captured."""

from __future__ import annotations

import json
import os
import sqlite3

from memory.db import Database
from memory.notes.note import split_key
from memory.state import checksum, state_path
from memory.text.markdown import without_comments
from memory.text.tokens import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.notes.note import Note
    from memory.notes.stores import Store
    from memory.project import Project

    # Its fields are listed in docs/how-it-works.md. Unknown ones are kept.
    Annotation = dict[str, Any]

_UNDER_EITHER_KEY = "SELECT path, document FROM annotations WHERE path IN (?, ?)"
_SUBJECT_CHARS = 1000
# An edited note keeps this share of the shorter text's terms. A new one in the same file does not.
_SAME_SUBJECT = 0.4
# How format 1 began the sentence for each kind of reason. Any other sentence was a status.
_SENTENCES_OF_FORMAT_1 = {"expired on ": "expired", "superseded by ": "superseded", "replaced by ": "replaced"}


def _upgrade_to_format_2(db: sqlite3.Connection) -> None:
    def reason(sentence: str) -> tuple[str, str]:
        for opening, kind in _SENTENCES_OF_FORMAT_1.items():
            if sentence.startswith(opening):
                return kind, sentence[len(opening) :]
        return "status", sentence

    db.execute(
        "CREATE TABLE unfinished_captures"
        " (transcript TEXT PRIMARY KEY, project TEXT NOT NULL, bad_replies INTEGER NOT NULL)"
    )
    for key, annotation in _documents(db, "SELECT path, document FROM annotations", ()):
        if "waived" in annotation:
            annotation["waived"] = list(map(reason, annotation["waived"]))
            db.execute("REPLACE INTO annotations VALUES (?, ?)", (key, json.dumps(annotation)))


_MIGRATIONS = (
    """
    CREATE TABLE annotations (path TEXT PRIMARY KEY, document TEXT NOT NULL);
    CREATE TABLE capture_cursors (transcript TEXT PRIMARY KEY, position INTEGER NOT NULL)
    """,
    _upgrade_to_format_2,
)


class Annotations:
    """By a note's key, for every project."""

    def __init__(self, wait: float) -> None:
        self.path = state_path("annotations.db")
        self._database = Database(self.path, _MIGRATIONS, wait=wait)

    def all(self) -> dict[str, Annotation]:
        return dict(self._read("SELECT path, document FROM annotations"))

    def by_file(self) -> dict[str, dict[str, Annotation]]:
        """By the `sealed` path of a file, and then by anchor."""
        files: dict[str, dict[str, Annotation]] = {}
        for key, annotation in self.all().items():
            path, anchor = split_key(key)
            files.setdefault(path, {})[anchor] = annotation
        return files

    def drop_deleted_text(self, project: Project, stores: list[Store]) -> None:
        """TRANSITION: does nothing until format 3."""

    def of(self, key: str, note: Note) -> Annotation:
        found = dict(self._read(_UNDER_EITHER_KEY, key, _other_key(key, note)))
        return about(note, found.get(_key_in_use(found, key, note), {}))

    def update(self, changes: list[tuple[str, Note, Annotation]]) -> None:
        """For each key and note, set these fields; None removes one."""

        def merge(db: sqlite3.Connection) -> None:
            for key, note, fields in changes:
                found = dict(_documents(db, _UNDER_EITHER_KEY, (key, _other_key(key, note))))
                key_in_use = _key_in_use(found, key, note)
                merged = {**about(note, found.get(key_in_use, {})), **fields, "subject": subject_of(note)}
                document = json.dumps({field: value for field, value in merged.items() if value is not None})
                db.execute("DELETE FROM annotations WHERE path = ?", (key_in_use,))
                db.execute("REPLACE INTO annotations VALUES (?, ?)", (key, document))

        self._database.write(merge)

    def clear(self, key: str) -> None:
        if os.path.exists(self.path):
            self._database.rows("UPDATE annotations SET document = '{}' WHERE path = ?", key)

    def move(self, old_folder: str, new_folder: str) -> None:
        """Re-key what is stored about the notes under a folder that has moved."""
        old, new = os.path.join(old_folder, ""), os.path.join(new_folder, "")

        def moved(key: str) -> str:
            return new + key[len(old) :] if key.startswith(old) else key

        def rekey(db: sqlite3.Connection) -> None:
            for key, annotation in _documents(db, "SELECT path, document FROM annotations", ()):
                links = {field: moved(annotation[field]) for field in ("replaced_by",) if field in annotation}
                db.execute("DELETE FROM annotations WHERE path = ?", (key,))
                db.execute("REPLACE INTO annotations VALUES (?, ?)", (moved(key), json.dumps({**annotation, **links})))

        if os.path.exists(self.path):
            self._database.write(rekey)

    def capture_cursors(self) -> dict[str, int]:
        return dict(self._database.rows("SELECT transcript, position FROM capture_cursors"))

    def move_capture_cursor(self, transcript: str, position: int) -> None:
        self._database.rows("REPLACE INTO capture_cursors VALUES (?, ?)", transcript, position)

    def unfinished_captures(self, project: str) -> dict[str, int]:
        statement = "SELECT transcript, bad_replies FROM unfinished_captures WHERE project = ? ORDER BY rowid"
        return dict(self._database.rows(statement, project))

    def mark_capture(self, transcript: str, project: str, bad_replies: int | None) -> None:
        if bad_replies is None:
            self._database.rows("DELETE FROM unfinished_captures WHERE transcript = ?", transcript)
        else:
            self._database.rows("REPLACE INTO unfinished_captures VALUES (?, ?, ?)", transcript, project, bad_replies)

    def _read(self, statement: str, *values: str) -> list[tuple[str, Annotation]]:
        if not os.path.exists(self.path):
            return []
        try:
            return self._database.run(lambda db: _documents(db, statement, values))
        except sqlite3.OperationalError:
            # A stuck writer or a read-only disk must neither stop recall nor bring forgotten notes back.
            return self._database.snapshot().run(lambda db: _documents(db, statement, values))


def sealed(key: str) -> str:
    return key


def about(note: Note, annotation: Annotation) -> Annotation:
    """The annotation, unless it was made for another note that once had this one's place."""
    if annotation.get("subject") is None or annotation["subject"] == subject_of(note):
        return annotation
    # A subject may have been taken with a note's comments in it, and cut short inside one, or inside a word.
    subject = annotation["subject"]
    if len(subject) == _SUBJECT_CHARS:
        subject = subject.rsplit(" ", 1)[0]
    then, now = set(tokenize(without_comments(subject + "\n-->"))), set(tokenize(subject_of(note)))
    is_same = then <= set(tokenize(note.text)) or len(then & now) >= _SAME_SUBJECT * min(len(then), len(now))
    return annotation if is_same else {}


def subject_of(note: Note) -> str:
    return (note.text or note.name)[:_SUBJECT_CHARS]


def _other_key(key: str, note: Note) -> str:
    """An entry's anchor ends in its checksum only while it has a namesake, and namesakes come and go."""
    ending = "-" + checksum(note.body) if note.anchor else ""
    return key.removesuffix(ending) if key.endswith(ending) else key + ending


def _key_in_use(found: dict[str, Annotation], key: str, note: Note) -> str:
    other = _other_key(key, note)
    return other if key not in found and found.get(other, {}).get("subject") == subject_of(note) else key


def _documents(db: sqlite3.Connection, statement: str, values: tuple[str, ...]) -> list[tuple[str, Annotation]]:
    try:
        return [(key, dict(json.loads(document))) for key, document in db.execute(statement, values)]
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("an annotation is not a JSON object") from None
