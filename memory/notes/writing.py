"""Creating notes, and changing their front matter without touching the rest."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Collection, Mapping
from itertools import count
from pathlib import Path
from typing import Union

from memory.errors import UserError
from memory.notes.front_matter import FrontMatter, field_spans
from memory.notes.note import Note
from memory.notes.stores import ORIGIN_FILE, Store
from memory.state import checksum, make_private_folder
from memory.system.atomic import exclusively, write_atomically
from memory.system.reading import MAX_FILE_BYTES
from memory.text.strings import visible

Fields = Mapping[str, Union[str, bool, list[str], None]]

WRITTEN_FIELDS = (
    "name description type date status expires supersedes tags files before avoid errors pinned cues cues_for"
    " model_cues"
).split()
_LONGEST_STEM = 48
# Claude Code's index, and the names of Windows' devices.
_NOT_NOTES = ("memory", "con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)))
_PLAIN_VALUE = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)\w[\w ./()+-]*(?<! )")


def compose(note: Note) -> str:
    lines = [line for name in WRITTEN_FIELDS for line in _field_lines(name, getattr(note, name))]
    return "\n".join(["---", *lines, "---", "", note.body, ""])


def create_note(store: Store, title: str, text: str, taken: Collection[str]) -> str:
    """Write a new file, named after `title` but like none of the lower-case stems in `taken`; return its path."""
    if len(text.encode("utf-8", "replace")) > MAX_FILE_BYTES:
        raise UserError(f"the note is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    words = re.sub(r"[^\w-]+", " ", title.lower().replace("'", "")).strip(" -")
    stem = (
        "-".join((words if len(words) <= _LONGEST_STEM else words[:_LONGEST_STEM].rsplit(" ", 1)[0]).split()) or "note"
    )
    if store.scope == "project":
        # Two people who save different notes under one title must not meet in a merge conflict.
        stem += "-" + checksum(text)[:6]
    else:
        make_private_folder(store.path)
    origin = os.path.join(os.path.dirname(store.named_as), ORIGIN_FILE)
    if store.scope == "private" and not os.path.exists(origin):
        write_atomically(origin, store.project.main_root + "\n", private=True)
    with exclusively("notes"):
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        paths = (os.path.join(store.path, name + ".md") for name in names if name not in (*_NOT_NOTES, *taken))
        path = next(path for path in paths if not os.path.lexists(path))
        write_atomically(path, text, private=store.scope != "project")
    return path


def edit_fields(path: str, fields: Fields, check: Callable[[], None]) -> None:
    """Set these fields; None removes one. `check` runs after the file is read, and may refuse by raising."""
    with exclusively("notes"):
        raw = Path(path).read_bytes()
        check()
        write_atomically(path, with_fields(raw.decode("utf-8"), fields), edit_of=raw)


def with_fields(text: str, fields: Fields) -> str:
    """Every other line stays as it is, with its own line end."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    lines = re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text.removeprefix(mark))
    span = FrontMatter("\n".join(map(_plain, lines))).span
    first_line = "".join(lines[span[0] - 1 :][:1] if span else lines[:1])
    line_end = first_line[len(first_line.rstrip("\r\n")) :] or "\n"
    if span is None:
        lines, span = ["---" + line_end, "---" + line_end, *lines], (1, 1)
    start, end = span
    block = lines[start:end]
    for name, value in fields.items():
        block = _with_field(block, name, [line + line_end for line in _field_lines(name, value)])
    front_matter = [lines[start - 1], *block, lines[end]] if block else []
    return "".join([mark, *lines[: start - 1], *front_matter, *lines[end + 1 :]])


def _with_field(block: list[str], name: str, new_lines: list[str]) -> list[str]:
    spans = field_spans(list(map(_plain, block)))
    # New keys must line up with the old ones, or they would read as part of the value above.
    margin = next((block[at][: -len(block[at].lstrip())] for at, _ in spans.values()), "")
    first, last = spans.get(name, (len(block), len(block)))
    # Comments, and stray lines at the margin, are not ours to remove.
    kept = [line for line in block[first + 1 : last] if not re.match(rf"{margin}(?:[-\]\"']|[ \t]+[^\s#])", line)]
    return [*block[:first], *(margin + line for line in new_lines), *kept, *block[last:]]


def _plain(line: str) -> str:
    return visible(line.rstrip("\r\n")).replace("\n", " ")


def _field_lines(name: str, value: str | bool | list[str] | None) -> list[str]:
    if not value:
        return []
    if isinstance(value, bool):
        return [f"{name}: true"]
    if isinstance(value, str):
        return [f"{name}: {_scalar(value)}"]
    return [f"{name}:", *(f"  - {_scalar(item)}" for item in value)]


def _scalar(value: str) -> str:
    """Valid YAML too, for the other tools that read these files."""
    return value if _PLAIN_VALUE.fullmatch(value) else json.dumps(value, ensure_ascii=False)
