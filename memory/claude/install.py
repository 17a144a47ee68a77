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
    hooks, found = settings.get("hooks"), {}
    for event, groups in hooks.items() if isinstance(hooks, dict) else ():
        ours = [
            {**group, "hooks": list(filter(_is_ours, group["hooks"]))}
            for group in (groups if isinstance(groups, list) else ())
            if _has_ours(group)
        ]
        if ours:
            found[event] = ours
    return found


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
    """Also drops each group, event and key that held nothing but our hooks."""
    hooks = settings["hooks"] = settings.get("hooks") or {}
    if not isinstance(hooks, dict):
        raise UserError('its "hooks" must be an object')
    for event in {**our_hooks(settings), **wanted}:
        groups = hooks.get(event) or []
        if not isinstance(groups, list):
            raise UserError(f"its hooks for {event} must be a list")
        kept = []
        for group in groups:
            if not _has_ours(group):
                kept.append(group)
            elif others := [hook for hook in group["hooks"] if not _is_ours(hook)]:
                kept.append({**group, "hooks": others})
        hooks[event] = kept + wanted.get(event, [])
        if not hooks[event]:
            del hooks[event]
    if not hooks:
        del settings["hooks"]


def _has_ours(group: object) -> bool:
    hooks = group.get("hooks") if isinstance(group, dict) else None
    return isinstance(hooks, list) and any(map(_is_ours, hooks))


def _is_ours(hook: object) -> bool:
    # Both names, since the user may have a package of their own called `memory`.
    args = hook.get("args") if isinstance(hook, dict) else None
    return isinstance(args, list) and "memory.entry" in str(args) and NAME in str(args)


def servers_path() -> str:
    """The file in which Claude Code lists the user's MCP servers. We read it, and only `claude mcp` writes it."""
    return os.path.join(
        claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~"), ".claude.json"
    )


def registered_server() -> dict[str, Any]:
    """The user's MCP server of our name, or {}."""
    try:
        servers = read_json_object(servers_path(), _MAX_SERVERS_BYTES).get("mcpServers")
    except UserError as error:
        raise UserError(f"{servers_path()}: {error}") from None
    server = servers.get(NAME) if isinstance(servers, dict) else None
    return server if isinstance(server, dict) else {}


def server_changes(wanted: list[str]) -> list[list[str]]:
    """The `claude` commands that register this command line as our MCP server; `[]` removes the server."""
    server = registered_server()
    args = server.get("args")
    is_ours = isinstance(args, list) and args[-1:] == ["mcp"] and "__main__.py" in str(args)
    if server and not is_ours and wanted:
        raise UserError(f"another MCP server in {servers_path()} is called {NAME}")
    if is_ours and [server.get("command"), *server["args"]] == wanted:
        return []
    changes = [["mcp", "remove", "--scope", "user", NAME]] if is_ours else []
    if wanted:
        # Variables that the user has added to the server are kept.
        variables = [f"--env={name}={value}" for name, value in (server.get("env") or {}).items()]
        changes.append(["mcp", "add", "--scope", "user", NAME, *variables, "--", *wanted])
    return changes
