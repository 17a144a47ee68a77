from __future__ import annotations

from memory.curate.edit import forget, line_in_memory_index, restore
from memory.errors import UserError
from memory.library import Library
from memory.mcp.quoting import as_text
from memory.notes.reasons import PENDING


def run(library: Library, id: str, undo: bool = False) -> str:
    entry = library.find(id) if undo else library.find_one(id)
    if entry.hidden == PENDING:
        raise UserError(f"{entry.id} is not recalled: it waits for the user's own `memory review`")
    if undo:
        restore(library, entry)
        return as_text(f"Restored {entry.id}.")
    forget(library, entry)
    listed_at = line_in_memory_index(entry)
    rest = f" Claude Code itself still loads what is said of it in {listed_at}." if listed_at else ""
    return as_text(f"Forgot {entry.id}. Its file stays, and undo brings it back.{rest}")
