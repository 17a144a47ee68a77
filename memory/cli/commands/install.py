"""memory install"""

from __future__ import annotations

from memory.cli.arguments import Args
from memory.cli.output import emit
from memory.setup import registration


def run(args: Args) -> None:
    """Register the hooks in Claude Code's settings.json, with this Python. Not needed with the plugin."""
    changed, path = registration.install(), registration.settings_path()
    line = f"Registered in {path}. Restart Claude Code." if changed else f"Already registered in {path}."
    emit(args.json, {"path": path, "changed": changed}, [line])
