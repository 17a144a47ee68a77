"""A note's rows in the index."""

from __future__ import annotations

import hashlib
import json
import sqlite3

from memory.index import feedback_rows, freshness
from memory.index.clues import clues_of
from memory.index.ranking import FIRST_OWN_ROW, INNER, OUTER
from memory.notes.note import Note, key_of, stem_of
from memory.notes.visibility import Standing, hide_copies, resolve_visibility, standing_of
from memory.state import checksum
from memory.text.languages import language_of
from memory.text.tokens import token_line, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.annotations import Annotation
    from memory.notes.stores import Store
    from memory.project import Project

_MAKE_SEARCHABLE = "INSERT INTO search (rowid, name, description, tags, cues, body) VALUES (?, ?, ?, ?, ?, ?)"
_COPIES = "SELECT group_concat(note), max(is_titled) FROM prints GROUP BY content HAVING count(*) > 1"
_UNSETTLED = "unsettled"


def add(db: sqlite3.Connection, file: int, note: Note, annotation: Annotation, project: Project, store: Store) -> None:
    """It is not searchable until `settle` has found it visible."""
    language = language_of(note.text)
    fields, standing = _field_terms(note, annotation.get("cues", []), language), standing_of(note, annotation)
    version = checksum(key_of(project.in_main_checkout(note.path), note.anchor), note.digest)
    facts = (file, note.anchor, _UNSETTLED, version, fields[-1].count(" "), json.dumps(standing) if standing else "")
    row = _next_row(db, store)
    db.execute("INSERT INTO notes VALUES (?, ?, ?, '', ?, ?, ?, ?, ?)", (row, *facts, language))
    db.execute("INSERT INTO documents VALUES (?, ?)", (row, _document(note)))
    prints = (_content(note), bool(note.name or note.anchor), _indexed_as(note, annotation))
    db.execute("INSERT INTO prints VALUES (?, ?, ?, ?)", (row, *prints))
    db.execute("INSERT INTO terms VALUES (?, ?, ?, ?, ?, ?)", (row, *fields))
    feedback_rows.add(db, row, annotation)
    if note.files or note.before or note.pinned:
        db.executemany("INSERT INTO asks VALUES (?, ?, ?)", [(row, *clue) for clue in clues_of(note)])


def keep_unchanged(
    db: sqlite3.Connection, file: int, notes: list[tuple[Note, Annotation]]
) -> list[tuple[Note, Annotation]]:
    """Remove the file's other rows, and return the notes that have none. A long log mostly stays as it was."""
    statement = "SELECT indexed_as, note, hidden FROM notes JOIN prints USING (note) WHERE file = ?"
    old = {indexed_as: (row, hidden) for indexed_as, row, hidden in db.execute(statement, (file,))}
    new = []
    for note, annotation in notes:
        kept = old.pop(_indexed_as(note, annotation), None) if old else None
        if kept:
            db.execute("REPLACE INTO documents VALUES (?, ?)", (kept[0], _document(note)))
        else:
            new.append((note, annotation))
    _remove(db, list(old.values()))
    return new


def remove_file(db: sqlite3.Connection, file: int) -> None:
    _remove(db, db.execute("SELECT note, hidden FROM notes WHERE file = ?", (file,)).fetchall())
    db.execute("DELETE FROM sources WHERE file = ?", (file,))
    db.execute("DELETE FROM files WHERE id = ?", (file,))


def _remove(db: sqlite3.Connection, rows: list[tuple[int, str]]) -> None:
    for row, hidden in rows:
        if not hidden:
            db.execute("DELETE FROM search WHERE rowid = ?", (row,))
        for table in ("notes", "asks", "prints", "documents", "feedback", "terms"):
            db.execute(f"DELETE FROM {table} WHERE note = ?", (row,))


def settle(db: sqlite3.Connection, project: Project, stores: list[Store]) -> str:
    """Give each note its id, and make exactly the visible ones searchable. Returns the next day that one expires."""
    rows = db.execute(
        "SELECT note, notes.id, hidden, path, anchor, store, standing FROM notes"
        " JOIN sources USING (file) JOIN files ON files.id = file ORDER BY note"
    ).fetchall()
    notes = [
        Standing(path, anchor, stores[store], json.loads(facts) if facts else {})
        for _, _, _, path, anchor, store, facts in rows
    ]
    day = freshness.today()
    resolve_visibility(notes, day, project.in_main_checkout)
    by_row = {row[0]: note for row, note in zip(rows, notes)}
    for group, is_titled in db.execute(_COPIES):
        hide_copies([by_row[int(row)] for row in group.split(",")], is_titled)
    for (row, old_id, was_hidden, _, _, _, _), note in zip(rows, notes):
        hidden = json.dumps(note.hidden) if note.hidden else ""
        if (old_id, was_hidden) != (note.id, hidden):
            db.execute("UPDATE notes SET id = ?, hidden = ? WHERE note = ?", (note.id, hidden, row))
        if hidden and not was_hidden:
            db.execute("DELETE FROM search WHERE rowid = ?", (row,))
        elif was_hidden and not hidden:
            db.execute(_MAKE_SEARCHABLE, db.execute("SELECT * FROM terms WHERE note = ?", (row,)).fetchone())
    db.execute("DELETE FROM circles")
    db.execute(
        f"INSERT INTO circles SELECT max({INNER.start}, note - note % {FIRST_OWN_ROW}), count(*), sum(length),"
        " group_concat(DISTINCT language) FROM notes WHERE hidden = '' GROUP BY 1"
    )
    db.execute("UPDATE progress SET searchable = (SELECT ifnull(sum(notes), 0) FROM circles)")
    return min((str(note.facts["expires"]) for note in notes if note.facts.get("expires", "") >= day), default="never")


def _document(note: Note) -> str:
    return json.dumps({name: value for name, value in vars(note).items() if value and name not in ("path", "anchor")})


def _content(note: Note) -> bytes:
    """The same for two notes of which Claude needs only one."""
    return _hash(
        [note.name, note.description, note.body, note.tags, note.keywords, note.files, note.before, note.pinned]
    )


def _indexed_as(note: Note, annotation: Annotation) -> bytes:
    """Changes with all that a note's rows depend on, apart from its document."""
    return _hash([{**vars(note), "line": 0, "date": ""}, annotation])


def _hash(value: object) -> bytes:
    """Among many notes, checksums would collide."""
    return hashlib.blake2b(json.dumps(value).encode(), digest_size=12).digest()


def _next_row(db: sqlite3.Connection, store: Store) -> int:
    if store.from_repository:
        circle = range(INNER.start, FIRST_OWN_ROW)
    else:
        circle = OUTER if store.scope in ("global", "other") else range(FIRST_OWN_ROW, INNER.stop)
    (last,) = db.execute("SELECT max(note) FROM notes WHERE note BETWEEN ? AND ?", (circle[0], circle[-1])).fetchone()
    return int(last) + 1 if last else circle.start


def _field_terms(note: Note, learnt_cues: list[str], language: str) -> list[str]:
    if note.is_log:
        return [" "] * 5
    stem = "" if note.anchor else stem_of(note.path)
    # The file's name and the note's usually say the same, which must not count twice.
    name = "".join(" " + term for term in dict.fromkeys(tokenize(f"{note.name} {stem}", language)))
    tags = "".join(" " + term for term in dict.fromkeys(tokenize(" ".join(note.tags + note.files), language)))
    texts = note.summary, " ".join(note.cues + note.keywords + learnt_cues), note.body
    description, cues, body = (token_line(text, language) for text in texts)
    return [line + " " for line in (name, description, tags, cues, body)]
