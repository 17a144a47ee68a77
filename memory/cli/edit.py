"""The commands that change notes: add, edit, forget, restore, share, feedback and enrich."""

from __future__ import annotations

import os
from argparse import ArgumentParser, BooleanOptionalAction
from typing import Any

from memory.cli.common import (
    Args,
    Commands,
    ModelRun,
    add_command,
    add_model_options,
    emit,
    file_text,
    note_json,
    open_library,
    open_stores,
    positive,
    table,
    tell,
    typed_text,
)
from memory.curate import edit, enrich, feedback
from memory.errors import UserError
from memory.files import parse_json, read_text
from memory.library import Library
from memory.llm.model import ModelError
from memory.notes.metadata import parse_expiry
from memory.notes.note import Note
from memory.notes.stores import WRITABLE_SCOPES
from memory.recall.feedback import MISSED, WRONG
from memory.text.strings import counted, visible

_ID_HELP = "a note's id or path"


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "add", _add)
    parser.add_argument("text", nargs="+", help="the note, or - for standard input; it may start with front matter")
    parser.add_argument("--scope", choices=WRITABLE_SCOPES, default="private", help="default: %(default)s")
    parser.add_argument("--name", help="a short title, which also names the file")
    parser.add_argument("--description", help="the fact in one line (default: the opening of the text)")
    parser.add_argument("--type", help="such as decision, fix or constraint")
    parser.add_argument("--expires", metavar="YYYY-MM-DD", help="the last day on which it is recalled")
    _add_repeatable(parser, "--tags", "--tag", metavar="A,B", help="words to find it by")
    _add_repeatable(parser, "--supersedes", metavar="ID,ID", help="notes that it replaces")
    _add_trigger_flags(parser)

    parser = add_command(commands, "edit", _edit)
    parser.add_argument("id", help=_ID_HELP)
    _add_trigger_flags(parser)
    clear_help = "empty this field first: %(choices)s"
    _add_repeatable(parser, "--clear", metavar="FIELD", help=clear_help, choices=edit.EDITABLE_FIELDS)

    for name, run in (("forget", _forget), ("restore", _restore), ("share", _share)):
        add_command(commands, name, run).add_argument("id", help=_ID_HELP)

    parser = add_command(commands, "feedback", _feedback)
    parser.add_argument("id", nargs="?", help=_ID_HELP)
    action = parser.add_mutually_exclusive_group()
    for name, meaning in (
        (WRONG, "the note should not have been injected"),
        (MISSED, "the note should have been injected"),
        ("undo", "take back the note's newest feedback, or that on --prompt"),
        ("list", "list the feedback, on one note or on all (the default)"),
    ):
        action.add_argument(f"--{name}", action="store_const", const=name, dest="action", help=meaning)
    parser.add_argument("--prompt", metavar="TEXT", help="default: the last prompt (- for standard input)")

    parser = add_command(commands, "enrich", _enrich)
    keyless = parser.add_mutually_exclusive_group()
    keyless.add_argument("--list", action="store_true", help="only list the notes that need cues or triggers")
    keyless.add_argument("--stdin", action="store_true", help='read JSON: {"cues": {ID: [...]}, "triggers": {ID: ...}}')
    parser.add_argument("--limit", type=positive, metavar="N", help="at most this many notes")
    add_model_options(parser)


def _add_trigger_flags(parser: ArgumentParser) -> None:
    before_help = "block once a command that starts like this, such as 'git push', or a tool with this name"
    _add_repeatable(parser, "--before", metavar="COMMAND", help=before_help)
    files_help = "inject it when Claude reads or edits these paths or globs, from the project's root"
    _add_repeatable(parser, "--files", "--file", metavar="A,B", help=files_help)
    avoid_help = "block once an edit or command with this text or /regex/; for an option, write --avoid=--no-verify"
    _add_repeatable(parser, "--avoid", metavar="TEXT", help=avoid_help)
    _add_repeatable(parser, "--errors", metavar="TEXT", help="inject it when a command prints this text or /regex/")
    parser.add_argument("--pinned", action=BooleanOptionalAction, help="inject it at the start of every session")
    _add_repeatable(parser, "--cue", "--cues", dest="cues", metavar="TEXT", help="a prompt to which it applies")


