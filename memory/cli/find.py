"""The commands that find notes: search, list, show, stores and reindex."""

from __future__ import annotations

import shlex
import time
from collections import Counter
from typing import Any

from memory.claude.prompts import MAX_TURN_CHARS
from memory.cli.common import (
    Args,
    Commands,
    add_command,
    emit,
    note_json,
    open_library,
    open_stores,
    positive,
    table,
    tell,
    typed_text,
)
from memory.curate.stores import add_store, as_typed, remove_store, unused_places
from memory.errors import UserError
from memory.library import Library
from memory.notes.stores import SCOPES, Store
from memory.recall.search import query_for_words
from memory.text.strings import counted, head_and_tail


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "search", _search)
    parser.add_argument("query", nargs="+", help="plain words, or - for standard input")
    parser.add_argument("--limit", type=positive, default=10, metavar="N", help="default: %(default)s")

    parser = add_command(commands, "list", _list)
    parser.add_argument("--all", action="store_true", help="include hidden notes, with the reason")
    parser.add_argument("--scope", choices=SCOPES, help="only the notes of this scope")

    parser = add_command(commands, "show", _show)
    parser.add_argument("id", help="a note's id or path")

    parser = add_command(commands, "stores", _stores)
    parser.add_argument("action", nargs="?", choices=("list", "add", "remove"), default="list")
    parser.add_argument("path", nargs="?", help="a folder, a file, or a glob in quotes")

    add_command(commands, "reindex", _reindex)


def _search(args: Args) -> None:
    """Find the notes that match some words.

    Weak matches are listed too. `memory why WORDS` shows which of them would be injected.
    """
    query = query_for_words(head_and_tail(typed_text(args.query), MAX_TURN_CHARS))
    _, found = open_stores().search(query, args.limit)
    data = [{**note_json(note), "score": round(match.score, 3)} for note, match in found]
    rows = [(match.score, note.id, note.store.scope, note.summary) for note, match in found]
    emit(args.json, data, table(("score", "id", "scope", "description"), rows) if rows else ["No note matches."])


def _list(args: Args) -> None:
    """List the notes of every store."""
    notes = [note for note in open_stores().notes() if args.scope in (None, note.store.scope)]
    shown = [note for note in notes if args.all or not note.hidden]
    rows = [
        (note.id, note.store.scope, note.date or None, (f"[{note.hidden}] " if note.hidden else "") + note.summary)
        for note in shown
    ]
    empty = "No live notes." if notes else 'No notes. Save one: memory add "..."'
    lines = table(("id", "scope", "date", "description"), rows) if rows else [empty]
    if len(notes) > len(shown):
        lines.append(f"({len(notes) - len(shown):,} hidden; --all shows them)")
    emit(args.json, [note_json(note) for note in shown], lines)


def _show(args: Args) -> None:
    """Print one note with its triggers, even if it is hidden."""
    note = open_library().find(args.id)
    fields = {**note_json(note), "missing_files": note.missing_files(note.store)}
    # A short note is often its own description.
    repeated = "description" if note.summary == note.body.strip() else ""
    lines = [
        f"{key}: {_as_text(value)}" + ("  (written by a model)" if key in note.model_triggers else "")
        for key, value in fields.items()
        if value and key != repeated
    ]
    emit(args.json, {**fields, "model_triggers": note.model_triggers, "body": note.body}, [*lines, "", note.body])


def _as_text(value: object) -> str:
    if isinstance(value, (list, tuple)):
        return "; ".join(value)
    return "true" if value is True else str(value)


def _stores(args: Args) -> None:
    """Show where notes are read from, or add or remove a place.

    A change applies only to you, and only in this repository.
    """
    if (args.action == "list") != (args.path is None):
        raise UserError("use `memory stores`, `memory stores add PATH` or `memory stores remove PATH`")
    if args.action == "add":
        place = add_store(open_library(), args.path).place
        row = next(row for row in _stores_in_use(open_stores()) if row["path"] == place)
        emit(args.json, row, [f"Reading {place}, with {counted(row['notes'], 'live note')}."])
    elif args.action == "remove":
        place = remove_store(open_library(), args.path).place
        emit(args.json, {"path": place, "used": False}, [f"No longer reading {place}. Its files are unchanged."])
    else:
        _list_stores(open_stores(), args.json)


def _list_stores(library: Library, as_json: bool) -> None:
    used = _stores_in_use(library)
    unused = [{**_store_json(store, files, used=False), "kind": kind} for store, kind, files in unused_places(library)]
    columns = ("scope", "files", "notes", "path")
    lines = table(columns, [[row[column] for column in columns] for row in used])
    if unused:
        lines += ["", "These may hold notes too. To read one:"]
    for row in unused:
        name = shlex.quote(as_typed(row["path"], library.project))
        lines.append(f"  memory stores add {name}  # {row['kind']}, {counted(row['files'], 'file')}")
    emit(as_json, used + unused, lines)


def _stores_in_use(library: Library) -> list[dict[str, Any]]:
    files = Counter(library.files().values())
    notes = Counter(note.store for note in library.live())
    return [{**_store_json(store, files[store], used=True), "notes": notes[store]} for store in library.stores]


def _store_json(store: Store, files: int, *, used: bool) -> dict[str, Any]:
    return {"path": store.place, "used": used, "scope": store.scope, "files": files, "notes": None}


def _reindex(args: Args) -> None:
    """Rebuild the search index, which normally updates itself."""
    library, started = open_library(), time.monotonic()
    library.rebuild()
    skipped, seconds = library.problems(), round(time.monotonic() - started, 2)
    for path, problem in skipped:
        tell(f"{path} is skipped: {problem}")
    hidden = library.count_hidden()
    count = library.count() + hidden
    data = {"notes": count, "hidden": hidden, "skipped": len(skipped), "seconds": seconds, "path": library.index_path}
    emit(args.json, data, [f"Indexed {counted(count, 'note')} ({hidden:,} hidden) in {seconds} s."])
