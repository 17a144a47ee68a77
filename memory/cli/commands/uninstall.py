"""memory uninstall"""

from __future__ import annotations

from memory.cli.arguments import Args
from memory.cli.output import emit
from memory.client.folders import settings_path
from memory.client.installation import servers_path
from memory.setup import registration, server_registration


def run(args: Args) -> None:
    """Undo `memory install`. Your notes stay."""
    changed = any([registration.uninstall(), server_registration.uninstall()])
    path, servers = settings_path(), servers_path()
    places = f"{path} and {servers}"
    line = f"Removed from {places}. Your notes are untouched." if changed else f"Nothing of ours is in {places}."
    emit(args.json, {"path": path, "servers_path": servers, "changed": changed}, [line])
