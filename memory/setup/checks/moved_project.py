"""Private notes are kept under the project's path, so a move leaves them behind."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from glob import escape, glob

from memory.doctor import OK, WARN, Check
from memory.files import read_text
from memory.library import Library
from memory.notes.stores import ORIGIN_FILE, private_folder
from memory.state import checksum, state_path


def examine(library: Library) -> Iterator[Check]:
    root, own = library.project.main_root, private_folder(library.project)
    parent, name = os.path.split(root)
    for folder in sorted(glob(os.path.join(escape(state_path("projects")), "*-*"))):
        count, origin = len(_notes_in(folder)), _origin(folder, parent)
        is_namesake = os.path.basename(folder).rpartition("-")[0] == name[:100]
        if folder == own or not count or os.path.exists(origin) or not (origin or is_namesake):
            continue
        is_likely = bool(origin) and (is_namesake or os.path.dirname(origin) == parent)
        whose = f"{origin}, which is gone" if origin else "another project of this name"
        source, target = (shlex.quote(os.path.join(each, "memories")) for each in (folder, own))
        fix = f"if that was this project, move the files in {source} to {target}"
        if origin or not _notes_in(own):
            yield Check("moved", WARN if is_likely else OK, f"{folder} has private notes ({count}) of {whose}", fix)


def _notes_in(folder: str) -> list[str]:
    return glob(os.path.join(escape(folder), "memories", "**", "*.md"), recursive=True)


def _origin(folder: str, parent: str) -> str:
    """The project's path, or "". Without a record, the folder's name still shows a project that was beside this one."""
    record = os.path.join(folder, ORIGIN_FILE)
    if os.path.isfile(record):
        return read_text(record).removesuffix("\n")
    name, _, mark = os.path.basename(folder).rpartition("-")
    return os.path.join(parent, name) if checksum(os.path.join(parent, name)) == mark else ""
