"""Creating notes, and changing their front matter without touching the rest."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Union

from memory.errors import UserError
from memory.files import MAX_FILE_BYTES, exclusively, write_atomically
from memory.notes.front_matter import FrontMatter
from memory.notes.note import Note
from memory.notes.stores import Store
from memory.state import checksum, make_private_folder
from memory.text.strings import visible

Fields = Mapping[str, Union[str, bool, Sequence[str], None]]

WRITTEN_FIELDS = (
    "name description type date status expires supersedes tags files before avoid errors pinned cues cues_for"
    " model_cues"
).split()
_MAX_STEM_CHARS = 48
# Claude Code's index, and the names of Windows' devices.
_RESERVED_STEMS = ("memory", "con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10)))
_PLAIN_VALUE = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)\w[\w ./()+-]*(?<! )")


def compose(note: Note) -> str:
    lines = [line for name in WRITTEN_FIELDS for line in _field_lines(name, getattr(note, name))]
    return "\n".join(["---", *lines, "---", "", note.body, ""])


def create_note(store: Store, title: str, text: str, taken: Collection[str]) -> str:
    """Write a new file, named after `title` but like none of the lower-case stems in `taken`; return its path."""
    if len(text.encode("utf-8", "replace")) > MAX_FILE_BYTES:
        raise UserError(f"the note is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    words = re.sub(r"[^\w-]+", " ", title.lower().replace("'", "")).strip(" -")
    if len(words) > _MAX_STEM_CHARS:
        words = words[:_MAX_STEM_CHARS].rsplit(" ", 1)[0]
    stem = "-".join(words.split()) or "note"
    if store.scope == "project":
        # Two people who save different notes under one title must not meet in a merge conflict.
        stem += "-" + checksum(text)[:6]
    else:
        make_private_folder(store.path)
    with exclusively("notes"):
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        paths = (os.path.join(store.path, name + ".md") for name in names if name not in (*_RESERVED_STEMS, *taken))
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
    if not _parsed(lines).span:
        lines = ["---" + _line_end("".join(lines[:1]))] * 2 + lines
    for name, value in fields.items():
        lines = _with_field(lines, name, value)
    start, end = _parsed(lines).span or (0, -1)
    return "".join([mark, *lines[: start - 1], *lines[end + 1 :]] if start == end else [mark, *lines])


def _with_field(lines: list[str], name: str, value: str | bool | Sequence[str] | None) -> list[str]:
    """Replaces every occurrence of the field, also one under `metadata`."""
    front_matter = _parsed(lines)
    start, end = front_matter.span or (1, 1)
    top_level = [field for field in front_matter.fields if not field.is_nested]
    # A new key must line up with the old ones, or it would read as part of the value above.
    margin = _indent(lines[top_level[0].start]) if top_level else ""
    if front_matter.is_toml:
        end = min((field.start for field in front_matter.fields if field.is_nested), default=end)
    position = next((field.start for field in top_level if field.key == name), end)
    removed = set()
    for field in front_matter.fields:
        if field.key == name:
            # Comments, and stray lines at the margin, are not ours to remove.
            of_value = r"" if front_matter.is_toml else rf"{_indent(lines[field.start])}(?:[-\]\"']|[ \t]+[^\s#])"
            removed |= {field.start, *(at for at in range(field.start, field.end) if re.match(of_value, lines[at]))}
    new = _toml_lines(name, value) if front_matter.is_toml else _field_lines(name, value)
    kept = ["" if at in removed else line for at, line in enumerate(lines)]
    kept[position:position] = [margin + line + _line_end(lines[start - 1]) for line in new]
    return list(filter(None, kept))


def _parsed(lines: list[str]) -> FrontMatter:
    return FrontMatter("\n".join(visible(line.rstrip("\r\n")).replace("\n", " ") for line in lines))


def _indent(line: str) -> str:
    return line[: -len(line.lstrip())]


def _line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :] or "\n"


def _field_lines(name: str, value: str | bool | Sequence[str] | None) -> list[str]:
    if not value:
        return []
    if isinstance(value, bool):
        return [f"{name}: true"]
    if isinstance(value, str):
        return [f"{name}: {_scalar(value)}"]
    return [f"{name}:", *(f"  - {_scalar(item)}" for item in value)]


def _toml_lines(name: str, value: str | bool | Sequence[str] | None) -> list[str]:
    return [f"{name} = {_json(value if isinstance(value, (str, bool)) else list(value))}"] if value else []


def _scalar(value: str) -> str:
    """Valid YAML too, for the other tools that read these files."""
    return value if _PLAIN_VALUE.fullmatch(value) else _json(value)


def _json(value: object) -> str:
    """Without the short escapes for controls, which a trigger takes literally."""
    escapes = {"\\n": "\\u000a", "\\t": "\\u0009"}
    return re.sub(r"\\.", lambda found: escapes.get(found[0], found[0]), json.dumps(value, ensure_ascii=False))
