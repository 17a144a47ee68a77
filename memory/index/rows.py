"""Writing a note's rows in the index."""

from __future__ import annotations

import hashlib
import json
import sqlite3

from memory.index import FIRST_PROJECT_ROW, FIRST_REPOSITORY_ROW, ROWS_IN_A_RANGE
from memory.index.query import topics_of
from memory.notes.annotations import inherit_triggers
from memory.notes.note import Note, key_of, stem_of, today
from memory.notes.visibility import Standing, hide_copies, resolve_visibility, standing_of
from memory.state import checksum
from memory.text.languages import language_of
from memory.text.tokens import token_line, tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.notes.annotations import Annotation
    from memory.notes.stores import Store
    from memory.project import Project

# The `type`s under which Claude Code saves the user's corrections and preferences.
_TYPES_OF_RULES = ("feedback", "user")
_COPIES = "SELECT group_concat(note), max(is_titled) FROM notes GROUP BY content HAVING count(*) > 1"
_SEARCH_ROW = "INSERT INTO search (rowid, name, description, tags, cues, body) VALUES (?, ?, ?, ?, ?, ?)"
_DOCUMENT = (
    "SELECT document, path, anchor FROM documents JOIN notes USING (note) JOIN files USING (file) WHERE note = ?"
)


def replace_notes(
    db: sqlite3.Connection, file: int, notes: list[tuple[Note, Annotation]], project: Project, store: Store
) -> bool:
    """Make these the file's notes, and return whether it lost one. The unchanged entries of a log keep their rows."""
    known = db.execute("SELECT fingerprint, note, anchor FROM notes WHERE file = ?", (file,)).fetchall()
    outdated = {fingerprint: row for fingerprint, row, _ in known}
    for note, annotation in notes:
        document = json.dumps(note.content_fields())
        # An edit of one entry changes the line and the date of others.
        lasting = repr(note._replace(line=0, date="").content_fields()) if note.anchor else document
        fingerprint = _hash(note.anchor, lasting, repr(annotation))
        row = outdated.pop(fingerprint, None) or _add(db, file, note, annotation, fingerprint, project, store)
        db.execute("REPLACE INTO documents VALUES (?, ?)", (row, document))
    for row in outdated.values():
        _remove(db, row)
    return bool({anchor for _, _, anchor in known} - {note.anchor for note, _ in notes})


def remove_file(db: sqlite3.Connection, file: int) -> None:
    for (row,) in db.execute("SELECT note FROM notes WHERE file = ?", (file,)).fetchall():
        _remove(db, row)
    db.execute("DELETE FROM files WHERE file = ?", (file,))


def settle(db: sqlite3.Connection, project: Project, stores: list[Store], unread: list[Store]) -> str:
    """Decide what depends on other notes: id, visibility and inherited triggers. Returns the next day of an expiry."""
    rows = db.execute(
        "SELECT note, id, hidden, inherited, path, anchor, store, facts"
        " FROM notes JOIN files USING (file) ORDER BY note"
    ).fetchall()
    by_row = {
        row: Standing(path, anchor, stores[store], json.loads(facts) if facts else {})
        for row, _, _, _, path, anchor, store, facts in rows
    }
    notes, day = list(by_row.values()), today()
    resolve_visibility(notes, day, project.in_main_checkout)
    for group, is_titled in db.execute(_COPIES):
        hide_copies([by_row[int(row)] for row in group.split(",")], is_titled)
    inheritances = _inheritances(db, by_row)
    for row, old_id, was_hidden, old_inherited, *_ in rows:
        note = by_row[row]
        if was_hidden is None and any(store.may_supersede(note.store) for store in unread):
            continue
        hidden, inherited = json.dumps(note.hidden) if note.hidden else "", inheritances.get(row, "")
        if (old_id, was_hidden, old_inherited) != (note.id, hidden, inherited):
            db.execute(
                "UPDATE notes SET id = ?, hidden = ?, inherited = ? WHERE note = ?", (note.id, hidden, inherited, row)
            )
        if inherited != old_inherited:
            db.execute("DELETE FROM triggers WHERE note = ?", (row,))
            _add_triggers(db, row, _load(db, row, **json.loads(inherited or "{}")))
        if hidden and was_hidden == "":
            _remove_terms(db, row)
    return min((str(note.facts["expires"]) for note in notes if note.facts.get("expires", "") >= day), default="never")


def make_searchable(db: sqlite3.Connection, is_out_of_time: Callable[[], bool]) -> bool:
    """Tokenise the live notes that lack terms, and return whether all have them now."""
    waiting = "SELECT note FROM notes WHERE hidden = '' AND note NOT IN (SELECT note FROM terms) ORDER BY note"
    # In a first index this order is the user's own first, and then the newest.
    rows = [row for (row,) in db.execute(waiting)]
    for row in rows:
        note = _load(db, row).without_lead_in()
        language = language_of(note.text)
        terms = _terms_by_field(note, language)
        db.execute("INSERT INTO terms VALUES (?, ?, ?, ?, ?, ?, ?)", (row, language, *terms))
        db.execute(_SEARCH_ROW, (row, *terms))
        if is_out_of_time():
            return bool(row == rows[-1])
    return True


