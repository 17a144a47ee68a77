"""memory list"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_stores
from memory.cli.output import emit, note_json, table
from memory.notes.stores import SCOPES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="include hidden notes, with the reason")
    parser.add_argument("--scope", choices=SCOPES, help="only the notes of this scope")


def run(args: Args) -> None:
    """List the notes of every store."""
    entries = [entry for entry in open_stores().entries() if args.scope in (None, entry.store.scope)]
    notes = [entry for entry in entries if args.all or not entry.hidden]
    rows = [
        (
            entry.id,
            entry.store.scope,
            entry.date,
            (f"[{entry.hidden}] " if entry.hidden else "") + entry.summary,
        )
        for entry in notes
    ]
    lines = table(("id", "scope", "date", "description"), rows) if rows else ['No notes. Save one: memory add "..."']
    if len(entries) > len(notes):
        lines.append(f"({len(entries) - len(notes):,} hidden; --all shows them)")
    emit(args.json, [note_json(entry) for entry in notes], lines)
