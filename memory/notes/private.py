"""Keeping a repository's private notes, and the user's decisions about its notes, with that repository.

They are stored under the repository's path. A record in the private folder says which repository that was:

    path      where it was
    stamp     identifies its .git folder, also after a move
    commits   its root commit and one later commit; a clone has at least one of them
    remote    a checksum of its origin's address, which shallow clones share
    watched   files, with their signatures; while none changes, nothing is checked and git is not run
"""

from __future__ import annotations

import json
import os
import sqlite3

from memory.config import Problem
from memory.errors import UserError, warn
from memory.files import exclusively, find_program, read_json_object, write_atomically
from memory.notes.stores import CHOICES_FILE, Choices, private_folder_at
from memory.project import Project, git_folder, is_inside
from memory.state import checksum, claude_dir, leave_notice, make_private_folder, signature, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Record = dict[str, Any]

RECORD_FILE = "repository.json"
# An empty file, written when the folder's repository is found to have left this path.
_VACATED_FILE = "vacated"
GIT_SECONDS = 2.0
WAIT_SECONDS = 3.0
_FIELDS = {"path": str, "stamp": str, "commits": list, "remote": str, "watched": dict}


def follow_repository(project: Project) -> list[Problem]:
    """Set aside what belongs to an earlier repository at this path, and bring over what this one left elsewhere."""
    return [problem for owner in project.with_launch for problem in _follow(owner.main_root)]


def arrival_time(root: str) -> float:
    """When an earlier repository was found to have left this path, or 0 if none is known to have been here."""
    marker = os.path.join(private_folder_at(root), _VACATED_FILE)
    return os.path.getmtime(marker) if os.path.exists(marker) else 0


def _follow(root: str) -> list[Problem]:
    if _is_up_to_date(root) or not os.path.isdir(root):
        return []
    try:
        with exclusively("projects", WAIT_SECONDS):
            if _is_up_to_date(root):
                return []
            _set_aside_if_replaced(root)
            return _adopt_and_record(root)
    except (OSError, UserError, sqlite3.Error) as error:
        record = _read_record(private_folder_at(root))
        if record and not _is_at(record, root):
            raise UserError(
                f"{private_folder_at(root)} belongs to an earlier repository at this path, and could not be set aside"
                f" ({error}). To fix it, make {state_path()} writable"
            ) from None
        # Whatever is in the folder is this repository's, and the next event tries again.
        return []


def _is_up_to_date(root: str) -> bool:
    record, stamp = _read_record(private_folder_at(root)), _stamp(root)
    if not record:
        return not stamp
    return record["stamp"] == stamp and all(signature(path) == known for path, known in record["watched"].items())


def _set_aside_if_replaced(root: str) -> None:
    record = _read_record(private_folder_at(root))
    if not record or _is_at(record, root):
        return
    # Filed under a path that does not exist, it is found again like any other repository that has moved.
    nowhere = f"{root}.replaced-{checksum(record['stamp'])}"
    _write_record({**record, "path": nowhere})
    _move(root, nowhere)
    kept, own = (os.path.join(private_folder_at(path), "memories") for path in (nowhere, root))
    if os.path.isdir(kept):
        notice = (
            f"another repository was at {root} before, and its private notes stay with it."
            f" If this is the same project, move the files in {kept} to {own}"
        )
        # A command shows the first. A hook may not be on screen now, so the next prompt shows the second.
        warn(notice)
        leave_notice(root, notice)


def _adopt_and_record(root: str) -> list[Problem]:
    if not _stamp(root):
        return []
    own, problems = _describe(root), []
    folders = (state_path("projects", name) for name in sorted(os.listdir(state_path("projects"))))
    others = [record for record in map(_read_record, folders) if record and record["path"] != root]
    for other in _same_repository(others, root):
        if os.path.realpath(other["path"]) != root and _is_at(other, other["path"]):
            # Two clones. Each keeps its own notes, and watches for the other to go.
            own["watched"] |= _watch(_stamp_file(other["path"]))
            _write_record({**other, "watched": other["watched"] | _watch(_stamp_file(root))})
            continue
        try:
            _move(other["path"], root)
        except (OSError, UserError, sqlite3.Error) as error:
            cause = f"this repository's private notes in {private_folder_at(other['path'])} were not moved: {error}"
            problems.append(Problem(cause, "correct that, and they move at the next prompt"))
    # A signature that no file has makes the next event try again.
    _write_record({**own, "watched": {root: 0}} if problems else own)
    return problems


def _describe(root: str) -> Record:
    """The record for the repository at this path."""
    make_private_folder(private_folder_at(root))
    git, earlier = _git_folder(root), _read_record(private_folder_at(root))
    # Taken first, so that a change while git runs is noticed. Adding a remote changes the config.
    watched, whole_folder = _watch(os.path.join(git, "config")), _watch(git)
    stamp, remote = _stamp(root), _remote(root)
    commits = earlier["commits"] if earlier and (earlier["stamp"], earlier["remote"]) == (stamp, remote) else []
    # In a huge history the search for the root may time out.
    commits = commits or _rev_list(root, "--max-parents=0", "--first-parent", "HEAD") + _rev_list(root, "-1", "HEAD")
    # The first commit changes the .git folder itself.
    watched |= {} if commits else whole_folder
    return {"path": root, "stamp": stamp, "commits": commits, "remote": remote, "watched": watched}