def _add_repeatable(parser: ArgumentParser, *flags: str, help: str, **options: Any) -> None:
    parser.add_argument(*flags, action="append", default=[], help=f"{help} (repeatable)", **options)


def _add(args: Args) -> None:
    """Save a note."""
    library, text = open_library(), visible(typed_text(args.text))
    fields = {name: getattr(args, name) for name in ("name", "description", "type", *edit.EDITABLE_FIELDS)}
    fields.update({name: ",".join(getattr(args, name)).split(",") for name in ("tags", "supersedes")})
    fields["expires"] = parse_expiry(args.expires or "")
    note, similar, warnings = edit.add_note(library, text, fields, args.scope)
    for warning in warnings:
        tell(warning)
    lines = [f"Saved {note.id}: {note.path}", edit.when_injected(note)]
    if not edit.describe_triggers(note):
        lines.append(f"To tie it to an action: `memory edit {note.id}` with --before, --files, --avoid or --errors.")
    emit(args.json, {**note_json(note), "similar": similar}, lines)


def _edit(args: Args) -> None:
    """Add triggers or cues to a note in any store, or clear them.

    A read-only store's file is left alone: the change is kept for you only. To replace a field, clear it and add to it.
    """
    library = open_library()
    additions = {name: getattr(args, name) for name in edit.EDITABLE_FIELDS}
    note = edit.edit_note(library, library.find_one(args.id), additions, args.clear)
    for warning in edit.warnings_about(note):
        tell(warning)
    annotation = library.annotation(note)
    if library.may_edit(note) and (annotation.get("triggers") or any(annotation.get("removed_triggers", {}).values())):
        tell("some of your changes to its triggers are not in its file, so they apply only to you")
    place = f": {note.path}" if library.may_edit(note) else ", for you only. Its file is unchanged."
    emit(args.json, note_json(note), [f"Edited {note.id}{place}", edit.when_injected(note)])


def _forget(args: Args) -> None:
    """Stop recalling a note, in any store. Nothing is deleted."""
    library = open_library()
    note = library.find(args.id)
    edit.forget(library, note)
    note = library.find(note.key)
    lines = [f"Forgot {note.id}. The file stays, and `memory restore` brings it back."]
    listed_at = edit.line_in_memory_index(note)
    if listed_at:
        lines.append(f"Claude Code itself still loads what is said of it in {listed_at}. Delete that line to stop it.")
    emit(args.json, {**note_json(note), "still_listed_at": listed_at or None}, lines)


def _restore(args: Args) -> None:
    """Recall a hidden note again, whatever hid it."""
    library = open_library()
    before = library.find(args.id)
    if before.hidden:
        edit.restore(library, before)
    note = library.find(before.key)
    line = f"Restored {note.id}, which was {before.hidden}." if before.hidden else f"{note.id} is not hidden."
    emit(args.json, note_json(note), [line])


def _share(args: Args) -> None:
    """Copy a note of your own into .memory/, for the team.

    Commit it, so that they can review it in a pull request.
    """
    library = open_library()
    original = library.find(args.id)
    note = edit.share(library, original)
    for warning in edit.warnings_about(note, read_text(original.path)):
        tell(warning)
    emit(args.json, note_json(note), [f"Shared as {note.path}. Read it over, then commit it."])


def _feedback(args: Args) -> None:
    """Say that a note was wrong for a prompt, or missed.

    It changes recall for prompts like that one.
    """
    library = open_library()
    if args.action in (None, "list"):
        return _list_feedback(args, library)
    if not args.id:
        raise UserError(f"--{args.action} needs a note's id")
    note, prompt = library.find_one(args.id), typed_text([args.prompt or ""])
    if args.prompt is None and args.action != "undo":
        prompt = feedback.last_prompt(library, note, args.action, through_claude="CLAUDECODE" in os.environ)
    given, line = feedback.record(library, note, args.action, prompt)
    return emit(args.json, _feedback_json(note, given), [line])


