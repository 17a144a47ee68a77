"""Durable facts about notes that do not belong in their files, and how far each transcript has been captured.

An annotation outlives its note, which may only be absent on this branch. So it holds none of the note's words: the
file's name and the anchor are hashed in its key, and its `subject` is a fingerprint.
"""

from __future__ import annotations

import json
import os
import re
import sqlite3
from hashlib import blake2b

from memory.db import Database
from memory.notes.note import Note, key_of, split_key
from memory.project import is_inside
from memory.state import checksum, state_path
from memory.text.markdown import without_comments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

    from memory.notes.stores import Store
    from memory.project import Project

    # Its fields are listed in docs/reference.md. Unknown ones are kept.
    Annotation = dict[str, Any]

_SUBJECT_CHARS = 1000
# An edited note keeps this share of the shorter text's long words. A new note in the same file does not.
_SAME_SUBJECT = 0.4
_CJK = "\u2e80-\u9fff\uac00-\ud7af"
# What a review shows of a captured draft, and what a model wrote about a note.
EXCERPT_FIELDS = ("claim", "source", "doubt", "unjudged")
_BY_A_MODEL = ("cues", "cues_for", "model_triggers", "triggers_for")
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
    for key, annotation in _documents(db).items():
        if "waived" in annotation:
            annotation["waived"] = list(map(reason, annotation["waived"]))
            db.execute("REPLACE INTO annotations VALUES (?, ?)", (key, json.dumps(annotation)))


def _upgrade_to_format_3(db: sqlite3.Connection) -> None:
    rows = _documents(db)
    # Dropping the table also erases what earlier changes left between its rows.
    db.execute("DROP TABLE annotations")
    db.execute("CREATE TABLE annotations (path TEXT PRIMARY KEY, document TEXT NOT NULL)")
    for key, annotation in rows.items():
        if "subject" in annotation:
            annotation["subject"] = _fingerprint(annotation["subject"])
        if "replaced_by" in annotation:
            annotation["replaced_by"] = sealed(annotation["replaced_by"])
        _save(db, sealed(key), annotation)


_MIGRATIONS = (
    """
    CREATE TABLE annotations (path TEXT PRIMARY KEY, document TEXT NOT NULL);
    CREATE TABLE capture_cursors (transcript TEXT PRIMARY KEY, position INTEGER NOT NULL)
    """,
    _upgrade_to_format_2,
    _upgrade_to_format_3,
)


