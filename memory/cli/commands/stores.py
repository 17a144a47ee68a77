"""memory stores"""

from __future__ import annotations

from argparse import ArgumentParser
from collections import Counter
from typing import Any

from memory.cli.arguments import Args, open_library, open_stores
from memory.cli.output import emit, table
from memory.curate.stores import add_store, as_typed, remove_store, unused_places
from memory.errors import UserError
from memory.library import Library
from memory.notes.stores import Store
from memory.text.strings import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "add", "remove"), default="list")
    parser.add_argument("path", nargs="?", help="a folder, a file, or a glob in quotes")


def run(args: Args) -> None:
    """Show where notes are read from, or add or remove a place.

    A change holds for you alone, in this repository.
    """
    if (args.action == "list") != (args.path is None):
        raise UserError("use `memory stores`, `memory stores add PATH` or `memory stores remove PATH`")
    if args.action == "add":
        place = add_store(open_library(), args.path).place
        row = next(row for row in _in_use(open_stores()) if row["path"] == place)
        emit(args.json, row, [f"Reading {place}, with {counted(row['notes'], 'live note')}."])
    elif args.action == "remove":
        place = remove_store(open_library(), args.path).place
        emit(args.json, {"path": place, "used": False}, [f"No longer reading {place}. Its files stay."])
    else:
        _list(open_stores(), args.json)


def _list(library: Library, as_json: bool) -> None:
    used = _in_use(library)
    unused = [{**_row(store, files, used=False), "kind": kind} for store, kind, files in unused_places(library)]
    cells = [(row["scope"], row["files"], row["notes"], row["path"]) for row in used]
    lines = table(("scope", "files", "notes", "path"), cells)
    if unused:
        lines += ["", "Found here, and not read:"]
    for row in unused:
        name = as_typed(row["path"], library.project)
        lines.append(f"  memory stores add {name}  # {row['kind']}, {counted(row['files'], 'file')}")
    emit(as_json, used + unused, lines)


def _in_use(library: Library) -> list[dict[str, Any]]:
    files = dict(library.index.rows("SELECT store, count(*) FROM sources GROUP BY store"))
    notes = Counter(entry.store for entry in library.live())
    return [
        {**_row(store, files.get(number, 0), used=True), "notes": notes[store]}
        for number, store in enumerate(library.stores)
    ]


def _row(store: Store, files: int, *, used: bool) -> dict[str, Any]:
    return {"path": store.place, "used": used, "scope": store.scope, "files": files, "notes": None}
