"""memory forget"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, note_json
from memory.curate.retiring import forget


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="a note's id or path")


def run(args: Args) -> None:
    """Stop recalling a note, in any store. Nothing is deleted."""
    library = open_library()
    entry = library.find(args.id)
    forget(library, entry)
    entry = library.find(entry.key)
    emit(args.json, note_json(entry), [f"Forgot {entry.id}. The file stays, and `memory restore` brings it back."])
