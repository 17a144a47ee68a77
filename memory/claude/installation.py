"""Claude Code as it is installed here: its version, its own files, and where it loads a plugin from."""

from __future__ import annotations

import os
import re
import subprocess
from contextlib import suppress
from itertools import islice
from typing import Any

from memory.claude.past_conversations import transcripts_of
from memory.claude.records import parse_record
from memory.claude.settings import managed_files
from memory.claude.transcript import lines_from_end
from memory.errors import UserError
from memory.files import read_json_object
from memory.project import Project
from memory.state import claude_dir
from memory.system.launching import find_program

# Earlier versions ignore a hook's `args`, and start a bare Python that does nothing.
OLDEST_VERSION = (2, 1, 139)
# A module is what lends the client's model.
FIRST_VERSION_WITH_MODULES = (2, 1, 287)


def servers_path() -> str:
    """The client reads no servers from settings.json. It prefers the file of its earliest releases, if that exists."""
    earliest = os.path.join(claude_dir(), ".config.json")
    folder = claude_dir() if os.environ.get("CLAUDE_CONFIG_DIR") else os.path.expanduser("~")
    return earliest if os.path.exists(earliest) else os.path.join(folder, ".claude.json")


def our_plugins(settings: dict[str, Any]) -> dict[str, object]:
    """Whether each copy of this plugin that the settings name, as "name@marketplace", is enabled."""
    plugins = settings.get("enabledPlugins")
    named = plugins.items() if isinstance(plugins, dict) else ()
    return {name: is_on for name, is_on in named if name.startswith("memory-recall@")}


def managed_settings() -> dict[str, Any]:
    """What the company has set. A file that cannot be read counts as empty."""
    merged: dict[str, Any] = {}
    for path in reversed(managed_files()):
        with suppress(UserError):
            merged.update(read_json_object(path))
    return merged


def allows_only_managed_hooks() -> bool:
    """Then only a plugin that the managed settings enable has hooks, and no module runs."""
    return managed_settings().get("allowManagedHooksOnly") is True


def dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def version_on_path() -> tuple[int, ...]:
    """Empty when there is no `claude` to ask."""
    program = find_program("claude")
    try:
        run = subprocess.run([program, "--version"], capture_output=True, timeout=20) if program else None
    except (OSError, subprocess.TimeoutExpired):
        return ()
    return _parsed(run.stdout.decode(errors="replace")) if run else ()


def version_last_used(project: Project) -> tuple[int, ...]:
    """From this project's newest transcript. An editor's extension brings a Claude Code of its own."""
    for path in sorted(transcripts_of(project), key=os.path.getmtime)[-1:]:
        # From the end, since a conversation may be resumed after an update.
        for _, line in islice(lines_from_end(path), 50):
            record = parse_record(line)
            if "version" in record:
                return _parsed(str(record["version"]))
    return ()


def missing_plugin_folder(plugin: str, settings: dict[str, Any]) -> str:
    """A folder that the plugin "name@marketplace" is loaded from, and that is gone; else ""."""
    source = _source_of(plugin, settings)
    if _at(source, "source") == "directory":
        folders = [_at(source, "path")]
    else:
        folders = [_at(install, "installPath") for install in _installs_of(plugin)]
    has_hooks = [isinstance(each, str) and os.path.isfile(os.path.join(each, "hooks.json")) for each in folders]
    return str(folders[0]) if folders and not any(has_hooks) else ""


def awaits_installing(plugin: str, settings: dict[str, Any]) -> bool:
    """A repository's settings can enable a plugin from a remote marketplace, but each user has to install it."""
    return _at(_source_of(plugin, settings), "source") not in (None, "directory") and not _installs_of(plugin)


def _source_of(plugin: str, settings: dict[str, Any]) -> Any:
    marketplace = plugin.partition("@")[2]
    known = _at(_plugins_file("known_marketplaces.json"), marketplace, "source")
    return known or _at(settings, "extraKnownMarketplaces", marketplace, "source")


def _installs_of(plugin: str) -> list[Any]:
    installs = _at(_plugins_file("installed_plugins.json"), "plugins", plugin)
    return installs if isinstance(installs, list) else []


def _parsed(text: str) -> tuple[int, ...]:
    found = re.match(r"\s*(\d+)\.(\d+)\.(\d+)", text)
    return tuple(map(int, found.groups())) if found else ()


def _plugins_file(name: str) -> dict[str, Any]:
    try:
        return read_json_object(os.path.join(claude_dir(), "plugins", name))
    except UserError:
        return {}


def _at(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document
