from __future__ import annotations

from memory.library import Library
from memory.mcp.quoting import CAUTION, quoted
from memory.recall.prompt_query import weighted_query
from memory.text.strings import one_line

_LINE_CHARS = 200


def run(library: Library, query: str, limit: int = 8) -> str:
    _, found = library.search(weighted_query(query), limit)
    lines = [
        quoted(entry, one_line(entry.summary or entry.name, _LINE_CHARS), scope=entry.store.scope) for entry, _ in found
    ]
    return "\n".join([CAUTION, *lines]) if lines else "No note matches."
