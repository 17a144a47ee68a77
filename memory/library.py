"""The one door to a project's notes. Every search and every change goes through it, so the index is never behind."""

from __future__ import annotations

import json
import os

from memory.config import Config, config_files, load_config
from memory.errors import UserError
from memory.index import asks
from memory.index import freshness as checks
from memory.index.index import Index, note_from_row
from memory.index.ranking import EVERYWHERE
from memory.notes.note import Note, key_of, stem_of
from memory.notes.stores import Store, choices_path, find_stores
from memory.project import find_project, is_inside
from memory.text.strings import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from memory.index.bm25f import Match, Scorer
    from memory.index.query import Query
    from memory.notes.annotations import Annotation, Annotations
    from memory.notes.writing import Fields
    from memory.project import Project

# How fresh a library must be. A command checks every file and waits for the index. A prompt or a start checks up to
# 1,000 files, in rotation. A tool event checks only `watched_paths`.
COMMAND, PROMPT, QUICK = "command", "prompt", "quick"
INDEXING_SECONDS = 1.0


class Batch:
    """Within `with library.batch:` the index takes in no change, so that many changes cost one look at the stores."""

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
        self,
        folder: str,
        launch_folder: str = "",
        freshness: str = COMMAND,
        *,
        budget: float | None = None,
        is_hurried: bool = False,
        in_memory: bool = False,
    ) -> None:
        self.project = find_project(folder, launch_folder)
        self.config = load_config(self.project)
        self.stores, refusals = find_stores(self.project, self.config)
        self.config.problems += refusals
        if freshness != COMMAND:  # TRANSITION: budget and is_hurried go.
            budget, is_hurried = INDEXING_SECONDS, freshness == QUICK
        self.index = Index(self.project, self.stores, budget, in_memory, is_hurried)
        # Off while the feedback serves as a test set, which it would otherwise pass by itself.
        self.heeds_feedback = True
        self._opened_annotations: Annotations | None = None
        self.batch = Batch(self._changed)

    @classmethod
    def of_stores(cls, project: Project, stores: list[Store]) -> Library:
        """Exactly these stores, indexed in memory, with the default settings and none of the user's annotations."""
        library = cls.__new__(cls)
        library.project, library.config, library.stores = project, Config(), stores
        library.index = Index(project, stores, None, in_memory=True, annotated=False)
        library.heeds_feedback, library._opened_annotations, library.batch = True, None, Batch(library._changed)
        return library

    def count(self) -> int:
        """The number of live notes."""
        return int(self.index.rows("SELECT searchable FROM progress")[0][0])

    def notes(self) -> list[Note]:
        return self.entries()

    def with_trigger(self, field: str, text: str = "") -> list[Note]:
        return asks.asking(self.index, field, text.lower())

    def trigger_keywords(self) -> dict[str, list[str]]:
        keywords: dict[str, list[str]] = {}
        for field, keyword in self.index.rows("SELECT DISTINCT kind, clue FROM asks"):
            keywords.setdefault(field, []).append(keyword)
        return keywords

    def watched_paths(self) -> list[tuple[str, int]]:
        if self.index.is_in_memory or self.gaps():
            return []
        configs = (path for path, _, _ in config_files(self.project))
        others = [self.index.path, checks.annotations_path(), choices_path(self.project), *configs]
        return [*self.index.checked_in_a_hurry(), *((path, checks.signature(path)) for path in others)]

    def fill(self, limit: int, exclude: Collection[str] = ()) -> list[Note]:
        notes = [note for note in self.live() if note.version not in exclude]
        return sorted(notes, key=lambda note: note.type != "feedback")[:limit]

    def with_feedback(self) -> list[Note]:
        return self.index.entries("note IN (SELECT note FROM feedback)")

    def with_version(self, versions: Collection[str]) -> list[Note]:
        return self.index.entries(f"version IN ({','.join('?' * len(versions))})", *versions)

    def problems(self) -> list[tuple[str, str]]:
        from memory.index.lookup import skipped_paths

        return skipped_paths(self.index)

    def notices(self) -> dict[str, int]:
        return self.index.problems()

    def gaps(self) -> list[str]:
        return self.index.gaps()

    def files(self) -> dict[str, Store]:
        rows = self.index.rows("SELECT path, store FROM sources JOIN files ON files.id = file")
        return {path: self.stores[store] for path, store in rows}

    def rebuild(self) -> None:
        self.index.rebuild()

    @property
    def index_path(self) -> str:
        return self.index.path

    @property
    def was_used(self) -> bool:
        return self.index.was_used

    def use_only(self, folder: str) -> None:
        self.stores = [Store("other", folder, self.project)]
        self.index = Index(self.project, self.stores, None, in_memory=True)

    def search(
        self, query: Query, limit: int, not_counting: Collection[str] = (), circle: range = EVERYWHERE
    ) -> tuple[Scorer, list[tuple[Note, Match]]]:
        return self.index.search(query, limit, not_counting, circle)

    def circle_sizes(self) -> dict[int, int]:
        """How many live notes each circle has, by its first row. An empty one is left out."""
        return dict(self.index.rows("SELECT start, notes FROM circles"))

    def has_feedback(self, terms: Collection[str]) -> bool:
        """Whether the user has given any on a prompt with one of these terms."""
        any_feedback = "SELECT 1 FROM feedback"
        if not self.heeds_feedback or not self.index.rows(any_feedback + " LIMIT 1"):
            return False
        return bool(self.index.rows(f"{any_feedback} WHERE term IN ({','.join('?' * len(terms))}) LIMIT 1", *terms))

    def entries(self) -> list[Note]:
        """Every readable note, hidden or not. A log counts as its entries."""
        return [entry for entry in self.index.entries() if not entry.is_log]

    def copies_of(self, entry: Note) -> list[Note]:
        """The notes that are hidden only because this one, or an entry of this log, says the same."""
        ids = {each.id for each in self.in_file(entry.path)} if entry.is_log else {entry.id}
        hidden = self.index.rows("SELECT note, hidden FROM notes WHERE hidden LIKE ?", '["copy",%')
        rows = [str(row) for row, reason in hidden if json.loads(reason)[1] in ids]
        return self.index.entries(f"note IN ({','.join(rows)})") if rows else []

    def live(self) -> list[Note]:
        return self.index.entries("hidden = ''")

    def in_file(self, path: str) -> list[Note]:
        """The notes that a file holds, as it is now."""
        path = os.path.realpath(path)
        is_in_a_store = any(is_inside(path, store.path) for store in self.stores)
        return (
            self.index.entries("file IN (SELECT id FROM files WHERE path = ?)", well_formed(path))
            if is_in_a_store
            else []
        )

    def find(self, name: str) -> Note:
        """By id, key or path, else by a file name that only one note has."""
        from memory.index.lookup import find_entry

        return find_entry(self.index, name)

    def find_one(self, name: str) -> Note:
        """As `find`, but never a whole log: its path comes with each of its entries, so may be meant for just one."""
        entry = self.find(name)
        if entry.is_log:
            raise UserError(f"{entry.id} is a log; search for the entry that you mean, and give its id, {entry.id}#...")
        return entry

    def stored_key(self, entry: Note) -> str:
        """The same for a note in every worktree."""
        return key_of(self.project.in_main_checkout(entry.path), entry.anchor)

    def annotation(self, entry: Note) -> Annotation:
        return self._annotations.of(self.stored_key(entry), entry)

    def annotate(self, entry: Note, **fields: object) -> None:
        """Set these fields; None removes one."""
        self.annotate_all([(entry, fields)])

    def annotate_all(self, changes: list[tuple[Note, Annotation]]) -> None:
        """In one transaction."""
        if changes:
            self._annotations.update([(self.stored_key(entry), entry, fields) for entry, fields in changes])
            self._changed()

    def may_edit(self, entry: Note) -> bool:
        """Where we may not, a change is kept in the annotations."""
        return entry.store.writable and not entry.anchor and not entry.is_log

    def edit(self, entry: Note, fields: Fields) -> None:
        """Set these fields of its front matter; None removes one. What the user has written since `entry` wins."""
        from memory.notes.writing import edit_fields

        edit_fields(entry.path, fields, lambda: self.require_unchanged(entry))
        self._changed()

    def require_unchanged(self, entry: Note) -> None:
        from memory.notes.formats.table import read_notes
        from memory.system.atomic import ChangedMeanwhile

        # A note with no date of its own has its file's. An edit of another entry changes that, and its line.
        as_found: dict[str, object] = {"date": entry.date, "line": entry.line}
        as_found |= {"store": entry.store, "id": entry.id, "hidden": entry.hidden, "version": entry.version}
        notes = ({**vars(note), **as_found} for note in read_notes(entry.path, entry.store))
        if vars(entry) not in notes:
            raise ChangedMeanwhile

    def writable_store(self, scope: str) -> Store:
        for store in self.stores:
            if store.scope == scope and store.writable and store.project is self.project and not store.is_package:
                return store
        raise UserError(f"the {scope} store cannot be written, since it links to another place; see `memory doctor`")

    def create(self, store: Store, title: str, text: str) -> Note:
        """Within a batch the entry is not from the index, so its `hidden` and `version` are not known."""
        from memory.notes.formats.table import read_notes
        from memory.notes.writing import create_note

        taken = {name.rpartition("/")[2].lower() for (name,) in self.index.rows("SELECT id FROM notes")}
        path = os.path.realpath(create_note(store, title, text, taken))
        # A file of this name may have been annotated, and then deleted.
        self._annotations.clear(self.project.in_main_checkout(path))
        self._changed()
        if not self.batch.is_open:
            return self.find(path)
        return note_from_row(store, stem_of(path), path, "", "", "", json.dumps(vars(read_notes(path, store)[0])))

    def capture_cursors(self) -> dict[str, int]:
        """For each transcript that capture has seen, how many of its bytes are done."""
        return self._annotations.capture_cursors()

    def move_capture_cursor(self, transcript: str, position: int) -> None:
        self._annotations.move_capture_cursor(transcript, position)

    def unfinished_captures(self) -> dict[str, int]:
        """This project's transcripts whose capture stopped early, each with the bad replies to its next excerpt."""
        return self._annotations.unfinished_captures(self.project.main_root)

    def mark_capture(self, transcript: str, bad_replies: int | None) -> None:
        """None marks it as finished."""
        self._annotations.mark_capture(transcript, self.project.main_root, bad_replies)

    def _changed(self) -> None:
        if not self.batch.is_open:
            self.index.refresh()

    @property
    def annotations(self) -> Annotations:
        return self._annotations

    @property
    def _annotations(self) -> Annotations:
        from memory.notes.annotations import Annotations

        self._opened_annotations = self._opened_annotations or Annotations(wait=30)
        return self._opened_annotations
