"""Adding a store, or leaving one out, for this user and this project. Nothing is written in the repository."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memory.errors import UserError
from memory.files import exclusively, write_atomically
from memory.index.indexing import MAX_FILES, MAX_FOLDERS_IN_A_STORE
from memory.library import Library
from memory.notes.scan import Listing
from memory.notes.stores import Choices, Store, choices_path, listed_store
from memory.project import Project, is_inside
from memory.state import make_private_folder

KNOWN_PLACES = {
    "a log of lessons": (
        "tasks/lessons.md lessons.md LESSONS.md LEARNINGS.md learnings.md GOTCHAS.md .claude/lessons.md"
        " .claude/learnings.md docs/lessons.md docs/LESSONS.md docs/LEARNINGS.md docs/learnings.md"
        " docs/lessons-learned.md docs/gotchas.md .learnings docs/learnings docs/lessons .claude/learnings"
    ),
    "decision records": (
        "docs/adr docs/adrs doc/adr adr docs/decisions docs/architecture/decisions doc/architecture/decisions"
        " DECISIONS.md docs/decisions.md docs/DECISIONS.md"
    ),
    "solved problems": "docs/solutions",
    "a memory file": "MEMORY.md .claude/MEMORY.md",
    "a memory bank": "memory-bank cline_docs .kilocode/rules/memory-bank",
    "Serena's memories": ".serena/memories",
    "Cursor's rules": ".cursor/rules",
    "Kiro's steering": ".kiro/steering",
    "Copilot's instructions": ".github/instructions",
    "Windsurf's rules": ".windsurf/rules",
    "Cline's rules": ".clinerules",
    "Roo's rules": ".roo/rules",
}


def unused_places(library: Library) -> Iterator[tuple[Store, str, int]]:
    """Each with what it is, and how many of its files no store in use has."""
    project, seen = library.project, set()
    in_use = {path for (path,) in library.index.rows("SELECT path FROM files")}
    places = {store.place for store in library.stores}
    for kind, names in KNOWN_PLACES.items():
        for name in names.split():
            store = listed_store(name, project)
            if not os.path.exists(store.path) or not project.may_name(store.path) or store.place in places:
                continue
            # Where case does not count, two names are one file.
            identity = os.stat(store.path).st_ino or store.path
            store.exclusions = next((each.exclusions for each in library.stores if each.from_repository), [])
            count = len(_files_of(store) - in_use) if identity not in seen else 0
            seen.add(identity)
            if count:
                yield store, kind, count


def _files_of(store: Store) -> set[str]:
    files: set[str] = set()
    folders = [store.path]
    for _ in range(MAX_FOLDERS_IN_A_STORE):
        if folders:
            listing = Listing(folders.pop(), store, MAX_FILES)
            files |= listing.files
            folders += listing.folders
    return files


def add_store(library: Library, typed: str) -> Store:
    project = library.project
    name = _from_root(typed, project)
    store = listed_store(name, project)
    if not os.path.exists(store.path):
        raise UserError(f"{store.path} does not exist")
    if store.from_repository and not project.may_name(store.path):
        raise UserError(f"{typed} is in .git or .env, or links out of the repository; for a link, add its real path")
    if problem := Listing(store.path, store, MAX_FILES).problem if os.path.isfile(store.path) else "":
        raise UserError(f"{typed}: {problem}")
    _choose(project, name, is_wanted=True)
    return store


def remove_store(library: Library, typed: str) -> Store:
    project = library.project
    name = _from_root(typed, project)
    place = listed_store(name, project).place
    store = next((each for each in library.stores if each.place == place), None)
    if not store:
        raise UserError(f"{typed} is not a store in use; `memory stores` lists them")
    if store.scope != "other":
        raise UserError(f"the {store.scope} store is always read; retrieval.exclude leaves files out")
    _choose(project, name, is_wanted=False)
    return store


def as_typed(path: str, project: Project) -> str:
    """From the working folder, and with "/", since Git Bash would drop a backslash."""
    return os.path.relpath(path, project.folder).replace(os.sep, "/")


def _from_root(typed: str, project: Project) -> str:
    """A path inside the project is kept from its root, so that it holds in every worktree."""
    if not typed.strip() or not typed.isprintable():
        raise UserError("give a folder, a file or a glob")
    path = os.path.normpath(os.path.join(project.folder, os.path.expanduser(typed)))
    from_root = listed_store(typed, project)
    if not os.path.lexists(listed_store(path, project).path) and os.path.lexists(from_root.path):
        path = os.path.normpath(os.path.join(project.root, typed))
    return os.path.relpath(path, project.root).replace(os.sep, "/") if is_inside(path, project.root) else path


def _choose(project: Project, name: str, *, is_wanted: bool) -> None:
    path, place = choices_path(project), listed_store(name, project).place
    make_private_folder(os.path.dirname(path))
    with exclusively("stores"):
        try:
            choices = Choices(path)
        except UserError as error:
            raise UserError(f"{path}: {error}") from None
        for names in (choices.added, choices.removed):
            names[:] = [each for each in names if listed_store(each, project).place != place]
        (choices.added if is_wanted else choices.removed).append(name)
        write_atomically(path, choices.as_text(), private=True)
