from __future__ import annotations

from memory.errors import UserError
from memory.library import Library
from memory.mcp.quoting import CAUTION, bytes_as_characters, quoted

_PAGE_BYTES = 20_000


def run(library: Library, id: str, offset: int = 0) -> str:
    entry = library.find(id)
    note, text = entry, entry.text or entry.name
    if entry.hidden:
        raise UserError(f"{entry.id} is hidden ({entry.hidden}). The user can see it with `memory show`")
    if offset and offset >= len(text):
        raise UserError(f"{entry.id} has only {len(text):,} characters")
    end = offset + bytes_as_characters(text[offset:], _PAGE_BYTES)
    facts = {"path": entry.path, "scope": entry.store.scope, "date": note.date, "warning": note.warning}
    more = f"\nIt has {len(text):,} characters. Read on with offset {end}." if end < len(text) else ""
    return f"{CAUTION}\n{quoted(entry, text[offset:end], **facts)}{more}"
