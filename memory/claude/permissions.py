"""How Claude can open a file without a permission prompt. Where the client's rules are not known, the answer is ASKS.

It reads freely in the folder where it was started (not the whole repository), and in its auto memory. Any MCP tool
asks, even a read-only one. The user's own settings can allow more.
"""

from __future__ import annotations

import os

from memory.claude.folders import SHARED, read_settings, settings_files
from memory.errors import UserError
from memory.project import is_inside

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.project import Project

FREELY, BY_TOOL, ASKS = "", "tool", "asks"
# Our MCP server, as the plugin and as `memory install` register it.
PLUGIN_SERVER, INSTALLED_SERVER = "mcp__plugin_memory-recall_notes", "mcp__memory-recall"
_MODES_THAT_READ_ANYWHERE = ("auto", "bypassPermissions")


def way_to_open(real_path: str, scope: str, project: Project, mode: str) -> str:
    if scope == "auto" or mode in _MODES_THAT_READ_ANYWHERE or is_inside(real_path, _working_folder(project)):
        return FREELY
    folders, rules = _granted(project)
    if "Read" in rules or any(is_inside(real_path, os.path.realpath(folder)) for folder in folders):
        return FREELY
    for server in (PLUGIN_SERVER, INSTALLED_SERVER):
        if not {server, f"{server}__*", f"{server}__read"}.isdisjoint(rules):
            return BY_TOOL
    return ASKS


def _working_folder(project: Project) -> str:
    """A worktree that Claude enters takes the place of the launch folder."""
    launch = project.launch
    has_entered_worktree = project.main_root == launch.main_root and project.root != launch.root
    return project.root if has_entered_worktree else launch.folder


def _granted(project: Project) -> tuple[list[str], list[str]]:
    """The folders that the user has opened to Claude, and their allow rules."""
    folders, rules = [], []
    for path, author in settings_files(project).items():
        try:
            permissions = {} if author == SHARED else read_settings(path, author, project.launch).get("permissions")
        except UserError:
            continue
        folders += _texts(permissions, "additionalDirectories")
        rules += _texts(permissions, "allow")
    # Of the patterns only a whole folder counts: Read(~/folder/**), or Read(//folder/**) from the root.
    whole = (rule for rule in rules if rule.startswith(("Read(~/", "Read(//")) and rule.endswith("/**)"))
    folders += [rule.removeprefix("Read(").removeprefix("/").removesuffix("**)") for rule in whole]
    return [os.path.join(project.launch.folder, os.path.expanduser(folder)) for folder in folders], rules


def _texts(permissions: object, key: str) -> list[str]:
    items = permissions.get(key) if isinstance(permissions, dict) else None
    return [item for item in items if isinstance(item, str) and item.isprintable()] if isinstance(items, list) else []
