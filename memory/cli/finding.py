"""search, list, show, reindex."""

from __future__ import annotations

import time

from memory.cli.arguments import Args, Commands, add_command, open_stores, open_workspace, positive, typed_text
from memory.cli.output import counted, emit, note_json, table, tell
from memory.client.transcript import MAX_TURN_CHARS
from memory.notes.annotations import Annotations
from memory.recall.prompt import weighted_query
from memory.search.catalog import find_entry, read_all
from memory.text.clipping import head_and_tail


def register(commands: Commands) -> None:
    parser = add_command(commands, "search", _search)
    parser.add_argument("query", nargs="+", help="plain words, or - for standard input")
    parser.add_argument("--limit", type=positive, default=10, metavar="N", help="default: %(default)s")
    parser = add_command(commands, "list", _list)
    parser.add_argument("--all", action="store_true", help="include hidden notes, with the reason")
    parser.add_argument("--scope", choices=("project", "private", "global", "auto", "other"))
    add_command(commands, "show", _show).add_argument("id", help="a note's id or path")
    add_command(commands, "reindex", _reindex)


def _search(args: Args) -> None:
    """Rank the live notes for a query, with no gate and no judge."""
    query = weighted_query(head_and_tail(typed_text(args.query), MAX_TURN_CHARS))
    scores = {entry: match.score for entry, match in open_stores().index.search(query, args.limit)[1]}
    notes = list(read_all(scores))
    data = [{**note_json(entry, note), "score": round(scores[entry], 3)} for entry, note in notes]
    rows = [(scores[entry], entry.id, entry.store.scope, note.summary) for entry, note in notes]
    emit(args.json, data, table(("score", "id", "scope", "description"), rows) if rows else ["No note matches."])


def _list(args: Args) -> None:
    """List the notes of every store."""
    entries = [entry for entry in open_stores().index.entries() if args.scope in (None, entry.store.scope)]
    notes = list(read_all(entry for entry in entries if args.all or not entry.hidden))
    rows = [
        (entry.id, entry.store.scope, note.date, f"[{entry.hidden}] " * bool(entry.hidden) + note.summary)
        for entry, note in notes
    ]
    lines = table(("id", "scope", "date", "description"), rows) if rows else ['No notes. Save one: memory add "..."']
    if len(entries) > len(notes):
        lines.append(f"({len(entries) - len(notes):,} hidden; --all shows them)")
    emit(args.json, [note_json(entry, note) for entry, note in notes], lines)


def _show(args: Args) -> None:
    """Print one note, hidden or not."""
    workspace = open_workspace()
    entry = find_entry(workspace.index, args.id)
    note = entry.read()
    note.cues += Annotations(workspace.project).of(entry.path).get("cues", [])
    facts = {**note_json(entry, note), "missing_files": note.missing_files(workspace.project.root)}
    lines = [
        f"{key}: {'; '.join(value) if isinstance(value, list) else value}" for key, value in facts.items() if value
    ]
    emit(args.json, {**facts, "body": note.body}, [*lines, "", note.body])


def _reindex(args: Args) -> None:
    """Build the index afresh. It follows the files by itself, so this is rarely needed."""
    index, started = open_workspace().index, time.monotonic()
    index.rebuild()
    entries, skipped, seconds = index.entries(), index.skipped(), round(time.monotonic() - started, 2)
    for path, problem in skipped:
        tell(f"{path} is skipped: {problem}")
    hidden = sum(bool(entry.hidden) for entry in entries)
    data = {"notes": len(entries), "hidden": hidden, "skipped": len(skipped), "seconds": seconds, "path": index.path}
    emit(args.json, data, [f"Indexed {counted(len(entries), 'note')} ({hidden:,} hidden) in {seconds} s."])
