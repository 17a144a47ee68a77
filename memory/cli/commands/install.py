"""memory install"""

from __future__ import annotations

from memory.claude.installation import servers_path
from memory.claude.settings import settings_path
from memory.cli.common import Args, emit
from memory.setup import registration, server_registration


def run(args: Args) -> None:
    """Set up Claude Code without the plugin.

    It registers the hooks and the MCP server, for this Python.
    """
    changed = any([registration.install(), server_registration.install()])
    path, servers = settings_path(), servers_path()
    places = f"{path} and {servers}"
    line = f"Registered in {places}. Restart Claude Code." if changed else f"Already registered in {places}."
    emit(args.json, {"path": path, "servers_path": servers, "changed": changed}, [line])