class Annotations:
    """By a note's key, for every project."""

    def __init__(self, wait: float) -> None:
        self.path = state_path("annotations.db")
        self._database = Database(self.path, _MIGRATIONS, wait=wait)

    def by_file(self) -> dict[str, dict[str, Annotation]]:
        """By the `sealed` path of a file, and then by hashed anchor."""
        files: dict[str, dict[str, Annotation]] = {}
        for key, annotation in self._read(_documents).items():
            path, anchor = split_key(key)
            files.setdefault(path, {})[anchor] = annotation
        return files

    def of(self, key: str, note: Note) -> Annotation:
        return find_annotation(note, self._read(lambda db: _candidates(db, key, note)))[1]

    def update(self, changes: list[tuple[str, Note, Annotation]]) -> None:
        """For each key and note, set these fields; None removes one."""

        def merge(db: sqlite3.Connection) -> None:
            for key, note, fields in changes:
                anchor, old = find_annotation(note, _candidates(db, key, note))
                new = {**old, **fields, "subject": subject_of(note)}
                if fields.get("replaced_by"):
                    new["replaced_by"] = sealed(fields["replaced_by"])
                if old.get("subject") == new["subject"]:
                    db.execute("DELETE FROM annotations WHERE path = ?", (key_of(sealed(split_key(key)[0]), anchor),))
                _save(db, sealed(key), new)

        self._database.write(merge)

    def clear(self, key: str) -> None:
        if os.path.exists(self.path):
            self._database.rows("UPDATE annotations SET document = '{}' WHERE path = ?", sealed(key))

    def drop_deleted_text(self, project: Project, stores: list[Store]) -> None:
        """Remove what quotes or paraphrases a note whose file is gone. The user's decisions stay."""

        def without_text(db: sqlite3.Connection) -> dict[str, Annotation]:
            rows, listings = _documents(db), _Listings(project)
            changed: dict[str, Annotation] = {}
            for store in stores:
                folder = project.in_main_checkout(store.path)
                # Elsewhere a file may come back with its branch, and a model's work on it was paid for.
                fields = (
                    *EXCERPT_FIELDS,
                    "conflict",
                    *(_BY_A_MODEL if store.scope in ("private", "global", "auto") else ()),
                )
                for key, annotation in rows.items():
                    path = split_key(key)[0]
                    if not annotation.keys().isdisjoint(fields) and is_inside(path, folder) and not listings.has(path):
                        kept = {**annotation, **dict.fromkeys(fields)}
                        kept["cues"] = kept.get("cues") or annotation.get("own_cues") or None
                        changed[key] = {field: value for field, value in kept.items() if value is not None}
            return {key: annotation for key, annotation in changed.items() if annotation != rows[key]}

        def drop(db: sqlite3.Connection) -> None:
            for key, annotation in without_text(db).items():
                _save(db, key, annotation)

        try:
            if self._read(without_text):
                self._database.write(drop)
            # Earlier releases left deleted text in free pages.
            if os.path.exists(self.path) and self._database.rows("PRAGMA freelist_count")[0][0]:
                self._database.rows("VACUUM")
        except sqlite3.OperationalError:
            # Locked or read-only. The next deletion or `reindex` tries again.
            pass

    def drop_excerpts(self) -> None:
        """Remove what was kept of conversations."""

        def drop(db: sqlite3.Connection) -> None:
            for key, annotation in _documents(db).items():
                _save(db, key, {**annotation, **dict.fromkeys(EXCERPT_FIELDS)})

        if os.path.exists(self.path):
            self._database.write(drop)
            self._database.rows("VACUUM")

    def move(self, old_folder: str, new_folder: str, stays: Callable[[str], bool]) -> None:
        """Re-key what is stored about the notes in a folder that has moved. What is already at a new key wins."""
        old, new = os.path.join(old_folder, ""), os.path.join(new_folder, "")

        def moved(key: str) -> str:
            return new + key[len(old) :] if key.startswith(old) and not stays(key) else key

        def rekey(db: sqlite3.Connection) -> None:
            for key, annotation in _documents(db).items():
                if "replaced_by" in annotation:
                    _save(db, key, {**annotation, "replaced_by": moved(annotation["replaced_by"])})
            rows = _documents(db)
            for key, annotation in rows.items():
                if (target := moved(key)) != key:
                    db.execute("DELETE FROM annotations WHERE path = ?", (key,))
                    _save(db, target, {**annotation, **rows.get(target, {})})
            db.execute("UPDATE unfinished_captures SET project = ? WHERE project = ?", (new_folder, old_folder))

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

    def _read(self, read: Callable[[sqlite3.Connection], dict[str, Annotation]]) -> dict[str, Annotation]:
        if not os.path.exists(self.path):
            return {}
        try:
            return self._database.run(read)
        except sqlite3.OperationalError:
            # A stuck writer or a read-only disk must neither stop recall nor bring forgotten notes back.
            return self._database.snapshot().run(read)


class _Listings:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._sealed_names: dict[str, set[str] | None] = {}

    def has(self, sealed_path: str) -> bool:
        """Whether the file may exist, in the main checkout or in this worktree."""
        folder, name = os.path.split(sealed_path)
        root, main_root = self._project.root, self._project.main_root
        folders = {folder, root + folder[len(main_root) :]} if is_inside(folder, main_root) else {folder}
        return any(names is None or name in names for names in map(self._names_in, folders))

    def _names_in(self, folder: str) -> set[str] | None:
        if folder not in self._sealed_names:
            try:
                self._sealed_names[folder] = set(map(sealed, os.listdir(folder)))
            except OSError as error:
                self._sealed_names[folder] = set() if isinstance(error, FileNotFoundError) else None
        return self._sealed_names[folder]


def sealed(key: str) -> str:
    """A stored format: the key with its file's name and its anchor hashed, since both are made of the note's words."""
    path, anchor = split_key(key)
    name = os.path.basename(path)
    return key_of(path.removesuffix(name) + _hashed(name) + os.path.splitext(name)[1], _hashed(anchor))


