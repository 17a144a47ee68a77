"""A project's past sessions: their transcripts, and the prompts that the user typed in them."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, NamedTuple

from memory.claude.prompts import users_words
from memory.claude.settings import project_folder
from memory.claude.transcript import MAX_LINE_BYTES, parse_record, records_from, turn_in
from memory.errors import UserError
from memory.files import is_number, read_text
from memory.project import Project, find_project, git_folder, is_inside, is_on_another_share
from memory.state import claude_dir

_PASTE = "[paste]"
# How history.jsonl and a transcript show what was pasted.
_PASTED = r"\[(?:Pasted text|Image) #\d+[^\]\n]{0,40}\]|<pasted_content id=.*?(?:</pasted_content[^>]{0,100}>|\Z)"


class PastPrompt(NamedTuple):
    # Seconds since 1970.
    at: float
    session: str
    text: str


def choose_transcripts(project: Project, paths: list[str], last: int) -> list[str]:
    """The given files, or else the project's `last` newest, oldest first."""
    for path in paths:
        if not os.path.isfile(path):
            raise UserError(f"{path} is not a file")
        if os.path.getsize(path) and not any("type" in record for record, _, _ in islice(records_from(path), 100)):
            raise UserError(f"{path} is not the transcript of a Claude Code session")
    found = paths or sorted(transcripts_of(project), key=os.path.getmtime)[-last:]
    if not found:
        raise UserError(f"this project has no transcripts in {project_folder(project.main_root)}; name a file")
    return found


def transcripts_of(project: Project) -> set[str]:
    """Those of the sessions that started in the project, its sub-folders or its worktrees."""
    own = {project_folder(folder) for folder in (project.folder, *_checkouts(project))}

    def belongs(path: str) -> bool:
        # The name of a transcript's folder does not settle it: shop/api and shop-api get the same name.
        started_in = next((record["cwd"] for record, _, _ in islice(records_from(path), 50) if "cwd" in record), None)
        if isinstance(started_in, str) and _is_in_project(started_in, project):
            return True
        folder = os.path.dirname(path)
        return folder in own and not (isinstance(started_in, str) and project_folder(started_in) == folder)

    paths = {path for folder in own for path in glob.glob(os.path.join(glob.escape(folder) + "*", "*.jsonl"))}
    return {path for path in paths if os.path.isfile(path) and belongs(path)}


def past_prompts(project: Project) -> list[PastPrompt]:
    """What the user typed in the project, newest first, and each text once for a session. Secrets are still in it.

    history.jsonl outlasts the transcripts, but has only what was typed in a terminal.
    """
    found = list(_prompts_in_history(project))
    seen_records: set[str] = set()
    for path in sorted(transcripts_of(project), key=lambda path: (os.path.getmtime(path), path)):
        found += _prompts_in_transcript(path, seen_records)
    firsts: dict[tuple[str, str], PastPrompt] = {}
    for prompt in found:
        if _has_words(prompt.text):
            firsts.setdefault((prompt.session, prompt.text), prompt)
    return sorted(firsts.values(), key=lambda prompt: prompt.at)[::-1]


def _prompts_in_history(project: Project) -> Iterator[PastPrompt]:
    is_in_project = cache(lambda folder: _is_in_project(folder, project))
    for record in _records(os.path.join(claude_dir(), "history.jsonl"), lambda line: True):
        text, folder, milliseconds = record.get("display"), record.get("project"), record.get("timestamp", 0)
        if isinstance(text, str) and isinstance(folder, str) and is_in_project(folder) and not text.startswith("!"):
            at = milliseconds / 1000 if is_number(milliseconds) and 0 < milliseconds < 1e13 else 0
            # Early releases of Claude Code recorded no session. A day stands in for one.
            session = str(record.get("sessionId") or at // 86400)
            yield PastPrompt(at, session, _without_pastes(users_words(text)))


def _prompts_in_transcript(path: str, seen_records: set[str]) -> Iterator[PastPrompt]:
    """Leaves out `seen_records` and adds to them, since a forked session starts with a copy of its parent's."""

    def may_be_prompt(line: bytes) -> bool:
        return b'"tool_result"' not in line and any(
            kind in line for kind in (b'"user"', b'"human"', b'"queued_command"')
        )

    session = os.path.basename(path).removesuffix(".jsonl")
    for record in _records(path, may_be_prompt):
        turn, uuid = turn_in(record), str(record.get("uuid") or "")
        if turn and turn.role == "user" and not (uuid and uuid in seen_records):
            seen_records.add(uuid)
            try:
                at = datetime.fromisoformat(str(record.get("timestamp")).replace("Z", "+00:00")).timestamp()
            except (ValueError, OverflowError, OSError):
                at = os.path.getmtime(path)
            yield PastPrompt(at, session, _without_pastes(turn.text))


def _records(path: str, is_wanted: Callable[[bytes], bool]) -> Iterator[dict[str, Any]]:
    """Parses only the wanted lines, since prompts are a tiny part of a transcript."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            yield from map(parse_record, filter(is_wanted, iter(lambda: file.readline(MAX_LINE_BYTES), b"")))


def _without_pastes(text: str) -> str:
    return re.sub(_PASTED, _PASTE, text, flags=re.DOTALL)


def _has_words(text: str) -> bool:
    """False for a paste alone, and for a slash command without arguments."""
    return bool(text.replace(_PASTE, "").strip()) and not re.fullmatch(r"/\S*", text)


def _checkouts(project: Project) -> set[str]:
    """The main checkout and its worktrees."""
    checkouts = {project.root, project.main_root}
    for path in glob.glob(os.path.join(glob.escape(git_folder(project.main_root)), "worktrees", "*", "gitdir")):
        try:
            folder = os.path.dirname(os.path.join(os.path.dirname(path), read_text(path, 10_000).strip()))
        except UserError:
            continue
        if _is_in_project(folder, project):
            checkouts.add(os.path.realpath(folder))
    return checkouts


def _is_in_project(folder: str, project: Project) -> bool:
    """A repository inside the project's folder is another project."""
    if not os.path.isabs(folder) or "\0" in folder or is_on_another_share(folder, project.root):
        return False
    other = find_project(folder)
    if other.main_root == project.main_root:
        return True
    # Outside git a sub-folder is part of the project, unless the project is the home folder and so holds everything.
    holds_home = is_inside(os.path.realpath(os.path.expanduser("~")), project.root)
    return not (project.is_repository or other.is_repository or holds_home) and is_inside(other.root, project.root)
