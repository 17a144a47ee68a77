"""Which files a store's glob picks, and which `retrieval.exclude` takes out."""

from __future__ import annotations

import os

from memory.project import is_inside
from memory.text.globs import alternatives, covers, matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.stores import Store

_DEPENDENCY_FOLDERS = ("node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__")
# What Go and Composer leave in vendor/. Without them it may be notes about vendors.
_SIGNS_OF_VENDORED_CODE = ("modules.txt", "autoload.php")


def holds_dependencies(folder: str) -> bool:
    name = os.path.basename(folder)
    if name == "vendor":
        return any(os.path.exists(os.path.join(folder, sign)) for sign in _SIGNS_OF_VENDORED_CODE)
    return name in _DEPENDENCY_FOLDERS


def is_picked(path: str, store: Store, is_folder: bool) -> bool:
    """Whether the glob matches it or a folder above it, or may match something below it."""
    relative, name = _relative(path, store.path), os.path.basename(path)
    if name.lower() == ".git" or name.lower().startswith(".env"):
        return False
    for pattern in alternatives(store.pattern):
        parts = pattern.split("/")
        # As in a shell, a name that starts with a dot has to be asked for.
        if name[0] == "." and not any(part[:1] == "." and matches(part, name) for part in parts):
            continue
        way = parts[: parts.index("**") + 1] if "**" in parts else parts
        if matches(pattern + "/**", relative):
            return True
        if is_folder and matches("/".join(way[: relative.count("/") + 1]), relative):
            return True
    return False


def is_excluded(path: str, store: Store, is_folder: bool) -> bool:
    for root, patterns in store.exclusions:
        # A pattern with "!" may bring back a file from below the folder.
        if is_folder and any(pattern[0] == "!" for pattern in patterns):
            continue
        if is_inside(path, root) and covers(patterns, _relative(path, root)):
            return True
    return False


def _relative(path: str, root: str) -> str:
    return path[len(root) :].replace(os.sep, "/").lstrip("/")
