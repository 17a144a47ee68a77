"""memory show"""

from __future__ import annotations

from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, note_json


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", help="a note's id or path")


def run(args: Args) -> None:
    """Print one note, hidden or not."""
    library = open_library()
    entry = library.find(args.id)
    note = entry
    note.cues += library.annotation(entry).get("cues", [])
    facts = {**note_json(entry), "missing_files": note.missing_files(entry.store)}
    # A short note is often its own description.
    repeated = "description" if note.summary == note.body.strip() else ""
    lines = [f"{key}: {_as_written(value)}" for key, value in facts.items() if value and key != repeated]
    emit(args.json, {**facts, "body": note.body}, [*lines, "", note.body])


def _as_written(value: object) -> str:
    return "; ".join(value) if isinstance(value, list) else "true" if value is True else str(value)
