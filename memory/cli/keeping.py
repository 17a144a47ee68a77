"""add, forget, restore, share, review: the commands that change notes with no model."""

from __future__ import annotations

from collections.abc import Iterator

from memory.cli.arguments import Args, Commands, add_command, open_workspace, person, typed_text
from memory.cli.output import emit, indented, note_json, tell
from memory.curate.adding import add_note, share
from memory.curate.retiring import forget, restore
from memory.curate.review import Waiting, awaiting_review, decide
from memory.errors import UserError
from memory.notes.note import Note, parse_expiry, parse_markdown
from memory.notes.stores import WRITABLE_SCOPES
from memory.search.catalog import find_entry, near_duplicates
from memory.search.index import Entry
from memory.system.reading import read_text
from memory.text.clipping import well_formed
from memory.text.secrets import REDACTED


def register(commands: Commands) -> None:
    parser = add_command(commands, "add", _add)
    parser.add_argument("text", nargs="+", help="the note, or - for standard input; it may start with front matter")
    parser.add_argument("--scope", choices=WRITABLE_SCOPES, default="private", help="default: %(default)s")
    parser.add_argument("--name", help="a short title, which also names the file")
    parser.add_argument("--description", help="the fact in one line (default: the opening of the text)")
    parser.add_argument("--type", help="such as decision, fix or constraint")
    parser.add_argument("--expires", metavar="YYYY-MM-DD", help="the last day on which it is recalled")
    for flags, metavar, meaning in (
        (("--tags", "--tag"), "A,B", "words to find it by"),
        (("--cue", "--cues"), "TEXT", "something that you might type when it applies"),
        (("--files", "--file"), "A,B", "paths that it is about, from the project's root"),
        (("--supersedes",), "ID,ID", "notes that it replaces"),
    ):
        parser.add_argument(*flags, action="append", default=[], metavar=metavar, help=f"{meaning} (repeatable)")
    for name, run in (("forget", _forget), ("restore", _restore), ("share", _share)):
        add_command(commands, name, run).add_argument("id", help="a note's id or path")
    parser = add_command(commands, "review", _review)
    parser.add_argument("decision", nargs="?", choices=("approve", "reject"), help="default: list what waits")
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--by", metavar="NAME", help="who decided (default: your account's name)")


def _add(args: Args) -> None:
    """Save a note, and warn if another is much like it."""
    index, draft = open_workspace().index, _draft(args)
    entry = add_note(index, draft, args.scope)
    note = entry.read()
    similar = [other.id for other, _ in near_duplicates(index, note)]
    _tell_of_redaction(draft.body, entry)
    if similar:
        tell(f"near-duplicate of {', '.join(similar)}; if this note replaces one, run `memory forget` on that")
    if entry.hidden:
        tell(f"the note is hidden, as {entry.hidden}")
    replaced = f", superseding {', '.join(draft.supersedes)}" if draft.supersedes else ""
    emit(args.json, {**note_json(entry, note), "similar": similar}, [f"Saved {entry.id}{replaced}: {entry.path}"])


def _tell_of_redaction(given: str, saved: Entry) -> None:
    if read_text(saved.path).count(REDACTED) > given.count(REDACTED):
        tell(f"something that looked like a secret was replaced with {REDACTED}")


def _draft(args: Args) -> Note:
    text = typed_text(args.text)
    try:
        draft = parse_markdown("", text)
        draft.expires = parse_expiry(args.expires) if args.expires else draft.expires
    except UserError as error:
        raise UserError(f"the note was not saved: {error}") from None
    for field in ("name", "description", "type"):
        setattr(draft, field, well_formed(getattr(args, field) or getattr(draft, field)))
    for field in ("tags", "files", "supersedes"):
        items = (item.strip() for value in getattr(args, field) for item in well_formed(value).split(","))
        getattr(draft, field).extend(filter(None, items))
    draft.cues += map(well_formed, args.cue)
    draft.body = draft.body or (draft.description if text else "")
    return draft


def _forget(args: Args) -> None:
    """Stop recalling a note, in any store. Nothing is deleted."""
    index = open_workspace().index
    entry = forget(index, find_entry(index, args.id))
    _report(args, entry, f"Forgot {entry.id}. The file stays, and `memory restore` brings it back.")


def _restore(args: Args) -> None:
    """Recall a hidden note again, whatever hid it."""
    index = open_workspace().index
    before = find_entry(index, args.id)
    entry = restore(index, before) if before.hidden else before
    _report(
        args, entry, f"Restored {entry.id}, which was {before.hidden}." if before.hidden else f"{entry.id} is live."
    )


def _share(args: Args) -> None:
    """Copy a note of your own into .memory/, for the team to review in a pull request."""
    index = open_workspace().index
    original = find_entry(index, args.id)
    entry = share(index, original)
    _tell_of_redaction(read_text(original.path), entry)
    _report(args, entry, f"Shared as {entry.path}. Read it over, then commit it.")


def _report(args: Args, entry: Entry, line: str) -> None:
    emit(args.json, note_json(entry, entry.read()), [line])


def _review(args: Args) -> None:
    """List the notes that wait for you, with their evidence; or approve or reject some."""
    index = open_workspace().index
    if not args.decision:
        waiting = awaiting_review(index)
        closing = "Decide with `memory review approve ID` or `memory review reject ID`."
        lines = [*(line for note in waiting for line in _waiting_lines(note)), closing]
        emit(args.json, waiting, lines if waiting else ["Nothing awaits review."])
        return
    if not args.ids:
        raise UserError(f"name the notes to {args.decision}")
    entries = [find_entry(index, name) for name in args.ids]
    decided = [decide(index, entry, approve=args.decision == "approve", by=person(args)) for entry in entries]
    lines = [f"{entry.id} is {entry.hidden or 'live'}." for entry in decided]
    emit(args.json, [note_json(entry, entry.read()) for entry in decided], lines)


def _waiting_lines(note: Waiting) -> Iterator[str]:
    yield f"{note.id} ({note.kind})\n{indented(note.text)}\n  Why it waits: {note.reason}"
    if note.supersedes and note.kind == "pending":
        yield f"  It would supersede: {', '.join(note.supersedes)}"
    yield f"  Evidence:\n{indented(note.evidence, '    | ')}\n" if note.evidence else ""
