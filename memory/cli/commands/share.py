"""memory share"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, note_json, tell_of_redaction
from memory.curate.adding import share
from memory.system.reading import read_text


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="a note's id or path")


def run(args: Args) -> None:
    """Copy a note of your own into .memory/, for the team.

    Commit it, so that they can review it in a pull request.
    """
    library = open_library()
    original = library.find(args.id)
    entry = share(library, original)
    tell_of_redaction(read_text(original.path), entry)
    emit(args.json, note_json(entry), [f"Shared as {entry.path}. Read it over, then commit it."])
