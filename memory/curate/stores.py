"""Finding places that may hold notes, and adding or removing a store. Nothing is written in the repository."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memory.errors import UserError
from memory.files import exclusively, write_atomically
from memory.index.sync import MAX_FILES, MAX_FOLDERS_IN_A_STORE
from memory.library import Library
from memory.notes.scan import Listing
from memory.notes.stores import Choices, Store, choices_path, listed_store, with_exclusions
from memory.project import Project, is_inside
from memory.state import make_private_folder

# Where people and other tools keep notes, in lower case. No file is opened until the user adds its place.
KNOWN_PLACES = {
    "a log of lessons": (
        "lessons.md learnings.md gotchas.md .learnings tasks/lessons.md .claude/lessons.md .claude/learnings.md"
        " .claude/learnings docs/lessons.md docs/learnings.md docs/lessons-learned.md docs/gotchas.md docs/lessons"
        " docs/learnings"
    ),
    "decision records": (
        "adr decisions.md docs/adr docs/adrs doc/adr docs/decisions docs/decisions.md docs/architecture/decisions"
        " doc/architecture/decisions"
    ),
    "solved problems": "docs/solutions",
    "a memory file": "memory.md .claude/memory.md",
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
    """Each known place that exists here, with what it is and how many of its files are not read yet."""
    project, files_in_use = library.project, library.files().keys()
    seen = {store.place for store in library.stores}
    for kind, names in KNOWN_PLACES.items():
        for path in (path for name in names.split() for path in _spellings(name, project)):
            store = with_exclusions(listed_store(path, project), library.config)
            if store.place in seen:
                continue
            seen.add(store.place)
            if count := len(_files_of(store) - files_in_use):
                yield store, kind, count


def _spellings(name: str, project: Project) -> list[str]:
    """The existing paths, from the project's root, that equal `name` when case is ignored."""
    found = set()
    # A worktree lacks the files that git ignores, so the main checkout is searched too.
    for root in {project.root, project.main_root}:
        paths = [root]
        for part in name.split("/"):
            paths = [path for folder in paths for path in _children_named(folder, part) if project.may_name(path)]
        found |= {os.path.relpath(path, root).replace(os.sep, "/") for path in paths if os.path.exists(path)}
    return sorted(found)


def _children_named(folder: str, lower_name: str) -> list[str]:
    try:
        return [os.path.join(folder, name) for name in os.listdir(folder) if name.lower() == lower_name]
    except OSError:
        return []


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
    store = next((store for store in library.stores if store.place == place), None)
    if not store:
        raise UserError(f"{typed} is not a store in use; `memory stores` lists them")
    if store.scope != "other":
        raise UserError(f"the {store.scope} store is always read; retrieval.exclude leaves files out")
    _choose(project, name, is_wanted=False)
    return store


def as_typed(path: str, project: Project) -> str:
    """The path as the user would type it: relative to the working folder, and with "/", which Git Bash needs."""
    return os.path.relpath(path, project.folder).replace(os.sep, "/")


def _from_root(typed: str, project: Project) -> str:
    """A path inside the project is made relative to its root, so that it works in every worktree."""
    if not typed.strip() or not typed.isprintable():
        raise UserError("give a folder, a file or a glob")
    path = os.path.normpath(os.path.join(project.folder, os.path.expanduser(typed)))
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
            names[:] = [other for other in names if listed_store(other, project).place != place]
        (choices.added if is_wanted else choices.removed).append(name)
        write_atomically(path, choices.as_text(), private=True)
