"""Facts about notes that do not belong in their files: how they are stored, and how they apply to a note.

An annotation outlives its note, which may only be absent on this branch. So it holds none of the note's words: the
file's name and the anchor are hashed in its key, and its `subject` is a fingerprint.
"""

from __future__ import annotations

import json
import os
import re
import sqlite3
from collections import Counter
from functools import cache
from hashlib import blake2b

from memory.db import Database
from memory.notes.note import TRIGGERS, Note, key_of, split_key
from memory.state import checksum, state_path
from memory.text.markdown import without_comments
from memory.text.tokens import tokenize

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
_LISTED_TRIGGERS = tuple(field for field in TRIGGERS if field != "pinned")
_MAX_CUES_OF_A_LOG = 100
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
    """By a note's key, for every project. The same database records how far each transcript has been captured."""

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
                new = {**old, **fields, "subject": _subject_of(note)}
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
        if not os.path.exists(self.path):
            return
        names_in = cache(_sealed_names_in)

        def is_gone(key: str) -> bool:
            """From the main checkout, and from this worktree."""
            folder, name = os.path.split(split_key(key)[0])
            in_worktree = folder.replace(project.main_root, project.root, 1)
            return all(names is not None and name not in names for names in map(names_in, {folder, in_worktree}))

        def drop(db: sqlite3.Connection) -> None:
            rows = _documents(db)
            for store in stores:
                folder = os.path.join(project.in_main_checkout(store.path), "")
                # Elsewhere a file may come back with its branch, and a model's work on it was paid for.
                by_a_model = _BY_A_MODEL if store.scope in ("private", "global", "auto") else ()
                removed = dict.fromkeys((*EXCERPT_FIELDS, "conflict", *by_a_model))
                for key, annotation in rows.items():
                    if key.startswith(folder) and not annotation.keys().isdisjoint(removed) and is_gone(key):
                        annotation.update(removed)
                        _save(db, key, {**annotation, "cues": annotation.get("cues") or annotation.get("own_cues")})

        try:
            self._database.write(drop)
            # Earlier releases left deleted text in free pages.
            if self._database.rows("PRAGMA freelist_count")[0][0]:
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
            rows = _documents(db)
            for key, annotation in rows.items():
                if "replaced_by" in annotation:
                    annotation["replaced_by"] = moved(annotation["replaced_by"])
                    _save(db, key, annotation)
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


def annotate_file(notes: list[Note], by_anchor: dict[str, Annotation]) -> list[tuple[Note, Annotation]]:
    """Each note of one file with its annotation applied, and that annotation."""
    found = [find_annotation(note, by_anchor) if by_anchor else ("", {}) for note in notes]
    annotations = [annotation for _, annotation in found]
    if notes and notes[0].is_log:
        annotations[1:] = _passed_to_entries(notes[0], annotations[0], notes[1:], annotations[1:])
    # A forgotten entry may now be part of a larger one, or of a file that is no longer a log.
    unclaimed = [by_anchor[anchor] for anchor in by_anchor.keys() - {anchor for anchor, claimed in found if claimed}]
    if forgotten := [old["subject"] for old in unclaimed if old.get("status") and old.get("subject")]:
        notes = [_hidden_if_it_contains(forgotten, note) for note in notes]
    return [(with_annotation(note, annotation), annotation) for note, annotation in zip(notes, annotations)]


def with_annotation(note: Note, annotation: Annotation) -> Note:
    """A trigger field is the file's values with the user's changes. A model's fill a field that is still empty."""
    if not annotation:
        return note
    added, removed = annotation.get("triggers", {}), annotation.get("removed_triggers", {})
    triggers: dict[str, Any] = {"pinned": bool(added.get("pinned", note.pinned))}
    for field in _LISTED_TRIGGERS:
        kept = [value for value in getattr(note, field) if value not in removed.get(field, ())]
        triggers[field] = tuple(dict.fromkeys([*kept, *added.get(field, ())]))
    # A model's `files` would narrow the user's `avoid` to those files.
    closed = {*removed, *filter(triggers.get, triggers), *(["files"] if triggers["avoid"] else [])}
    suggested = annotation.get("model_triggers", {})
    by_model = {
        field: tuple(suggested[field]) for field in _LISTED_TRIGGERS if suggested.get(field) and field not in closed
    }
    triggers.update(by_model)
    return note._replace(
        annotated_cues=tuple(annotation.get("cues", ())),
        model_triggers=tuple(by_model),
        cleared_triggers=tuple(removed),
        **triggers,
    )


