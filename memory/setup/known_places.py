"""Where other tools and habits keep notes. Only file names are looked at, until the user adds a place."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memory.index.indexing import MAX_FILES, MAX_FOLDERS_IN_A_STORE
from memory.library import Library
from memory.notes.listing import Listing
from memory.notes.stores import Store, listed_store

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