def find_annotation(note: Note, by_anchor: dict[str, Annotation]) -> tuple[str, Annotation]:
    """The note's annotation among its file's, and the hashed anchor that it is stored under."""
    own, *others = _anchors_of(note)
    if own in by_anchor and _is_same_note(note, by_anchor[own].get("subject")):
        return own, by_anchor[own]
    for anchor in others:
        subject = by_anchor.get(anchor, {}).get("subject")
        # A namesake must have the very same text. A section that is now split had more.
        if subject and (subject == subject_of(note) or (anchor != others[0] and was_part_of(note, subject))):
            return anchor, by_anchor[anchor]
    return own, {}


def was_part_of(note: Note, subject: dict[str, Any]) -> bool:
    """Whether the text that had this fingerprint had all of the note's words."""
    return set(subject_of(note)["words"].split()) <= set(subject["words"].split())


def subject_of(note: Note) -> dict[str, Any]:
    return _fingerprint((note.without_lead_in().text or note.name)[:_SUBJECT_CHARS])


def _fingerprint(text: str) -> dict[str, Any]:
    """A stored format. The text may end inside a word or a comment."""
    is_cut = len(text) == _SUBJECT_CHARS
    shown = without_comments((text.rsplit(" ", 1)[0] if is_cut else text) + "\n-->")
    return {"checksum": checksum(text), "words": " ".join(sorted(_hashed_words(shown))), "is_cut": is_cut}


def _hashed_words(text: str) -> set[str]:
    """Four hex digits for the first five letters of a long word, and two for a short word."""
    words = re.findall(rf"[^\W_{_CJK}]+", text.lower())
    pairs = re.findall(rf"(?=([{_CJK}]{{2}}))", text)
    return {checksum(word[:5])[: 4 if len(word) > 3 else 2] for word in words} | {checksum(pair)[:4] for pair in pairs}


def _is_same_note(note: Note, subject: dict[str, Any] | None) -> bool:
    """False if the annotation was made for another note that once had this one's place."""
    current = subject and subject_of(note)
    if not subject or not current or subject == current:
        return True
    then, now = (
        {word for word in fingerprint["words"].split() if len(word) == 4} for fingerprint in (subject, current)
    )
    if then & now and len(then & now) >= _SAME_SUBJECT * min(len(then), len(now)):
        return True
    # New text may have pushed the old further down.
    return set(subject["words"].split()) <= _hashed_words(note.text)


def _anchors_of(note: Note) -> list[str]:
    """Hashed, its own first. An anchor ends in a checksum only while it has a namesake, and namesakes come and go."""
    ending = "-" + checksum(note.own_body)
    other = note.anchor.removesuffix(ending) if note.anchor.endswith(ending) else note.anchor + ending
    return [_hashed(anchor) for anchor in (note.anchor, other, *note.former_anchors)] if note.anchor else [""]


def _hashed(name: str) -> str:
    return name and blake2b(name.encode("utf-8", "surrogatepass"), digest_size=8).hexdigest()


def _candidates(db: sqlite3.Connection, key: str, note: Note) -> dict[str, Annotation]:
    path = sealed(split_key(key)[0])
    found = _documents(db, [key_of(path, anchor) for anchor in _anchors_of(note)])
    return {split_key(key)[1]: annotation for key, annotation in found.items()}


def _documents(db: sqlite3.Connection, keys: Collection[str] = ()) -> dict[str, Annotation]:
    """Those under these keys, or else all."""
    where = f" WHERE path IN ({','.join('?' * len(keys))})" if keys else ""
    rows = db.execute("SELECT path, document FROM annotations" + where, tuple(keys))
    try:
        return {key: dict(json.loads(document)) for key, document in rows}
    except (ValueError, TypeError):
        raise sqlite3.DatabaseError("an annotation is not a JSON object") from None


def _save(db: sqlite3.Connection, key: str, annotation: Annotation) -> None:
    document = json.dumps({field: value for field, value in annotation.items() if value is not None})
    db.execute("REPLACE INTO annotations VALUES (?, ?)", (key, document))
