"""memory uninstall"""

from __future__ import annotations

from memory.claude.installation import our_plugins, servers_path
from memory.claude.settings import settings_path
from memory.cli.common import Args, emit, tell
from memory.files import read_json_object
from memory.setup import registration, server_registration


def run(args: Args) -> None:
    """Undo `memory install`. Your notes stay."""
    changed = any([registration.uninstall(), server_registration.uninstall()])
    path, servers = settings_path(), servers_path()
    places = f"{path} and {servers}"
    line = (
        f"Removed from {places}. Your notes are untouched." if changed else "`memory install` has left nothing to undo."
    )
    emit(args.json, {"path": path, "servers_path": servers, "changed": changed}, [line])
    for name, is_on in our_plugins(read_json_object(path)).items():
        if is_on:
            tell(f"the plugin still recalls notes; to remove it, run `claude plugin uninstall {name}`")
