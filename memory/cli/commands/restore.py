"""memory restore"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, note_json
from memory.curate.retiring import restore


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="a note's id or path")


def run(args: Args) -> None:
    """Recall a hidden note again, whatever hid it."""
    library = open_library()
    before = library.find(args.id)
    if before.hidden:
        restore(library, before)
    entry = library.find(before.key)
    line = f"Restored {entry.id}, which was {before.hidden}." if before.hidden else f"{entry.id} is not hidden."
    emit(args.json, note_json(entry), [line])
