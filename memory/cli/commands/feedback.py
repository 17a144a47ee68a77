"""memory feedback"""

from __future__ import annotations

import os
from argparse import ArgumentParser

from memory.cli.arguments import Args, open_library, typed_text
from memory.cli.output import emit, table
from memory.curate.feedback import EFFECTS, Feedback, all_feedback, give_feedback, undo_feedback
from memory.curate.last_prompt import last_prompt
from memory.errors import UserError
from memory.index.feedback_rows import MISSED, WRONG
from memory.library import Library
from memory.notes.note import Note

_NONE_YET = "No feedback has been given. To give some: memory feedback ID --wrong, or --missed"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", help="a note's id or path")
    action = parser.add_mutually_exclusive_group()
    for name, meaning in (
        (WRONG, "the note should not have been given"),
        (MISSED, "the note should have been given"),
        ("undo", "take back the note's newest feedback, or that on --prompt"),
        ("list", "list the feedback, on one note or on all (the default)"),
    ):
        action.add_argument(f"--{name}", action="store_const", const=name, dest="action", help=meaning)
    parser.add_argument("--prompt", metavar="TEXT", help="default: the last prompt (- for standard input)")


def run(args: Args) -> None:
    """Say that a note was wrong for a prompt, or missed.

    It changes recall for prompts like that one.
    """
    library = open_library()
    if args.action in (None, "list"):
        if args.prompt is not None:
            raise UserError("--prompt goes with --wrong, --missed or --undo")
        return _list(args, library)
    if not args.id:
        raise UserError(f"--{args.action} needs a note's id")
    entry, prompt = library.find_one(args.id), typed_text([args.prompt or ""])
    if args.action == "undo":
        said = undo_feedback(library, entry, prompt)
        line = f"Took back that {entry.id} was {said.verdict} for: {said.prompt}"
    else:
        if args.prompt is None:
            prompt = last_prompt(library, entry, args.action, through_claude="CLAUDECODE" in os.environ)
        said = give_feedback(library, entry, args.action, prompt)
        line = f"{entry.id} {EFFECTS[said.verdict]}: {said.prompt}\n`memory feedback {entry.id} --undo` takes it back."
    return emit(args.json, _as_json(entry, said), [line])


def _list(args: Args, library: Library) -> None:
    key = library.find(args.id).key if args.id else ""
    found = [(entry, said) for entry, said in all_feedback(library) if key in ("", entry.key)]
    rows = [(entry.id, said.verdict, said.date, said.prompt) for entry, said in found]
    lines = table(("id", "verdict", "date", "prompt"), rows) if rows else [_NONE_YET]
    emit(args.json, [_as_json(entry, said) for entry, said in found], lines)


def _as_json(entry: Note, said: Feedback) -> dict[str, str]:
    return {"id": entry.id, "path": entry.path, **said._asdict()}
