"""Whether the pinned notes fit."""

from __future__ import annotations

from collections.abc import Iterator

from memory.doctor import OK, WARN, Check
from memory.library import Library
from memory.recall.triggers.pinned import pinned_notes
from memory.text.strings import one_line


def examine(library: Library) -> Iterator[Check]:
    fitting, others = pinned_notes(library) if library.config["retrieval.moments.pinned"] else ([], [])
    if others:
        names, room = one_line(", ".join(entry.id for entry in others), 1000), library.config["retrieval.max_chars"]
        fix = "shorten or unpin some, or raise retrieval.max_chars"
        yield Check("pinned", WARN, f"these do not fit in {room:,} characters, and come as hints at most: {names}", fix)
    elif fitting:
        yield Check("pinned", OK, f"given at every start: {', '.join(entry.id for entry in fitting)}")
