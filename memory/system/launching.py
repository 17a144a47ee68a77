"""Starting programs: one of our own handlers, or one on PATH."""

from __future__ import annotations

import os
import sys

PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
# Nothing of the user's environment or packages, and UTF-8 whatever the locale.
PYTHON_OPTIONS = ("-I", "-S", "-X", "utf8")
# Through -c, because Python exits 2 for a missing script, and Claude Code would then block the prompt.
BOOT = (
    "import sys\n"
    "sys.path.append(sys.argv[1])\n"
    "try: from memory.entry import serve\n"
    "except Exception as error: print('memory-recall: its files are missing or broken:', error, file=sys.stderr)\n"
    "else: serve(sys.argv[2], 'settings')"
)


def hook_command(handler: str) -> list[str]:
    """With this very interpreter, and this very copy of the package."""
    return [sys.executable, *PYTHON_OPTIONS, "-c", BOOT, PACKAGE_PARENT, handler]


def is_plugin_folder() -> bool:
    """Whether this copy could be loaded as a plugin. One that pip has installed cannot."""
    return os.path.exists(os.path.join(PACKAGE_PARENT, "hooks.json"))


def find_program(name: str, folders: list[str] | None = None) -> str:
    """Its path, or "". Windows, and `shutil.which` there, would first try the working folder, which is a repository."""
    endings = (".exe", ".cmd") if os.name == "nt" else ("",)
    places = filter(os.path.isabs, os.get_exec_path() if folders is None else folders)
    paths = (os.path.join(folder, name + ending) for folder in places for ending in endings)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), "")
