from __future__ import annotations

from typing import Any

from memory.curate.edit import save_note
from memory.curate.occasions import dropped_occasions, fill_in_occasions
from memory.curate.resemblance import near_duplicates
from memory.files import read_text
from memory.library import Library
from memory.mcp.quoting import as_text
from memory.notes.note import Note
from memory.text.secrets import REDACTED


def run(library: Library, text: str, scope: str = "private", **fields: Any) -> str:
    """`text` is the body, even if it looks like front matter. The catalog's other arguments are fields of a note."""
    draft = Note("", text)
    for name, value in fields.items():
        setattr(draft, name, [item.strip() for item in value if item.strip()] if isinstance(value, list) else value)
    # These are Claude's words, and it opens many a narrow rule with "always". So only its own `pinned` pins.
    occasions = fill_in_occasions(draft, library.project.root, decided=[*fields, "pinned"])
    older = [library.find_one(name) for name in draft.supersedes]
    entry = save_note(library, draft, scope, older)
    replaced = f", superseding {', '.join(draft.supersedes)}" if draft.supersedes else ""
    lines = [f"Saved {entry.id}{replaced}: {entry.path}", *occasions, *dropped_occasions(draft, older)]
    if read_text(entry.path).count(REDACTED) > text.count(REDACTED):
        lines.append(f"Something that looked like a secret was replaced with {REDACTED}.")
    if entry.hidden:
        lines.append(f"It will not be recalled, as it is {entry.hidden}. If that is not meant, save it in other words.")
    similar = [other.id for other, _ in near_duplicates(library, entry)]
    if similar:
        lines.append(f"It is much like {', '.join(similar)}. If it replaces one, forget that.")
    return as_text("\n".join(lines))
