"""memory add"""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction

from memory.cli.arguments import Args, open_library, typed_text
from memory.cli.output import emit, note_json, tell, tell_of_redaction
from memory.curate.adding import save_note
from memory.curate.occasions import dropped_occasions, fill_in_occasions
from memory.curate.resemblance import near_duplicates
from memory.errors import UserError
from memory.notes.dates import parse_expiry
from memory.notes.formats.markdown import parse_markdown, split_patterns
from memory.notes.front_matter import FrontMatter
from memory.notes.note import Note
from memory.notes.stores import WRITABLE_SCOPES
from memory.text.strings import visible


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", nargs="+", help="the note, or - for standard input; it may start with front matter")
    parser.add_argument("--scope", choices=WRITABLE_SCOPES, default="private", help="default: %(default)s")
    parser.add_argument("--name", help="a short title, which also names the file")
    parser.add_argument("--description", help="the fact in one line (default: the opening of the text)")
    parser.add_argument("--type", help="such as decision, fix or constraint")
    parser.add_argument("--expires", metavar="YYYY-MM-DD", help="the last day on which it is recalled")
    parser.add_argument("--pinned", action=BooleanOptionalAction, help="give it at the start of every conversation")
    for flags, metavar, meaning in (
        (("--tags", "--tag"), "A,B", "words to find it by"),
        (("--cue", "--cues"), "TEXT", "something that you might type when it applies"),
        (("--files", "--file"), "A,B", "paths or globs, from the project's root, on which it is given"),
        (("--before",), "COMMAND", "the start of a command that it is given before, such as 'git push'"),
        (("--supersedes",), "ID,ID", "notes that it replaces"),
    ):
        parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=f"{meaning} (repeatable)")


def run(args: Args) -> None:
    """Save a note, and warn if another is much like it."""
    library, text = open_library(), visible(typed_text(args.text))
    draft = _draft(args, text)
    occasions = fill_in_occasions(draft, library.project.root, _decided(args, text))
    older = [library.find(name) for name in draft.supersedes]
    entry = save_note(library, draft, args.scope, older, text)
    similar = [other.id for other, _ in near_duplicates(library, entry)]
    tell_of_redaction(draft.body, entry)
    for occasion in occasions + dropped_occasions(draft, older):
        tell(occasion)
    if similar:
        tell(f"near-duplicate of {', '.join(similar)}; if this note replaces one, run `memory forget` on that")
    if entry.hidden:
        tell(f"the note is hidden, as {entry.hidden}")
    replaced = f", superseding {', '.join(draft.supersedes)}" if draft.supersedes else ""
    emit(args.json, {**note_json(entry), "similar": similar}, [f"Saved {entry.id}{replaced}: {entry.path}"])


def _decided(args: Args, text: str) -> list[str]:
    return ["pinned"] if args.pinned is not None or FrontMatter(text).text("pinned", "alwaysapply") else []


def _draft(args: Args, text: str) -> Note:
    try:
        draft = parse_markdown("", text)
        draft.expires = parse_expiry(args.expires) if args.expires else draft.expires
    except UserError as error:
        raise UserError(f"the note was not saved: {error}") from None
    for field in ("name", "description", "type"):
        setattr(draft, field, visible(getattr(args, field) or getattr(draft, field)))
    for field in ("tags", "supersedes"):
        items = (item.strip() for value in getattr(args, field) for item in visible(value).split(","))
        getattr(draft, field).extend(filter(None, items))
    draft.files += split_patterns(list(map(visible, args.files)))
    draft.cues += map(visible, args.cue)
    draft.before += filter(None, (visible(command).strip() for command in args.before))
    draft.pinned = draft.pinned if args.pinned is None else args.pinned
    draft.body = draft.body or (draft.description if text else "")
    return draft
