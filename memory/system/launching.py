"""TRANSITION: only is_plugin_folder and find_program are left, and they move."""

from __future__ import annotations

import os

from memory.entry import _PROGRAM as BOOT  # noqa: F401
from memory.entry import PACKAGE_PARENT, PYTHON_OPTIONS, hook_command  # noqa: F401


def is_plugin_folder() -> bool:
    """Whether this copy could be loaded as a plugin. One that pip has installed cannot."""
    return os.path.exists(os.path.join(PACKAGE_PARENT, "hooks.json"))


def find_program(name: str, folders: list[str] | None = None) -> str:
    """Its path, or "". Windows, and `shutil.which` there, would first try the working folder, which is a repository."""
    endings = (".exe", ".cmd") if os.name == "nt" else ("",)
    places = filter(os.path.isabs, os.get_exec_path() if folders is None else folders)
    paths = (os.path.join(folder, name + ending) for folder in places for ending in endings)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), "")
