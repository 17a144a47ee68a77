"""memory uninstall"""

from __future__ import annotations

from memory.cli.arguments import Args
from memory.cli.output import emit
from memory.setup import registration


def run(args: Args) -> None:
    """Undo `memory install`. Your notes stay."""
    changed, path = registration.uninstall(), registration.settings_path()
    line = f"Removed from {path}. Your notes are untouched." if changed else f"Nothing of ours is in {path}."
    emit(args.json, {"path": path, "changed": changed}, [line])
