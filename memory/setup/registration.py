"""Our hooks in Claude Code's settings.json, for people who installed the package and not the plugin."""

from __future__ import annotations

import copy
import json
from collections.abc import Callable
from typing import Any

from memory.claude.events import COMMAND, KINDS, PROMPT
from memory.claude.settings import settings_path
from memory.errors import UserError
from memory.files import exclusively, read_json_object, write_atomically
from memory.system.launching import hook_command

# Registered commands name these modules, so they must keep their names.
_RECALL, _BEFORE_COMMAND, _SESSION_END = (
    "memory.recall.hook",
    "memory.recall.before_command",
    "memory.curate.session_end",
)
# (event, matcher, handler, timeout in seconds)
_HOOKS = (
    *(
        (name, "|".join(tools), _BEFORE_COMMAND if kind == COMMAND else _RECALL, 15 if kind == PROMPT else 10)
        for name, tools, kind in KINDS
    ),
    ("SessionEnd", "", _SESSION_END, 5),
)
EVENTS = tuple(dict.fromkeys(name for name, _, _, _ in _HOOKS))

Settings = dict[str, Any]


def install() -> bool:
    """Returns whether the file had to change."""

    def add(settings: Settings) -> None:
        for event in _outdated_events(settings):
            _remove(settings, event)
            settings["hooks"] = settings.get("hooks") or {}
            settings["hooks"][event] = [*(settings["hooks"].get(event) or []), *_wanted_groups(event)]

    return _edit(add)


def uninstall() -> bool:
    """Returns whether there was anything to remove."""

    def remove(settings: Settings) -> None:
        for event in EVENTS:
            _remove(settings, event)

    return _edit(remove)


def _wanted_groups(event: str) -> list[dict[str, Any]]:
    groups = []
    for name, matcher, handler, timeout in _HOOKS:
        if name == event:
            command, *args = hook_command(handler)
            hook = {"type": "command", "command": command, "args": args, "timeout": timeout}
            groups.append({"matcher": matcher, "hooks": [hook]} if matcher else {"hooks": [hook]})
    return groups


def _outdated_events(settings: Settings) -> list[str]:
    """Those whose hooks are not what this Python and this package would register."""

    def ours_in(groups: list[dict[str, Any]]) -> list[object]:
        return [(group.get("matcher"), hook) for group in groups for hook in group.get("hooks", []) if _is_ours(hook)]

    return [event for event in EVENTS if ours_in(_groups(settings, event)) != ours_in(_wanted_groups(event))]


def registered_hooks(settings: Settings, event: str) -> list[dict[str, Any]]:
    return [hook for group in _groups(settings, event) for hook in group.get("hooks", []) if _is_ours(hook)]


def _edit(change: Callable[[Settings], None]) -> bool:
    path = settings_path()
    with exclusively("settings"):
        try:
            before = read_json_object(path)
            after = copy.deepcopy(before)
            change(after)
        except UserError as error:
            raise UserError(f"{path} was left alone: {error}") from None
        if after != before:
            write_atomically(path, json.dumps(after, indent=2, ensure_ascii=False) + "\n")
    return after != before


def _remove(settings: Settings, event: str) -> None:
    """Also removes whatever held nothing but our hook."""
    if not registered_hooks(settings, event):
        return
    groups = []
    for group in _groups(settings, event):
        others = [hook for hook in group.get("hooks", []) if not _is_ours(hook)]
        if others == group.get("hooks", []):
            groups.append(group)
        elif others:
            groups.append({**group, "hooks": others})
    settings["hooks"][event] = groups
    if not groups:
        del settings["hooks"][event]
    if not settings["hooks"]:
        del settings["hooks"]


def _groups(settings: Settings, event: str) -> list[dict[str, Any]]:
    hooks = settings.get("hooks") or {}
    groups = hooks.get(event) or [] if isinstance(hooks, dict) else None
    if not isinstance(groups, list) or not all(
        isinstance(group, dict) and isinstance(group.get("hooks", []), list) for group in groups
    ):
        raise UserError(f"its hooks for {event} are not in the form that Claude Code reads")
    return groups


def _is_ours(hook: object) -> bool:
    return isinstance(hook, dict) and "from memory.entry import serve" in str(hook.get("args"))