def _list_feedback(args: Args, library: Library) -> None:
    if args.prompt is not None:
        raise UserError("--prompt goes with --wrong, --missed or --undo")
    key = library.find(args.id).key if args.id else ""
    found = [(note, given) for note, given in feedback.all_feedback(library) if key in ("", note.key)]
    rows = [(note.id, given.verdict, given.date, given.prompt) for note, given in found]
    none_yet = "No feedback has been given. To give some: memory feedback ID --wrong, or --missed"
    lines = table(("id", "verdict", "date", "prompt"), rows) if rows else [none_yet]
    emit(args.json, [_feedback_json(note, given) for note, given in found], lines)


def _feedback_json(note: Note, given: feedback.Feedback) -> dict[str, str]:
    return {"id": note.id, "path": note.path, **given._asdict()}


def _enrich(args: Args) -> int:
    """Have a model write cues and triggers for your notes.

    It takes the notes that lack them or have changed. Stop it at any time; it resumes.
    """
    library = open_stores()
    if args.stdin:
        return _report_enrichment(args, library, enrich.save_enrichment(library, *_enrichment_on_stdin()))
    waiting = enrich.needing_enrichment(library)
    notes = waiting[: args.limit]
    if args.list:
        data = [{"id": note.id, "path": note.path, "text": enrich.text_for_model(library, note)} for note in notes]
        opening = f"{len(waiting):,} of the notes need cues or triggers." + (f" {enrich.GUIDANCE}" if waiting else "")
        emit(args.json, data, [opening, *("\nid: {id}\n{text}".format(**item) for item in data)])
        return 0
    outcomes: dict[str, enrich.Outcome] = {}
    with ModelRun(args) as run:
        if notes:
            model = run.connect(args.model)
            run.plan(len(enrich.batches(notes)), f"for {counted(len(notes), 'note')}", resumable=True)
            try:
                for batch in enrich.batches(notes):
                    outcomes |= enrich.enrich_batch(library, batch, model)
            except (ModelError, KeyboardInterrupt) as error:
                outcomes[notes[len(outcomes)].id] = enrich.Outcome(f"stopped here: {str(error) or 'interrupted'}")
    return _report_enrichment(args, library, outcomes, usage=run.meter.usage())


def _enrichment_on_stdin() -> tuple[dict[str, object], dict[str, object]]:
    """The cues and the triggers. Cues alone may be given as {"id": [...]} or as [["id", [...]]]."""
    given = parse_json(file_text("-"))
    if isinstance(given, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in given):
        given = {str(name): cues for name, cues in given}
    if not isinstance(given, dict):
        raise UserError('give JSON like {"cues": {"id": ["cue", ...]}, "triggers": {"id": {"before": ["git push"]}}}')
    if given.keys() <= {"cues", "triggers"} and all(isinstance(part, dict) for part in given.values()):
        return given.get("cues", {}), given.get("triggers", {})
    return given, {}


def _report_enrichment(args: Args, library: Library, outcomes: dict[str, enrich.Outcome], **more: object) -> int:
    failed = {name: outcome.failure for name, outcome in outcomes.items() if outcome.failure}
    for cause in dict.fromkeys(failed.values()):
        first, *others = (name for name in failed if failed[name] == cause)
        tell(f"{first} and {counted(len(others), 'other note')}: {cause}" if others else f"{first}: {cause}")
    data = {
        "enriched": [name for name in outcomes if name not in failed],
        "failed": failed,
        "remaining": len(enrich.needing_enrichment(library)),
        "blocks": {name: outcome.blocks for name, outcome in outcomes.items() if outcome.blocks},
    }
    emit(args.json, {**data, **more}, enrich.summary(library, outcomes))
    return int(bool(failed))
