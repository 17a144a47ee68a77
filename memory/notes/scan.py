"""Which entries of a folder may hold notes."""

from __future__ import annotations

import os
import time

from memory.notes.formats.table import may_hold_notes
from memory.notes.stores import Store
from memory.project import is_inside
from memory.text.globs import alternatives, covers, matches
from memory.text.strings import visible

# For one folder, so that a repository's globs cannot stall a prompt.
MAX_MATCHING_SECONDS = 2.0
_DEPENDENCY_FOLDERS = ("node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__")
# What Go and Composer leave in vendor/. Without them it may be notes about vendors.
_SIGNS_OF_VENDORED_CODE = ("modules.txt", "autoload.php")


class Listing:
    """The files and sub-folders directly in one folder of a store, or why they could not all be listed."""

    def __init__(self, folder: str, store: Store, limit: int) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.problem = ""
        inner = store.path.removeprefix(store.project.root) if store.from_repository else ""
        if visible(inner) != inner:
            self.problem = "its name has invisible characters"
            return
        if folder == store.path and os.path.isfile(folder):
            self._take_single_file(store)
            return
        is_timed = store.from_repository and (store.pattern or store.exclusions)
        deadline = time.process_time() + MAX_MATCHING_SECONDS
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._add(entry, store)
                    if len(self.files) > limit:
                        self.files, self.problem = set(), "it would take the stores past their limit of notes"
                        break
                    if is_timed and time.process_time() > deadline:
                        self.files, self.folders = set(), set()
                        self.problem = "matching its names against the globs in the settings takes too long"
                        break
        except FileNotFoundError:
            pass
        except OSError as error:
            self.problem = f"it cannot be listed ({error.strerror})"

    def _take_single_file(self, store: Store) -> None:
        if not may_hold_notes(store.path, store):
            self.problem = "a store that is one file must end in .md or .mdc"
        elif not is_excluded(store.path, store, is_folder=False):
            self.files.add(store.path)

    def _add(self, entry: os.DirEntry[str], store: Store) -> None:
        is_logs = entry.name.lower() == "logs" and store.scope == "other" and os.path.dirname(entry.path) == store.path
        is_folder = entry.is_dir(follow_symlinks=False)
        if (not store.pattern and (entry.name.startswith(".") or is_logs)) or holds_dependencies(entry.path):
            return
        # A link to a folder is never followed. Listed as a file, it is reported like any unusable note.
        if not (is_folder or may_hold_notes(entry.path, store) or (entry.is_symlink() and os.path.isdir(entry.path))):
            return
        if (store.pattern and not is_picked(entry.path, store, is_folder)) or is_excluded(entry.path, store, is_folder):
            return
        if visible(entry.name) == entry.name:
            (self.folders if is_folder else self.files).add(entry.path)
        else:
            self.problem = f"the name {entry.name!a} in it is not UTF-8, or has invisible characters"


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
