"""The hook that runs before every shell command, and so has to be nearly free.

The ordinary hook answers, and leaves a note of the words that could hold a command here, with the state of every file
that this depends on. While that stands, a command without any of those words costs neither JSON nor SQLite.
"""

from __future__ import annotations

import marshal
import os
import time

from memory.index import freshness
from memory.state import checksum, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.library import Library

# Bounds how long a change that is not watched, such as one to Claude Code's settings, can go unnoticed.
WATCH_SECONDS = 60


def is_idle(raw_event: bytes) -> bool:
    try:
        with open(_watch_path(), "rb") as file:
            written_at, folder, clues, signatures = marshal.loads(file.read())
    except (OSError, ValueError, EOFError, TypeError):
        return False
    if not 0 <= time.time() - written_at < WATCH_SECONDS or folder not in raw_event:
        return False
    may_match = any(clue in raw_event for clue in clues)
    return not may_match and all(freshness.signature(path) == known for path, known in signatures)


def handle(payload: dict[str, Any], registration: str) -> dict[str, object]:
    from memory.claude.events import Event
    from memory.recall import hook

    event = Event(payload)
    library = hook.library_for(event)
    output = hook.answer(event, library, registration)
    if library.index.was_used and not library.index.is_in_memory and not library.index.gaps():
        try:
            _write_watch(library, event.folder)
        except OSError:
            pass
    return output


def _write_watch(library: Library, folder: str) -> None:
    import json

    from memory.config import config_files
    from memory.index import asks, clues
    from memory.notes.stores import choices_path

    def as_in_event(text: str) -> bytes:
        return json.dumps(text, ensure_ascii=False).encode("utf-8", "replace")

    index = library.index
    words = asks.clues_of_kind(index, clues.BEFORE)
    # JSON may spell other characters in several ways, and an empty clue is in every event.
    raw_clues = [as_in_event(clue)[1:-1] if clue.isascii() else b"" for clue in words]
    others = [index.path, freshness.annotations_path(), *(path for path, _, _ in config_files(library.project))]
    others.append(choices_path(library.project))
    signatures = [
        *index.checked_in_a_hurry(),
        *((path, freshness.signature(path)) for path in others),
    ]
    # It is one small write, and a reader that meets half of it takes the long way.
    with open(_watch_path(), "wb") as file:
        file.write(marshal.dumps((time.time(), as_in_event(folder), raw_clues, signatures), 4))


def _watch_path() -> str:
    return state_path("cache", checksum(os.getcwd(), os.environ.get("CLAUDE_PROJECT_DIR", "")) + ".watch")
