"""Creating notes, and changing their front matter without touching the rest."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection, Mapping
from itertools import count
from pathlib import Path
from typing import Union

from memory.errors import UserError
from memory.notes.front_matter import FrontMatter, field_spans
from memory.notes.note import Note
from memory.notes.stores import Store
from memory.system.atomic import exclusively, write_atomically
from memory.system.checksum import checksum
from memory.system.reading import MAX_FILE_BYTES, decode
from memory.system.state import make_private_folder

Fields = Mapping[str, Union[str, list[str], None]]

_LONGEST_STEM = 48
_NOT_NOTES = ("memory", "con", "prn", "aux", "nul")
_PLAIN_VALUE = re.compile(r"(?!(?i:null|true|false|yes|no|on|off)$)\w[\w ./()+-]*(?<! )")


def compose(note: Note) -> str:
    names = "name description type date status expires supersedes tags files cues cues_for".split()
    lines = [line for name in names for line in _field_lines(name, getattr(note, name))]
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
    with exclusively("notes"):
        names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        paths = (os.path.join(store.path, name + ".md") for name in names if name not in (*_NOT_NOTES, *taken))
        path = next(path for path in paths if not os.path.lexists(path))
        write_atomically(path, text, private=store.scope != "project")
    return path


def edit_fields(path: str, fields: Fields) -> None:
    """Set these fields; None removes one. The file keeps its line ends and its date, which is the note's."""
    with exclusively("notes"):
        raw = Path(path).read_bytes()
        text = with_fields(decode(raw), fields).replace("\n", "\r\n" if b"\r\n" in raw else "\n")
        write_atomically(path, "\ufeff" * raw.startswith(b"\xef\xbb\xbf") + text, keep_date=True)


def with_fields(text: str, fields: Fields) -> str:
    parsed = FrontMatter(text)
    start, end = parsed.span or (0, 0)
    block = parsed.lines[start:end]
    # New keys must line up with the old ones, or they would read as part of the value above.
    margin = next((block[at][: -len(block[at].lstrip())] for at, _ in field_spans(block).values()), "")
    for name, value in fields.items():
        first, last = field_spans(block).get(name, (len(block), len(block)))
        block[first:last] = [margin + line for line in _field_lines(name, value)]
    before, after = (parsed.lines[: start - 1], parsed.lines[end + 1 :]) if parsed.span else ([], parsed.lines)
    fences = (parsed.lines[start - 1], parsed.lines[end]) if parsed.span else ("---", "---")
    return "\n".join([*before, *([fences[0], *block, fences[1]] if block else []), *after])


def _field_lines(name: str, value: str | list[str] | None) -> list[str]:
    if not value:
        return []
    if isinstance(value, str):
        return [f"{name}: {_scalar(value)}"]
    return [f"{name}:", *(f"  - {_scalar(item)}" for item in value)]


def _scalar(value: str) -> str:
    """Valid YAML too, for the other tools that read these files."""
    return value if _PLAIN_VALUE.fullmatch(value) else json.dumps(value, ensure_ascii=False)
