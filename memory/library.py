"""The only access to a project's notes. Every search and change goes through it, so the index is never behind."""

from __future__ import annotations

import json
import os

from memory.config import Config, config_files, load_config
from memory.errors import UserError
from memory.index import FIRST_REPOSITORY_ROW, PROBLEMS, annotations_path
from memory.index.index import COMMAND as COMMAND
from memory.index.index import PROMPT as PROMPT
from memory.index.index import QUICK as QUICK
from memory.index.index import Index
from memory.index.rank import rank
from memory.notes.note import Note, key_of, split_key, stem_of
from memory.notes.private import follow_repository
from memory.notes.stores import Store, choices_path, find_stores
from memory.project import find_project, is_inside
from memory.state import signature
from memory.text.strings import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from collections.abc import Callable, Collection

    from memory.index.query import Query
    from memory.index.rank import Match, Scorer
    from memory.notes.annotations import Annotation, Annotations
    from memory.notes.write import Fields
    from memory.project import Project

# For one event, so that a repository cannot stall a tool call. The user's own have no limit.
MAX_TRIGGERED_FROM_A_REPOSITORY = 500
# What a note's file alone decides. An edit of another entry changes an entry's line.
_FILE_FIELDS = "anchor name description body type status expires tags keywords supersedes cues".split()
_LIVE_TRIGGERS = "FROM triggers CROSS JOIN notes USING (note) CROSS JOIN files USING (file) WHERE hidden = ''"


class Batch:
    """Within `with library.batch:` the index ignores changes, so that many of them cost one check of the stores."""

    def __init__(self, refresh: Callable[[], None]) -> None:
        self.is_open, self._refresh = False, refresh

    def __enter__(self) -> None:
        self.is_open = True

    def __exit__(self, *_: object) -> None:
        self.is_open = False
        self._refresh()


