"""memory forget"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, note_json
from memory.curate.retiring import forget, line_in_memory_index


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="a note's id or path")


def run(args: Args) -> None:
    """Stop recalling a note, in any store. Nothing is deleted."""
    library = open_library()
    entry = library.find(args.id)
    forget(library, entry)
    entry = library.find(entry.key)
    lines = [f"Forgot {entry.id}. The file stays, and `memory restore` brings it back."]
    listed_at = line_in_memory_index(entry)
    if listed_at:
        lines.append(f"Claude Code itself still loads what is said of it in {listed_at}. Delete that line to stop it.")
    emit(args.json, {**note_json(entry), "still_listed_at": listed_at or None}, lines)
