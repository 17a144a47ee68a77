"""Printing. Results go to stdout; everything about the run goes to stderr."""

from __future__ import annotations

import dataclasses
import json
import shutil
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from memory.notes.note import Note
from memory.system.reading import read_text
from memory.text.secrets import REDACTED
from memory.text.strings import one_line, visible


def emit(as_json: bool, data: object, lines: Iterable[str]) -> None:
    if as_json:
        print(json.dumps(data, indent=2, default=as_dict, allow_nan=False))
    else:
        for line in lines:
            print(visible(line))


def tell(message: str) -> None:
    print(visible(f"memory: {message}"), file=sys.stderr)


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> list[str]:
    """On a terminal the last column is cut to fit."""
    cells = [[" ".join(_cell(value).split()) for value in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header) - 1)]
    room = shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths) if sys.stdout.isatty() else 300
    return ["  ".join([*map(str.ljust, row, widths), one_line(row[-1], max(30, room))]).rstrip() for row in cells]


def indented(text: str, margin: str = "    ") -> str:
    return "\n".join(margin + line for line in text.split("\n"))


def as_dict(value: Any) -> dict[str, Any]:
    return dataclasses.asdict(value)


def note_json(entry: Note) -> dict[str, object]:
    hidden = str(entry.hidden) if entry.hidden else None
    place = {"id": entry.id, "path": entry.path, "scope": entry.store.scope, "hidden": hidden}
    fields = ("name", "type", "date", "tags", "cues", "files", "before", "pinned", "expires", "supersedes")
    return {**place, "description": entry.summary, **{name: getattr(entry, name) for name in fields}}


def tell_of_redaction(given: str, saved: Note) -> None:
    if read_text(saved.path).count(REDACTED) > given.count(REDACTED):
        tell(f"something that looked like a secret was replaced with {REDACTED}")


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