def inherit_triggers(note: Note, replaced: list[Note]) -> Note:
    """A note with no trigger of its own takes those of the notes that it replaces. A model's are not its own."""
    if note.sets_triggers:
        return note
    triggers: dict[str, Any] = {}
    by_model, is_untrusted = set(note.model_triggers), False
    for field in TRIGGERS:
        sources = [old for old in replaced if getattr(old, field) and field not in note.cleared_triggers]
        by_person = [old for old in sources if field not in old.model_triggers]
        sources = by_person or ([] if field in by_model else sources)
        if sources:
            values = (value for old in sources for value in getattr(old, field))
            triggers[field] = True if field == "pinned" else tuple(dict.fromkeys(values))
            by_model = by_model - {field} if by_person else by_model | {field}
            is_untrusted |= any(old.has_untrusted_triggers for old in sources)
    if "avoid" in triggers and "avoid" not in by_model and "files" in by_model:
        # A model's `files` would narrow the user's `avoid` to those files.
        triggers["files"], by_model = (), by_model - {"files"}
    return note._replace(model_triggers=tuple(sorted(by_model)), inherits_from_repository=is_untrusted, **triggers)


def _hidden_if_it_contains(subjects: list[dict[str, Any]], note: Note) -> Note:
    """It contains a text if some of its lines, taken whole, have just that text's words."""
    lines = [] if note.is_log else list(map(_hashed_words, note.own_body.split("\n")))
    for subject in subjects:
        words = set(subject["words"].split())
        if words and words <= {word for line in lines if line <= words or subject["is_cut"] for word in line}:
            return note._replace(hidden_reason="forgotten_part")
    return note


def _passed_to_entries(log: Note, of_log: Annotation, entries: list[Note], own: list[Annotation]) -> list[Annotation]:
    """The entries' annotations, with what was said about the whole file, perhaps before it grew into a log."""
    passed = [dict(annotation) for annotation in own]
    feedback, subject = of_log.get("feedback", []), of_log.get("subject")
    wrong = [said for said in feedback if said["verdict"] == "wrong"]
    if wrong or "triggers" in of_log:
        for entry, annotation in zip(entries, passed):
            # Not for entries that were written since, where the fingerprint can tell.
            if not subject or subject["is_cut"] or _was_part_of(entry, subject):
                annotation["feedback"] = [*wrong, *annotation.get("feedback", ())]
                annotation["triggers"] = {**of_log.get("triggers", {}), **annotation.get("triggers", {})}
    # On every entry, a cue or a missed prompt would tell none apart. Each goes to the one that shares its rarest terms.
    cues = [*log.cues, *log.keywords, *of_log.get("cues", ())][:_MAX_CUES_OF_A_LOG]
    missed = [("feedback", said, said["prompt"]) for said in feedback if said["verdict"] != "wrong"]
    terms = [set(tokenize(entry.own_body)) for entry in entries if cues or missed]
    uses = Counter(term for of_entry in terms for term in of_entry)
    for field, value, text in [*(("cues", cue, cue) for cue in cues), *reversed(missed)]:
        wanted = set(tokenize(text))
        scores = [sum(1 / uses[term] for term in wanted & of_entry) for of_entry in terms]
        closest = passed[scores.index(max(scores))]
        closest[field] = [value, *closest.get(field, ())]
    return passed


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
        if subject and (subject == _subject_of(note) or (anchor != others[0] and _was_part_of(note, subject))):
            return anchor, by_anchor[anchor]
    return own, {}


def _was_part_of(note: Note, subject: dict[str, Any]) -> bool:
    """Whether the text that had this fingerprint had all of the note's words."""
    return set(_subject_of(note)["words"].split()) <= set(subject["words"].split())


def _subject_of(note: Note) -> dict[str, Any]:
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
    current = subject and _subject_of(note)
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


def _sealed_names_in(folder: str) -> set[str] | None:
    """None if the folder cannot be listed."""
    try:
        return set(map(sealed, os.listdir(folder)))
    except OSError as error:
        return set() if isinstance(error, FileNotFoundError) else None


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
