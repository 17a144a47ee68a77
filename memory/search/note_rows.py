"""A note's rows in the index."""

from __future__ import annotations

import json
import sqlite3

from memory.notes.note import Note, key_of, stem_of
from memory.notes.visibility import Standing, resolve_visibility, standing_of
from memory.search import feedback_rows, freshness
from memory.search.clues import clues_of
from memory.search.ranking import INNER, OUTER
from memory.system.checksum import checksum
from memory.text.languages import language_of
from memory.text.tokens import token_line, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.annotations import Annotation
    from memory.notes.stores import Store
    from memory.project import Project

_MAKE_SEARCHABLE = "INSERT INTO search (rowid, name, description, tags, cues, body) VALUES (?, ?, ?, ?, ?, ?)"
_UNSETTLED = "unsettled"


def add(db: sqlite3.Connection, file: int, note: Note, annotation: Annotation, project: Project, store: Store) -> None:
    """It is not searchable until `settle` has found it visible."""
    language = language_of(note.text)
    fields, standing = _field_terms(note, annotation.get("cues", []), language), standing_of(note, annotation)
    version = checksum(key_of(project.in_main_checkout(note.path), note.anchor), note.digest)
    facts = (file, note.anchor, _UNSETTLED, version, fields[-1].count(" "), json.dumps(standing) if standing else "")
    row = _next_row(db, store)
    db.execute("INSERT INTO notes VALUES (?, ?, ?, '', ?, ?, ?, ?, ?)", (row, *facts, language))
    document = {name: value for name, value in vars(note).items() if value and name not in ("path", "anchor")}
    db.execute("INSERT INTO documents VALUES (?, ?)", (row, json.dumps(document)))
    db.execute("INSERT INTO terms VALUES (?, ?, ?, ?, ?, ?)", (row, *fields))
    feedback_rows.add(db, row, annotation)
    if note.files or note.before or note.pinned:
        db.executemany("INSERT INTO asks VALUES (?, ?, ?)", [(row, *clue) for clue in clues_of(note)])


def remove(db: sqlite3.Connection, file: int) -> None:
    for row, hidden in db.execute("SELECT note, hidden FROM notes WHERE file = ?", (file,)).fetchall():
        if not hidden:
            db.execute("DELETE FROM search WHERE rowid = ?", (row,))
        for table in ("notes", "asks", "documents", "feedback", "terms"):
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
        f"INSERT INTO circles SELECT max({INNER.start}, note - note % {OUTER.start}), count(*), sum(length),"
        " group_concat(DISTINCT language) FROM notes WHERE hidden = '' GROUP BY 1"
    )
    db.execute("UPDATE progress SET searchable = (SELECT ifnull(sum(notes), 0) FROM circles)")
    return min((str(note.facts["expires"]) for note in notes if note.facts.get("expires", "") >= day), default="never")


def _next_row(db: sqlite3.Connection, store: Store) -> int:
    is_outer = store.scope in ("global", "other") and not store.from_repository
    circle = OUTER if is_outer else INNER
    (last,) = db.execute("SELECT max(note) FROM notes WHERE note BETWEEN ? AND ?", (circle[0], circle[-1])).fetchone()
    return int(last) + 1 if last else circle.start


def _field_terms(note: Note, learnt_cues: list[str], language: str) -> list[str]:
    # The file's name and the note's usually say the same, which must not count twice.
    name = "".join(" " + term for term in dict.fromkeys(tokenize(f"{note.name} {stem_of(note.path)}", language)))
    tags = "".join(" " + term for term in dict.fromkeys(tokenize(" ".join(note.tags + note.files), language)))
    texts = note.summary, " ".join(note.cues + learnt_cues), note.body
    description, cues, body = (token_line(text, language) for text in texts)
    return [line + " " for line in (name, description, tags, cues, body)]