class Library:
    """The hooks only read, so what a change needs is imported when one is made."""

    def __init__(
        self, folder: str, launch_folder: str = "", freshness: str = COMMAND, *, in_memory: bool = False
    ) -> None:
        project = find_project(folder, launch_folder)
        moves = follow_repository(project)
        config = load_config(project)
        stores, refusals = find_stores(project, config)
        config.problems += [*moves, *refusals]
        self._open(project, config, stores, Index(project, stores, freshness, in_memory=in_memory))

    @classmethod
    def of_stores(cls, project: Project, stores: list[Store], config: Config | None = None) -> Library:
        """Exactly these stores, in memory. Without a config it uses neither the user's settings nor annotations."""
        library, index = cls.__new__(cls), Index(project, stores, COMMAND, in_memory=True, annotated=bool(config))
        library._open(project, config or Config(), stores, index)
        return library

    def _open(self, project: Project, config: Config, stores: list[Store], index: Index) -> None:
        self.project, self.config, self.stores, self._index = project, config, stores, index
        self.index_path = index.path
        # Off while the feedback serves as a test set, which it would otherwise pass by itself.
        self.heeds_feedback = True
        self.batch = Batch(self._changed)
        self._annotations: Annotations | None = None
        self._has_unchecked_triggers = False

    # Notes

    def count(self) -> int:
        """The number of live notes."""
        return int(self._index.progress("live"))

    def count_outside(self) -> int:
        return int(self._index.progress("live_outside"))

    def count_hidden(self) -> int:
        """As in `notes`, a log counts as its entries."""
        logs = "SELECT count(DISTINCT file) FROM notes WHERE anchor != ''"
        return int(self._index.rows(f"SELECT count(*) - ({logs}) FROM notes WHERE hidden != ''")[0][0])

    def notes(self) -> list[Note]:
        """Every readable note, hidden or not. A log counts as its entries."""
        return [note for note in self._where("1") if not note.is_log]

    def live(self) -> list[Note]:
        return self._where("hidden = ''")

    def in_file(self, path: str) -> list[Note]:
        """The notes in a file, as it is now."""
        path = os.path.realpath(path)
        return self._where("path = ?", path) if any(is_inside(path, store.path) for store in self.stores) else []

    def with_version(self, versions: Collection[str]) -> list[Note]:
        rows = self._index.rows("SELECT note, version FROM notes") if versions else []
        return self._at([row for row, version in rows if version in versions])

    def copies_of(self, note: Note) -> list[Note]:
        """The notes that are hidden only because this one, or an entry of this log, says the same."""
        ids = {entry.id for entry in self.in_file(note.path)} if note.is_log else {note.id}
        copies = self._index.rows("SELECT note, hidden FROM notes WHERE hidden LIKE ?", '["copy",%')
        return self._at([row for row, reason in copies if json.loads(reason)[1] in ids])

    def find(self, name: str) -> Note:
        """By id, key or path, else by a file name that only one note has."""
        name = name.replace("\0", "")
        file, anchor = split_key(name)
        path, stem = os.path.realpath(file), name.lower().removesuffix(".md")
        found = self._where("(id = ? OR (path = ? AND anchor = ?))", name, path, anchor)
        if len(found) == 1:
            return found[0]
        notes = self._index.rows("SELECT note, id, path, anchor FROM notes JOIN files USING (file) ORDER BY id")
        namesakes = [
            row
            for row, id, its_path, its_anchor in notes
            if stem == id.lower() or (not its_anchor and (stem == stem_of(its_path).lower() or its_path == path))
        ]
        found = found or self._at(namesakes[:50])
        if len(found) == 1 and not (anchor and found[0].path == path):
            return found[0]
        if found:
            raise UserError(f"{name!r} could be any of: {one_line(', '.join(note.id for note in found), 1000)}")
        for skipped, problem in self.problems():
            if stem_of(skipped).lower() == stem or skipped == path:
                raise UserError(f"{skipped} is skipped: {problem}")
        from difflib import get_close_matches

        guesses = " or ".join(get_close_matches(name, [id for _, id, _, _ in notes[:5000]], 3))
        raise UserError(f"no note has the id {name!r}" + (f" (did you mean {guesses}?)" if guesses else ""))

    def find_one(self, name: str) -> Note:
        """As `find`, but never a whole log: its path comes with each of its entries, so may be meant for just one."""
        note = self.find(name)
        if note.is_log:
            raise UserError(f"{note.id} is a log; search for the entry that you mean, and give its id, {note.id}#...")
        return note

    def _where(self, condition: str, *values: object) -> list[Note]:
        statement = f"SELECT note FROM notes JOIN files USING (file) WHERE hidden IS NOT NULL AND {condition}"
        return self._chosen(lambda db: [row for (row,) in db.execute(statement + " ORDER BY store, id", values)])

    def _chosen(self, choose_rows: Callable[[sqlite3.Connection], list[int]]) -> list[Note]:
        return list(self._index.notes(choose_rows).values())

    def _at(self, rows: list[int]) -> list[Note]:
        return self._where(f"note IN ({','.join(map(str, rows))})")

    # Recall

    def search(
        self, query: Query, limit: int, not_counting: Collection[str] = (), *, own: int = 0, outside: bool = True
    ) -> tuple[Scorer, list[tuple[Note, Match]]]:
        """The best matches. Versions in `not_counting` do not use up the limit.

        The user's `own` best notes are there even if a repository's have taken every place.
        """

        rankings = []

        def choose(db: sqlite3.Connection) -> list[int]:
            scorer, matches = rank(db, query, limit + min(len(not_counting), limit * 10), own, outside)
            rankings.append((scorer, matches))
            rows, room, room_for_own = [], limit, own
            for row in matches:
                is_own = row < FIRST_REPOSITORY_ROW
                if room > 0 or (is_own and room_for_own > 0):
                    rows.append(row)
                    if db.execute("SELECT version FROM notes WHERE note = ?", (row,)).fetchone()[0] not in not_counting:
                        room, room_for_own = room - 1, room_for_own - is_own
            return rows

        notes = self._index.notes(choose)
        scorer, matches = rankings[-1]
        return scorer, [(note, matches[row]) for row, note in notes.items()]

    def fill(self, limit: int, exclude: Collection[str] = ()) -> list[Note]:
        """Live notes whose versions are not excluded: rules first, then the user's own, then the newest."""

        def choose(db: sqlite3.Connection) -> list[int]:
            order = f"priority DESC, note >= {FIRST_REPOSITORY_ROW}, anchor != '', file DESC, note DESC"
            rows = db.execute(
                f"SELECT note, version FROM notes WHERE hidden = '' ORDER BY {order} LIMIT ?", (limit + len(exclude),)
            )
            return [row for row, version in rows if version not in exclude][:limit]

        return self._chosen(choose) if limit > 0 else []

    def with_trigger(self, field: str, text: str = "") -> list[Note]:
        """The live notes that have a keyword of this field in the text, the user's own first."""
        text = text.lower()

        def choose(db: sqlite3.Connection) -> list[int]:
            keywords = db.execute("SELECT DISTINCT keyword FROM triggers WHERE field = ?", (field,)).fetchall()
            statement = f"SELECT note, store, id {_LIVE_TRIGGERS} AND field = ? AND keyword = ?"
            found = {
                note for (keyword,) in keywords if keyword in text for note in db.execute(statement, (field, keyword))
            }
            rows = [row for row, _, _ in sorted(found, key=lambda note: (note[0] >= FIRST_REPOSITORY_ROW, note[1:]))]
            room = sum(row < FIRST_REPOSITORY_ROW for row in rows) + MAX_TRIGGERED_FROM_A_REPOSITORY
            self._has_unchecked_triggers |= len(rows) > room
            return rows[:room]

        return self._chosen(choose)

    def trigger_keywords(self) -> dict[str, list[str]]:
        keywords: dict[str, list[str]] = {}
        for field, keyword in self._index.rows(f"SELECT DISTINCT field, keyword {_LIVE_TRIGGERS}"):
            keywords.setdefault(field, []).append(keyword)
        return keywords

    def watched_paths(self) -> list[tuple[str, int]]:
        """While these keep their signatures, `trigger_keywords` is current. Empty if no such thing can be said."""
        watched = self._index.watched()
        if self.is_in_memory or self._index.progress("unfinished"):
            return []
        configs = (path for path, _, _ in config_files(self.project))
        others = [self._index.path, annotations_path(), choices_path(self.project), *configs]
        return [*watched, *((path, signature(path)) for path in others)]

    def feedback(self) -> list[tuple[str, str, str, set[str]]]:
        """The user's feedback on live notes, the newest first: version, verdict, prompt and the prompt's terms."""
        statement = (
            "SELECT version, verdict, prompt, terms FROM feedback CROSS JOIN notes USING (note)"
            " WHERE hidden = '' ORDER BY place DESC"
        )
        rows = self._index.rows(statement) if self.heeds_feedback else []
        return [(version, verdict, prompt, set(terms.split())) for version, verdict, prompt, terms in rows]

    def has_feedback(self, terms: Collection[str]) -> bool:
        return any(not its_terms.isdisjoint(terms) for _, _, _, its_terms in self.feedback())

    def with_feedback(self) -> list[Note]:
        return self._where("note IN (SELECT note FROM feedback)")

    # The state of the index

    @property
    def is_in_memory(self) -> bool:
        return self._index.is_in_memory

    @property
    def was_used(self) -> bool:
        return self._index.was_used

    def files(self) -> dict[str, Store]:
        return {path: self.stores[store] for path, store in self._index.rows("SELECT path, store FROM files")}

    def problems(self) -> list[tuple[str, str]]:
        """Each file or folder that is skipped, and why."""
        return self._index.rows(PROBLEMS)

    def notices(self) -> dict[str, int]:
        """A few lines on what is wrong in the stores, each with a number that changes when its file does."""
        return self._index.read(lambda db: dict(json.loads(db.execute("SELECT notices FROM progress").fetchone()[0])))

    def gaps(self) -> list[str]:
        """Why the answers so far may have missed a note."""
        gaps = []
        if self._index.progress("unfinished"):
            gaps.append(
                "the index is locked or cannot be written, so some notes were not searched"
                if self.is_in_memory
                else "the index is still being built, so some notes were not searched; `memory reindex` finishes it now"
            )
        if self._has_unchecked_triggers:
            gaps.append(
                f"more than {MAX_TRIGGERED_FROM_A_REPOSITORY} of the repository's notes have a trigger for this,"
                " and the rest were not checked; narrow their triggers"
            )
        return gaps

    def rebuild(self) -> None:
        self._index.rebuild()

    # Changes

    @property
    def annotations(self) -> Annotations:
        from memory.notes.annotations import Annotations

        self._annotations = self._annotations or Annotations(wait=30)
        return self._annotations

    def stored_key(self, note: Note) -> str:
        """The same for a note in every worktree."""
        return key_of(self.project.in_main_checkout(note.path), note.anchor)

    def annotation(self, note: Note) -> Annotation:
        return self.annotations.of(self.stored_key(note), note)

    def annotate(self, note: Note, **fields: object) -> None:
        """Set these fields; None removes one."""
        self.annotate_all([(note, fields)])

    def annotate_all(self, changes: list[tuple[Note, Annotation]]) -> None:
        """In one transaction."""
        if changes:
            self.annotations.update([(self.stored_key(note), note, fields) for note, fields in changes])
            self._changed()

    def may_edit(self, note: Note) -> bool:
        """Where we may not, a change is kept in the annotations."""
        return note.store.writable and not note.anchor and not note.is_log

    def edit(self, note: Note, fields: Fields) -> None:
        """Set these fields of its front matter; None removes one. Refuses if the file has changed since it was read."""
        from memory.notes.write import edit_fields

        edit_fields(note.path, fields, lambda: self.require_unchanged(note))
        self._changed()

    def require_unchanged(self, note: Note) -> None:
        from memory.files import ChangedMeanwhile
        from memory.notes.parse import read_notes

        if not any(_is_unchanged(note, now) for now in read_notes(note.path, note.store)):
            raise ChangedMeanwhile

    def writable_store(self, scope: str) -> Store:
        for store in self.stores:
            if store.scope == scope and store.writable and store.project is self.project and not store.is_package:
                return store
        raise UserError(f"the {scope} store cannot be written, since it links to another place; see `memory doctor`")

    def create(self, store: Store, title: str, text: str) -> Note:
        """Within a batch, or in an excluded place, the note is not from the index and has no `hidden` or `version`."""
        from memory.notes.parse import read_notes
        from memory.notes.write import create_note

        taken = {id.rpartition("/")[2].lower() for (id,) in self._index.rows("SELECT id FROM notes")}
        path = os.path.realpath(create_note(store, title, text, taken))
        # A file of this name may have been annotated, and then deleted.
        self.annotations.clear(self.project.in_main_checkout(path))
        self._changed()
        indexed = [] if self.batch.is_open else self._where("path = ? AND anchor = ''", path)
        return indexed[0] if indexed else read_notes(path, store)[0]._replace(store=store, id=stem_of(path))

    def _changed(self) -> None:
        if not self.batch.is_open:
            self._index.refresh()


def _is_unchanged(indexed: Note, parsed: Note) -> bool:
    """The indexed note may have more triggers than its file: from its annotation, or inherited."""
    lists = ("before", "files", "avoid", "errors")
    grown = {field for field in lists if set(getattr(parsed, field)) - set(getattr(indexed, field))}
    if parsed.pinned and not indexed.pinned:
        grown.add("pinned")
    return grown <= set(indexed.cleared_triggers) and all(
        getattr(indexed, field) == getattr(parsed, field) for field in _FILE_FIELDS
    )