def _add(
    db: sqlite3.Connection,
    file: int,
    note: Note,
    annotation: Annotation,
    fingerprint: bytes,
    project: Project,
    store: Store,
) -> int:
    first = FIRST_REPOSITORY_ROW if store.from_repository else 0 if store.is_outside else FIRST_PROJECT_ROW
    last = db.execute("SELECT max(note) FROM notes WHERE note > ? AND note < ?", (first, first + ROWS_IN_A_RANGE))
    row: int = (last.fetchone()[0] or first) + 1
    version = checksum(key_of(project.in_main_checkout(note.path), note.anchor), note.digest)
    facts = standing_of(note, annotation)
    triggers = _triggers_of(note)
    # Equal for two notes of which Claude needs only one.
    content = _hash(note.name, note.description, note.body, repr((note.tags, note.keywords, triggers)))
    is_rule = note.type in _TYPES_OF_RULES or any(triggers)
    values = (row, file, note.anchor, version, json.dumps(facts) if facts else "", content)
    db.execute(
        "INSERT INTO notes VALUES (?, ?, ?, '', NULL, ?, ?, '', ?, ?, ?, ?)",
        (*values, bool(note.name or note.anchor), fingerprint, is_rule),
    )
    _add_triggers(db, row, note)
    for place, said in enumerate(annotation.get("feedback", ())):
        feedback = (row, place, said["verdict"], said["prompt"], " ".join(topics_of(said["prompt"])))
        db.execute("INSERT INTO feedback VALUES (?, ?, ?, ?, ?)", feedback)
    return row


def _triggers_of(note: Note) -> tuple[object, ...]:
    return note.before, note.files, note.avoid, note.errors, note.pinned


def _add_triggers(db: sqlite3.Connection, row: int, note: Note) -> None:
    if any(_triggers_of(note)):
        from memory.notes.triggers import keywords_of

        db.executemany("INSERT INTO triggers VALUES (?, ?, ?)", [(row, *pair) for pair in keywords_of(note)])


def _inheritances(db: sqlite3.Connection, by_row: dict[int, Standing]) -> dict[int, str]:
    """For each live note that takes over triggers from those that it replaces, the fields that this changes."""
    heirs = {row: note for row, note in by_row.items() if note.replaces and not note.hidden}
    replaced = {old for note in heirs.values() for old in note.replaces}
    with_triggers = [row for (row,) in db.execute("SELECT DISTINCT note FROM triggers")] if heirs else []
    sources = {by_row[row]: _load(db, row, store=by_row[row].store) for row in with_triggers if by_row[row] in replaced}
    inheritances = {}
    for row, heir in heirs.items():
        if old_notes := [sources[old] for old in heir.replaces if old in sources]:
            note = _load(db, row, store=heir.store)
            fields = inherit_triggers(note, old_notes)._asdict()
            if changed := {name: value for name, value in fields.items() if value != getattr(note, name)}:
                inheritances[row] = json.dumps(changed)
    return inheritances


def _load(db: sqlite3.Connection, row: int, **fields: object) -> Note:
    document, path, anchor = db.execute(_DOCUMENT, (row,)).fetchone()
    return Note.from_fields({**json.loads(document), "path": path, "anchor": anchor, **fields})


def _remove(db: sqlite3.Connection, row: int) -> None:
    _remove_terms(db, row)
    for table in ("notes", "documents", "triggers", "feedback"):
        db.execute(f"DELETE FROM {table} WHERE note = ?", (row,))


def _remove_terms(db: sqlite3.Connection, row: int) -> None:
    if db.execute("SELECT 1 FROM terms WHERE note = ?", (row,)).fetchone():
        db.execute("DELETE FROM search WHERE rowid = ?", (row,))
        db.execute("DELETE FROM terms WHERE note = ?", (row,))


def _terms_by_field(note: Note, language: str) -> list[str]:
    """Name, description, tags, cues and body, each with a space around every term."""
    stem = "" if note.anchor else stem_of(note.path)
    # The file's name and the note's usually say the same, which must not count twice.
    name, tags = (
        "".join(" " + term for term in dict.fromkeys(tokenize(" ".join(words), language)))
        for words in ((note.name, stem), (*note.tags, *note.files))
    )
    texts = note.summary, " ".join((*note.all_cues, *note.keywords)), note.body
    description, cues, body = (token_line(text, language) for text in texts)
    return [line + " " for line in (name, description, tags, cues, body)]


def _hash(*parts: str) -> bytes:
    """Among many notes, checksums would collide."""
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=12).digest()
