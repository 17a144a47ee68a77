"""memory review"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator

from memory.cli.arguments import Args, open_library, person
from memory.cli.output import emit, indented, note_json
from memory.curate.review import Waiting, awaiting_review, decide
from memory.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("decision", nargs="?", choices=("approve", "reject"), help="default: list what waits")
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--by", metavar="NAME", help="who decided (default: your account's name)")


def run(args: Args) -> None:
    """List the notes that wait for you, or approve or reject some."""
    library = open_library()
    if not args.decision:
        waiting = awaiting_review(library)
        closing = "Decide with `memory review approve ID` or `memory review reject ID`."
        lines = [*(line for note in waiting for line in _waiting_lines(note)), closing]
        emit(args.json, waiting, lines if waiting else ["Nothing awaits review."])
        return
    if not args.ids:
        raise UserError(f"name the notes to {args.decision}")
    entries = {entry.key: entry for entry in map(library.find, args.ids)}
    for entry in entries.values():
        decide(library, entry, approve=args.decision == "approve", by=person(args))
    decided = list(map(library.find, entries))
    lines = [f"{entry.id} is {entry.hidden or 'live'}." for entry in decided]
    emit(args.json, [note_json(entry) for entry in decided], lines)


def _waiting_lines(note: Waiting) -> Iterator[str]:
    yield f"{note.id} ({note.kind})\n{indented(note.text)}\n  Why it waits: {note.reason}"
    if note.supersedes and note.kind == "pending":
        yield f"  It would supersede: {', '.join(note.supersedes)}"
    if note.occasions and note.kind == "pending":
        yield f"  It would be given: {', '.join(note.occasions)}"
    yield f"  Evidence:\n{indented(note.evidence, '    | ')}\n" if note.evidence else ""
