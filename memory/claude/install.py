"""How we are installed in Claude Code: as a plugin, or as hooks and an MCP server that `memory install` registers."""

from __future__ import annotations

import json
import os
import re
import subprocess
from contextlib import suppress
from typing import Any

from memory.claude.settings import managed_files, settings_path
from memory.errors import UserError
from memory.files import exclusively, find_program, read_json_object, write_atomically
from memory.state import claude_dir

NAME = "memory-recall"
# Earlier versions ignore a hook's `args`, and start a bare Python that does nothing.
OLDEST_VERSION = (2, 1, 139)
# A plugin needs a module to call Claude Code's model.
FIRST_VERSION_WITH_MODULES = (2, 1, 287)
# Claude Code keeps its own state in the file that lists the servers, so that file can be large.
_MAX_SERVERS_BYTES = 200_000_000

Settings = dict[str, Any]
# The value of "hooks" in a settings file: for each event, groups of hooks that share a matcher.
Hooks = dict[str, list[dict[str, Any]]]


def our_plugins(settings: Settings) -> dict[str, object]:
    """Whether each copy of this plugin that the settings name, as "name@marketplace", is enabled."""
    plugins = settings.get("enabledPlugins")
    named = plugins.items() if isinstance(plugins, dict) else ()
    return {name: is_enabled for name, is_enabled in named if name.startswith(f"{NAME}@")}


def plugin_folders(name: str, settings: Settings) -> list[str] | None:
    """Where a plugin is installed. Empty if this user has yet to install it, and None if its marketplace is unknown."""
    marketplace = name.partition("@")[2]
    source = _lookup(_plugins_file("known_marketplaces.json"), marketplace, "source")
    source = source or _lookup(settings, "extraKnownMarketplaces", marketplace, "source")
    if _lookup(source, "source") == "directory":
        return [str(_lookup(source, "path"))]
    installs = _lookup(_plugins_file("installed_plugins.json"), "plugins", name)
    if isinstance(installs, list):
        return [str(_lookup(entry, "installPath")) for entry in installs]
    return [] if source else None


def _plugins_file(name: str) -> Settings:
    try:
        return read_json_object(os.path.join(claude_dir(), "plugins", name))
    except UserError:
        return {}


def _lookup(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def managed_settings() -> Settings:
    """What an administrator has set. A file that cannot be read counts as empty."""
    merged: Settings = {}
    for path in reversed(managed_files()):
        with suppress(UserError):
            merged.update(read_json_object(path))
    return merged


def allows_only_managed_hooks() -> bool:
    """If true, only plugins that the managed settings enable have hooks, and no module runs."""
    return managed_settings().get("allowManagedHooksOnly") is True


def version_on_path() -> tuple[int, ...]:
    """The version of the `claude` command. Empty if there is none, or if it does not say."""
    try:
        found = re.match(r"\s*(\d+)\.(\d+)\.(\d+)", run_claude(["--version"]))
    except UserError:
        return ()
    return tuple(map(int, found.groups())) if found else ()


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def run_claude(args: list[str]) -> str:
    """Run the `claude` command, and return its output."""
    program = find_program("claude")
    if not program:
        raise UserError("there is no `claude` command on PATH")
    try:
        run = subprocess.run([program, *args], stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except (OSError, subprocess.TimeoutExpired):
        raise UserError(f"{program} did not run") from None
    if run.returncode:
        raise UserError(f"{program} failed: {run.stderr.decode(errors='replace').strip()}")
    return run.stdout.decode(errors="replace")


def our_hooks(settings: Settings) -> Hooks:
    """The hooks that `memory install`, of any release, has put in these settings."""
    hooks = settings.get("hooks")
    events = hooks.items() if isinstance(hooks, dict) else ()
    found = {event: _split(groups)[0] for event, groups in events if isinstance(groups, list)}
    return {event: groups for event, groups in found.items() if groups}


def register_hooks(wanted: Hooks) -> bool:
    """Replace our hooks in the user's settings; `{}` removes them. Returns whether the file had to change."""
    path = settings_path()
    with exclusively("settings"):
        try:
            settings = read_json_object(path)
            if our_hooks(settings) == wanted:
                return False
            _replace_hooks(settings, wanted)
        except UserError as error:
            raise UserError(f"{path} was left alone: {error}") from None
        write_atomically(path, json.dumps(settings, indent=2, ensure_ascii=False) + "\n")
    return True


def _replace_hooks(settings: Settings, wanted: Hooks) -> None:
    """Also drops each group, event and key that contained nothing but our hooks."""
    hooks = settings["hooks"] = settings.get("hooks") or {}
    if not isinstance(hooks, dict):
        raise UserError('its "hooks" must be an object')
    for event in {**our_hooks(settings), **wanted}:
        groups = hooks.get(event) or []
        if not isinstance(groups, list):
            raise UserError(f"its hooks for {event} must be a list")
        hooks[event] = _split(groups)[1] + wanted.get(event, [])
        if not hooks[event]:
            del hooks[event]
    if not hooks:
        del settings["hooks"]


def _split(groups: list[Any]) -> tuple[list[Any], list[Any]]:
    """An event's groups with only our hooks, and with all else."""
    ours, theirs = [], []
    for group in groups:
        hooks = _lookup(group, "hooks")
        if not (isinstance(hooks, list) and any(map(_is_ours, hooks))):
            theirs.append(group)
            continue
        ours.append({**group, "hooks": list(filter(_is_ours, hooks))})
        if others := [hook for hook in hooks if not _is_ours(hook)]:
            theirs.append({**group, "hooks": others})
    return ours, theirs


def _is_ours(hook: object) -> bool:
    # Both names, since the user may have a package of their own called `memory`.
    args = _lookup(hook, "args")
    return isinstance(args, list) and "memory.entry" in str(args) and NAME in str(args)


def servers_path() -> str:
    """The file in which Claude Code lists the user's MCP servers. We read it, and only `claude mcp` writes it."""
    folder = claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
    return os.path.join(folder, ".claude.json")


def server_changes(wanted: list[str]) -> list[list[str]]:
    """The `claude` commands that register this command line as our MCP server; `[]` removes the server."""
    try:
        server = _lookup(read_json_object(servers_path(), _MAX_SERVERS_BYTES), "mcpServers", NAME)
    except UserError as error:
        raise UserError(f"{servers_path()}: {error}") from None
    args = _lookup(server, "args")
    is_ours = isinstance(args, list) and args[-1:] == ["mcp"] and "__main__.py" in str(args)
    if server and not is_ours and wanted:
        raise UserError(f"another MCP server in {servers_path()} is called {NAME}")
    if is_ours and [server.get("command"), *args] == wanted:
        return []
    changes = [["mcp", "remove", "--scope", "user", NAME]] if is_ours else []
    if wanted:
        # Variables that the user has added to the server are kept.
        variables = [f"--env={name}={value}" for name, value in (_lookup(server, "env") or {}).items()]
        changes.append(["mcp", "add", "--scope", "user", NAME, *variables, "--", *wanted])
    return changes