def _is_at(record: Record, root: str) -> bool:
    """Whether this path has the record's repository, or a clone of it."""
    return record["stamp"] == _stamp(root) or bool(_same_repository([record], root))


def _same_repository(records: list[Record], root: str) -> list[Record]:
    stamp = _stamp(root)
    if not records or not stamp:
        return []
    known = "".join(f"{commit}\n" for record in records for commit in record["commits"])
    present = _rev_list(root, "--no-walk", "--stdin", feed=known) if known else []
    marks = {stamp, _remote(root), *present} - {""}
    return [record for record in records if marks & {record["stamp"], record["remote"], *record["commits"]}]


def _move(old_root: str, new_root: str) -> None:
    """Every step can be repeated, and the old record goes last, so an interrupted move is finished next time."""
    from memory.activity import move_project
    from memory.claude.backlog import move_backlog
    from memory.notes.annotations import Annotations

    def stays(key: str) -> bool:
        """For a note of a nested repository that is still there, or the user's own when the root is the home folder."""
        nested = Project(os.path.dirname(key)).root
        is_in_nested = nested != old_root and is_inside(nested, old_root) and bool(_stamp(nested))
        return is_in_nested or is_inside(key, os.path.realpath(claude_dir()))

    old, new = (os.path.realpath(private_folder_at(root)) for root in (old_root, new_root))
    annotations = Annotations(WAIT_SECONDS)
    _move_choices(os.path.join(old, CHOICES_FILE), os.path.join(new, CHOICES_FILE))
    annotations.move(old_root, new_root, stays)
    move_project(old_root, new_root)
    move_backlog(old_root, new_root)
    notes, target = os.path.join(old, "memories"), os.path.join(new, "memories")
    if os.path.lexists(notes):
        # If this clone has notes of its own, the others go into a sub-folder, where no name can clash.
        while os.path.lexists(target):
            target = os.path.join(target, os.path.basename(old).lstrip("."))
        annotations.move(notes, target, lambda _: False)
        move_project(notes, target)
        os.rename(notes, target)
    write_atomically(os.path.join(old, _VACATED_FILE), "", private=True)
    os.unlink(os.path.join(old, RECORD_FILE))


def _move_choices(old_path: str, new_path: str) -> None:
    if not os.path.lexists(old_path):
        return
    if not os.path.lexists(new_path):
        os.rename(old_path, new_path)
        return
    old, new = Choices(old_path), Choices(new_path)
    decided = {*new.added, *new.removed}
    new.added += [name for name in old.added if name not in decided]
    new.removed += [name for name in old.removed if name not in decided]
    write_atomically(new_path, new.as_text(), private=True)
    os.unlink(old_path)


def _read_record(folder: str) -> Record:
    """Empty if there is none that can be used. Such a folder belongs to whatever is at its path."""
    try:
        record = read_json_object(os.path.join(folder, RECORD_FILE))
    except UserError:
        return {}
    is_valid = all(isinstance(record.get(field), kind) for field, kind in _FIELDS.items())
    return record if is_valid and private_folder_at(record["path"]) == folder else {}


def _write_record(record: Record) -> None:
    folder = private_folder_at(record["path"])
    make_private_folder(folder)
    write_atomically(os.path.join(folder, RECORD_FILE), json.dumps(record, indent=2) + "\n", private=True)


def _watch(path: str) -> dict[str, int]:
    return {path: signature(path)}


def _git_folder(root: str) -> str:
    """The main root of a bare repository's worktrees is that repository."""
    folder = git_folder(root)
    return folder if os.path.lexists(folder) or not os.path.isdir(os.path.join(root, "objects")) else root


def _stamp_file(root: str) -> str:
    """Git writes `description` when it makes a repository, and never again. Without templates there is none."""
    folder = _git_folder(root)
    description = os.path.join(folder, "description")
    return description if os.path.exists(description) else os.path.join(folder, "config")


def _stamp(root: str) -> str:
    """Empty outside git. An inode alone would not do, since a new file often gets a deleted one's."""
    try:
        status = os.stat(_stamp_file(root))
    except OSError:
        return ""
    return f"{status.st_ino}-{status.st_mtime_ns}"


def _remote(root: str) -> str:
    """The same for the https and ssh forms. A checksum, since an address may contain a password."""
    address = _git(root, "config", "--local", "--get", "remote.origin.url").strip().rstrip("/").removesuffix(".git")
    return address and checksum(*address.rpartition("://")[2].rpartition("@")[2].replace(":", "/").split("/"))


def _rev_list(root: str, *arguments: str, feed: str = "") -> list[str]:
    # With --missing, a partial clone does not try to fetch a commit that it lacks.
    return _git(root, "rev-list", "--missing=allow-any", "--ignore-missing", *arguments, "--", feed=feed).split()


def _git(root: str, *arguments: str, feed: str = "") -> str:
    """What git prints, or "". Only for commands that start no hook, filter or pager, whatever the config says."""
    folder = _git_folder(root)
    heads = os.path.join(folder, "refs", "heads")
    has_branch = os.path.exists(os.path.join(folder, "packed-refs")) or not os.path.isdir(heads) or os.listdir(heads)
    program = find_program("git") if has_branch else ""
    if not program:
        return ""
    import subprocess

    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    # Unlike a setting, these cannot be overruled by the repository's config. No transport is named "none".
    environment |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_NO_REPLACE_OBJECTS": "1"}
    argv = [program, "--git-dir", folder, "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(argv, input=feed.encode(), env=environment, capture_output=True, timeout=GIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode("utf-8", "replace")
