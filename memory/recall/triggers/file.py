"""Claude has read or edited a file. Notes whose `files` cover it come whole; one that only names it, as a hint."""

from __future__ import annotations

import os
import time

from memory.index import asks, clues
from memory.notes.reasons import INJECTED
from memory.project import is_inside
from memory.recall.need import Candidate, Need

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Event
    from memory.config import Config
    from memory.library import Library
    from memory.notes.note import Note
    from memory.recall.context import Context
    from memory.recall.need import Outcomes, Pool

# In one context. A mention is a guess, and fires on up to half of a repository's files.
MAX_GUESSES = 3
MAX_NOTES_OF_A_REPOSITORY = 20
_MATCHING_SECONDS = 0.2
_GUESS, _REPOSITORY_NOTE = "guess:", "repository-file:"


def need(event: Event, library: Library, context: Context) -> Need:
    paths = {
        project.root: _relative(event.file, project.root, project.main_root) for project in library.project.with_launch
    }
    path = next(filter(None, paths.values()), "")
    if not path:
        return Need("file")
    entries = _covering(library, paths)
    if entries:
        return Need("file", path, asked=_within_limit(entries, context), rate=_whole)
    return Need("file")


def _covering(library: Library, paths: dict[str, str]) -> list[Note]:
    """A note's patterns start at the root of its own project."""
    asking = asks.asking(library.index, clues.FILES, " ".join(paths.values()))
    if not asking:
        return []
    from memory.text.globs import covers

    # Only from here, since the index may have taken longer than this to catch up.
    entries, deadline = [], time.process_time() + _MATCHING_SECONDS
    for entry in asking:
        own = [paths.get(entry.store.project.root, "")] if entry.store.scope != "global" else paths.values()
        patterns = entry.files[: clues.MAX_ASKS_OF_A_NOTE]
        if any(covers(patterns, path, deadline) for path in own if path):
            entries.append(entry)
    return entries


def _within_limit(entries: list[Note], context: Context) -> list[Candidate]:
    """What Claude has makes way, so that the notes that found no room come with the next file."""
    new = [entry for entry in entries if not context.has(entry)]
    room = max(0, MAX_NOTES_OF_A_REPOSITORY - context.count(_REPOSITORY_NOTE))
    shared = [Candidate(entry, mark=_REPOSITORY_NOTE + entry.version) for entry in new if entry.store.from_repository]
    return [Candidate(entry) for entry in new if not entry.store.from_repository] + shared[:room]


def _relative(file: str, *roots: str) -> str:
    """From the first root that holds it, with "/" between its parts; "" for a file elsewhere."""
    # A link counts by its own name. But on Windows only the real path has each letter in its true case.
    for resolve in (os.path.realpath, os.path.normpath) if os.name == "nt" else (os.path.normpath, os.path.realpath):
        path = resolve(file)
        for root in roots:
            if is_inside(path, root):
                return path[len(root) :].replace(os.sep, "/").lstrip("/")
    return ""


def _whole(pool: Pool, config: Config) -> Outcomes:
    return dict.fromkeys(pool.candidates, INJECTED)
