"""A project's past sessions."""

from __future__ import annotations

import glob
import os
from itertools import islice

from memory.claude.settings import project_folder
from memory.claude.transcript import records_from
from memory.errors import UserError
from memory.project import Project, find_project


def choose_transcripts(project: Project, paths: list[str], last: int) -> list[str]:
    """The given files; else the project's `last` newest. Oldest first."""
    for path in paths:
        if not os.path.isfile(path):
            raise UserError(f"{path} is not a file")
        if os.path.getsize(path) and not any("type" in record for record, _, _ in islice(records_from(path), 100)):
            raise UserError(f"{path} is not the transcript of a conversation in Claude Code")
    found = paths or sorted(transcripts_of(project), key=os.path.getmtime)[-last:]
    if not found:
        raise UserError(f"this project has no transcripts in {project_folder(project.main_root)}; name a file")
    return found


def transcripts_of(project: Project) -> set[str]:
    """A sub-folder's name starts with the project's, but so may that of a project beside it."""
    own = {project_folder(folder) for folder in (project.root, project.main_root, project.folder)}
    paths = {path for folder in own for path in glob.glob(os.path.join(glob.escape(folder) + "*", "*.jsonl"))}
    return {path for path in paths if os.path.dirname(path) in own or _belongs_to(path, project)}


def _belongs_to(path: str, project: Project) -> bool:
    folder = next((record["cwd"] for record, _, _ in islice(records_from(path), 50) if "cwd" in record), None)
    return isinstance(folder, str) and find_project(folder).main_root == project.main_root
