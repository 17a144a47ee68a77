"""memory check"""

from __future__ import annotations

import os
from argparse import ArgumentParser

from memory.cli.arguments import Args
from memory.cli.output import emit, tell
from memory.curate.faults import check
from memory.errors import UserError
from memory.project import PROJECT_STORE, Project
from memory.text.strings import counted


def add_arguments(parser: ArgumentParser) -> None:
    meaning = "a repository, a folder of notes, or files (default: this repository)"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=meaning)


def run(args: Args) -> int:
    """Name each faulty note in a repository.

    It exits 1 if there is one, for CI and pre-commit.
    """
    project = Project(os.getcwd())
    if not (args.paths or project.is_repository or os.path.isdir(os.path.join(project.root, PROJECT_STORE))):
        raise UserError("this folder is in no repository; name the notes to check")
    checked = check(args.paths or [project.root])
    for remark in checked.remarks:
        tell(remark)
    if not (checked.files or args.paths):
        tell("this repository holds no notes. To check a store that `memory stores` lists, give its path")
    here = os.path.join(project.folder, "")
    lines = [f"{fault.path.removeprefix(here)}: {fault.problem}" for fault in checked.faults]
    lines.append(f"Checked {counted(checked.files, 'file')}, and found {counted(len(checked.faults), 'fault')}.")
    emit(args.json, {"checked": checked.files, "faults": checked.faults}, lines)
    return int(bool(checked.faults))
