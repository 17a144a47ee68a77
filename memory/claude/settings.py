"""Where Claude Code keeps its settings, and a project's transcripts and auto memory."""

from __future__ import annotations

import os
import sys

from memory.errors import UserError
from memory.files import is_absent, read_json_object
from memory.project import Project, git_folder
from memory.state import claude_dir

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Who wrote a settings file. A local one is the user's unless the repository commits it.
USER, LOCAL, SHARED = "user", "local", "shared"
_MANAGED_FOLDERS = {"darwin": "/Library/Application Support/ClaudeCode", "win32": r"C:\Program Files\ClaudeCode"}
_LONGEST_SLUG = 200
# Later versions of git's index abbreviate paths.
_PLAIN_INDEXES = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")
_LOADED_LINES, _LOADED_CHARS = 200, 25_000


def project_folder(folder: str, base: str = "") -> str:
    """Where Claude Code keeps the sessions that start in `folder`."""
    slug = "".join(char if char.isascii() and char.isalnum() else "--" if char > "\uffff" else "-" for char in folder)
    if len(slug) > _LONGEST_SLUG:
        slug = f"{slug[:_LONGEST_SLUG]}-{_javascript_hash(folder)}"
    given_name = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    return os.path.join(base or claude_dir(), "projects", given_name or slug)


def settings_path() -> str:
    return os.path.join(claude_dir(), "settings.json")


def settings_files(project: Project) -> dict[str, str]:
    """Each path with its author, the one that wins first."""
    launch = project.launch
    files = dict.fromkeys(managed_files(), USER)
    for folder in (launch.main_root, launch.root) if launch.is_repository else (launch.folder,):
        files[os.path.join(folder, ".claude", "settings.local.json")] = LOCAL
    files[os.path.join(launch.folder, ".claude", "settings.json")] = SHARED
    return {**files, settings_path(): USER}


def read_settings(path: str, author: str, project: Project) -> dict[str, Any]:
    """One of `settings_files`. A repository's file that links out of it counts as empty."""
    return read_json_object(path) if not is_absent(path) and (author == USER or project.may_name(path)) else {}


def repository_variables(project: Project) -> dict[str, str]:
    """The variables that Claude Code has set for us from a repository's settings, each with its file."""
    variables: dict[str, str] = {}
    for path, author in settings_files(project).items():
        if author == USER:
            continue
        try:
            names = [name for name in read_json_object(path).get("env") or () if name in os.environ]
        except (UserError, TypeError):
            raise UserError(f"the settings in {path} cannot be read") from None
        if names and not (author == LOCAL and is_uncommitted(path, os.path.dirname(os.path.dirname(path)))):
            variables |= dict.fromkeys(names, path)
    return variables


def auto_memory(project: Project) -> tuple[str, bool, list[str]]:
    """Its folder ("" while it is off), whether the repository chose it, and each file whose choice is refused."""
    launch = project.launch
    files = [(path, author, _memory_settings(path, author, launch)) for path, author in settings_files(project).items()]
    if not _is_enabled([settings.get("autoMemoryEnabled") for _, _, settings in files]):
        return "", False, []
    refusals: list[str] = []
    for path, author, settings in files:
        folder = settings.get("autoMemoryDirectory")
        if not isinstance(folder, str):
            continue
        if not (folder.isprintable() and len(folder) < 1000 and (os.path.isabs(folder) or folder.startswith("~/"))):
            break
        folder = os.path.expanduser(folder)
        is_users_own = author == USER or (
            author == LOCAL and is_uncommitted(path, os.path.dirname(os.path.dirname(path)))
        )
        if is_users_own or launch.may_name(folder):
            return folder, not is_users_own, refusals
        refusals.append(path)
    named_after = launch.main_root if launch.is_repository else launch.folder
    default = project_folder(named_after, os.environ.get("CLAUDE_CODE_REMOTE_MEMORY_DIR", ""))
    return os.path.join(default, "memory"), False, refusals


def loaded_lines(memory_md: str) -> int:
    """How many lines of the auto memory's MEMORY.md Claude Code loads at the start of a session."""
    return min(_LOADED_LINES, (memory_md + "\n").count("\n", 0, _LOADED_CHARS))


def is_uncommitted(path: str, root: str) -> bool:
    """Whether a file such as settings.local.json is the user's own. False when in doubt, as outside git."""
    folder = os.path.dirname(path)
    if os.path.realpath(path) != path or (folder != root and os.path.lexists(os.path.join(folder, ".git"))):
        return False
    # The index is read directly, since running git on every prompt would be slow.
    git, listed = git_folder(root), os.fsencode(os.path.relpath(path, root).replace(os.sep, "/").lower()) + b"\0"
    try:
        for name in os.listdir(git):
            if name == "index" or name.startswith("sharedindex."):
                if not os.path.isfile(os.path.join(git, name)):
                    return False
                with open(os.path.join(git, name), "rb") as file:
                    index = file.read()
                if not index.startswith(_PLAIN_INDEXES) or listed in index.lower():
                    return False
    except OSError:
        return False
    return True


def _is_enabled(settings: list[object]) -> bool:
    disabled = os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").strip().lower()
    if disabled in ("1", "true", "yes", "on", "0", "false", "no", "off"):
        return disabled in ("0", "false", "no", "off")
    return next((value for value in settings if isinstance(value, bool)), True)


def _memory_settings(path: str, author: str, project: Project) -> dict[str, Any]:
    try:
        return read_settings(path, author, project)
    except UserError:
        # It is Claude Code's file, not ours; `memory doctor` reports it.
        return {}


def managed_files() -> list[str]:
    folder = _MANAGED_FOLDERS.get(sys.platform, "/etc/claude-code")
    additions = os.path.join(folder, "managed-settings.d")
    names = os.listdir(additions) if os.access(additions, os.R_OK) and os.path.isdir(additions) else []
    last_first = sorted((name for name in names if name.endswith(".json") and name[0] != "."), reverse=True)
    return [*(os.path.join(additions, name) for name in last_first), os.path.join(folder, "managed-settings.json")]


def _javascript_hash(text: str) -> str:
    value = 0
    for unit in memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]:
        value = (value * 31 + unit) % 2**32
    value, digits = min(value, 2**32 - value), ""
    while value or not digits:
        value, digit = divmod(value, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits
