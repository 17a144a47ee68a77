"""What is wrong with a repository's notes. It calls no model, and neither reads nor writes any state."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from memory.curate.checkout import Checkout
from memory.errors import UserError
from memory.index.freshness import today
from memory.index.indexing import MAX_FILES
from memory.notes.formats.table import read_notes
from memory.notes.listing import Listing
from memory.notes.note import Note
from memory.notes.reasons import SPLIT
from memory.notes.stores import Store
from memory.notes.visibility import Standing, referenced_id, resolve_visibility, standing_of
from memory.project import Project, is_inside
from memory.system.reading import read_text
from memory.text.secrets import redact
from memory.text.strings import visible


@dataclass(frozen=True)
class Fault:
    path: str
    # "unreadable", "conflict", "secret", "supersedes" or "files".
    kind: str
    problem: str


@dataclass
class Checked:
    files: int = 0
    faults: list[Fault] = field(default_factory=list)
    # About the repository's settings. They fail no check.
    remarks: list[str] = field(default_factory=list)


def check(paths: Sequence[str]) -> Checked:
    """Each path is a repository, a folder of notes, or a file. A repository's file in none of its stores is no note."""
    by_root: dict[str, list[str]] = {}
    for path in paths:
        if not os.path.lexists(path):
            raise UserError(f"{path} does not exist")
        folder, name = (path, "") if os.path.isdir(path) else os.path.split(path)
        place = os.path.normpath(os.path.join(os.path.realpath(folder), name))
        by_root.setdefault(Project(folder).root, []).append(place)
    checked = Checked()
    for root, places in by_root.items():
        _check_project(Checkout(Project(root)), places, checked)
    checked.faults = sorted(dict.fromkeys(checked.faults), key=lambda fault: fault.path)
    return checked


def _check_project(checkout: Checkout, places: list[str], checked: Checked) -> None:
    named, root = set(places), checkout.project.root
    folders = [place for place in named - {root} if os.path.isdir(place)]

    def is_asked_for(path: str) -> bool:
        is_named = path in named or any(is_inside(path, folder) for folder in folders)
        return is_named or (root in named and (os.path.isdir(path) or not checkout.is_ignored(path)))

    checked.remarks += checkout.problems
    notes: dict[Standing, Note] = {}
    # A file that cannot be read is still there to be superseded.
    unread: list[Standing] = []
    for path, (store, problem) in _contents(_stores_for(checkout, places)).items():
        try:
            found = [] if problem else read_notes(path, store)
        except (UserError, OSError) as error:
            found, problem = [], str(error)
        notes.update({Standing(path, note.anchor, store, standing_of(note, {})): note for note in found})
        if problem:
            unread.append(Standing(path, "", store, {}))
        if is_asked_for(path):
            checked.files += 1
            checked.faults += _faults_of_file(path, problem)
    ids = {standing.id.lower() for standing in [*notes, *unread]}
    resolve_visibility(list(notes), today(), lambda path: path)
    # A retired note may well name what is gone.
    live = [note for standing, note in notes.items() if standing.hidden in (None, SPLIT)]
    for note in [note for note in live if is_asked_for(note.path)]:
        checked.faults += _broken_references(note, ids, checkout)


def _stores_for(checkout: Checkout, places: list[str]) -> list[Store]:
    """The repository's stores, and any folder that is named and has nothing to do with them."""
    project, stores = checkout.project, [store for store in checkout.stores if os.path.exists(store.path)]
    for place in places:
        is_folder = os.path.isdir(place)
        is_known = any(is_inside(place, store.path) or is_inside(store.path, place) for store in stores)
        if not is_known and (not project.is_repository or (is_folder and place != project.root)):
            stores.append(Store("other", place if is_folder else os.path.dirname(place), project, from_repository=True))
    return stores


def _contents(stores: list[Store]) -> dict[str, tuple[Store, str]]:
    """Each file that may hold notes, with its store; and each folder that cannot be listed, with why."""
    contents: dict[str, tuple[Store, str]] = {}
    for store in stores:
        unlisted = [store.path]
        while unlisted:
            folder = unlisted.pop()
            listing = Listing(folder, store, MAX_FILES)
            unlisted += listing.folders
            if listing.problem:
                contents[folder] = store, listing.problem
            for path in listing.files:
                contents.setdefault(path, (store, ""))
    return contents


def _faults_of_file(path: str, problem: str) -> Iterator[Fault]:
    if problem:
        yield Fault(path, "conflict" if "merge conflict" in problem else "unreadable", redact(problem))
    try:
        text = "" if os.path.islink(path) else visible(read_text(path))
    except UserError:
        return
    redacted = redact(text)
    if redacted != text:
        pairs = enumerate(zip_longest(text.split("\n"), redacted.split("\n")), 1)
        line = next(number for number, (before, after) in pairs if before != after)
        yield Fault(path, "secret", f"line {line} seems to hold a secret")


def _broken_references(note: Note, ids: set[str], checkout: Checkout) -> Iterator[Fault]:
    for reference in note.supersedes:
        name = referenced_id(reference).rpartition("/")[2]
        if name not in ids and name.partition("#")[0] not in ids:
            yield Fault(note.path, "supersedes", f"it supersedes {redact(reference)}, which does not exist")
    for pattern in filter(checkout.lacks, note.files):
        yield Fault(note.path, "files", f"its `files` has {redact(pattern)}, which matches nothing")
