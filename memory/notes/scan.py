"""Which files and sub-folders in one folder of a store may contain notes."""

from __future__ import annotations

import os
import time

from memory.notes.parse import may_hold_notes
from memory.notes.stores import Store
from memory.project import is_inside
from memory.text.globs import asks_for_hidden, covers, may_cover_below
from memory.text.strings import visible

# For one folder, so that a repository's globs cannot stall a prompt.
MAX_MATCHING_SECONDS = 2.0
_DEPENDENCY_FOLDERS = ("node_modules", "bower_components", "jspm_packages", "site-packages", "__pycache__")
# What Go and Composer leave in vendor/. Without them it may be notes about vendors.
_SIGNS_OF_VENDORED_CODE = ("modules.txt", "autoload.php")
# A file with one of these endings was probably meant as a note, so the user is told if it cannot be read.
_TEXT_ENDINGS = (".markdown", ".mdx", ".mdown", ".mkd", ".txt", ".text", ".rst", ".adoc", ".asciidoc", ".org")
# The same, in a folder that exists only for notes.
_OTHER_ENDINGS = ("", ".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".html", ".rtf", ".doc", ".docx", ".pdf")
_MOST_NAMED = 5


class Listing:
    """The files and sub-folders directly in one folder of a store, and why any were left out."""

    def __init__(self, folder: str, store: Store, limit: int) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.problem = ""
        self._store = store
        self._unsupported: list[str] = []
        self._deadline = time.process_time() + MAX_MATCHING_SECONDS if store.from_repository else float("inf")
        from_root = store.path.removeprefix(store.project.root) if store.from_repository else ""
        try:
            if visible(from_root) != from_root:
                self.problem = "its name has invisible characters; rename it"
            elif folder == store.path and os.path.isfile(folder):
                self._add_single_file(folder)
            else:
                self._scan(folder, limit)
        except TimeoutError:
            self.files, self.folders = set(), set()
            self.problem = "matching it against retrieval.stores and retrieval.exclude takes too long; simplify them"
        except FileNotFoundError:
            pass
        except OSError as error:
            self.problem = f"it cannot be listed ({error.strerror})"

    def _add_single_file(self, path: str) -> None:
        if not may_hold_notes(path, self._store):
            self.problem = "a store that is one file must end in .md or .mdc"
        elif not self._is_excluded(path, is_folder=False):
            self.files.add(path)

    def _scan(self, folder: str, limit: int) -> None:
        with os.scandir(folder) as entries:
            for entry in entries:
                self._add(entry)
                if len(self.files) > limit:
                    self.files, self.problem = set(), "it would take the stores past their limit of notes"
                    return
        if self._unsupported and not self.problem:
            names, more = ", ".join(sorted(self._unsupported)[:_MOST_NAMED]), len(self._unsupported) - _MOST_NAMED
            names += f" and {more} more" if more > 0 else ""
            self.problem = f"only Markdown is read, and not {names}; save a note as .md, or use retrieval.exclude"

    def _add(self, entry: os.DirEntry[str]) -> None:
        store, path, is_folder = self._store, entry.path, entry.is_dir(follow_symlinks=False)
        # The claude-memory plugin keeps its own logs there.
        is_logs = entry.name.lower() == "logs" and store.scope == "other" and os.path.dirname(path) == store.path
        if (not store.pattern and (entry.name.startswith(".") or is_logs)) or (is_folder and _has_dependencies(path)):
            return
        # A link to a folder is never followed. Listed as a file, it is reported like any unusable note.
        is_folder_link = entry.is_symlink() and os.path.isdir(path) and not _has_dependencies(path)
        is_supported = is_folder or is_folder_link or may_hold_notes(path, store)
        if store.is_package and path == os.path.join(store.path, "config.json"):
            self.problem = "a package's config.json is not read; move its settings to the root's .memory/config.json"
        if not (is_supported or _looks_like_a_note(entry.name, store)):
            return
        if (store.pattern and not self._is_picked(path, is_folder)) or self._is_excluded(path, is_folder):
            return
        if entry.is_symlink() and store.exclusions and self._is_excluded(os.path.realpath(path), is_folder=False):
            return
        if visible(entry.name) != entry.name:
            self.problem = f"the name {entry.name!a} in it is not UTF-8, or has invisible characters; rename it"
        elif is_supported:
            (self.folders if is_folder else self.files).add(path)
        else:
            self._unsupported.append(entry.name)

    def _is_picked(self, path: str, is_folder: bool) -> bool:
        """Whether the store's glob covers it, or may cover something below it."""
        # A store is a place, so its glob starts at its folder and takes all of a folder that it matches.
        pattern, deadline = f"/{self._store.pattern}/", self._deadline
        relative, name = _relative(path, self._store.path), os.path.basename(path)
        if name.lower() == ".git" or name.lower().startswith(".env"):
            return False
        if name.startswith(".") and not asks_for_hidden(pattern, name, deadline):
            return False
        return covers([pattern], relative, deadline) or (is_folder and may_cover_below(pattern, relative, deadline))

    def _is_excluded(self, path: str, is_folder: bool) -> bool:
        store = self._store
        for folder, patterns in store.exclusions:
            # A pattern with "!" may bring back a file from below this folder.
            if is_folder and any(pattern.startswith("!") for pattern in patterns):
                continue
            # For a store behind a link, a pattern may name either path.
            for name in {path, os.path.normpath(store.named_as) + path.removeprefix(store.path)}:
                if is_inside(name, folder) and covers(patterns, _relative(name, folder), self._deadline):
                    return True
        return False


def _looks_like_a_note(name: str, store: Store) -> bool:
    ending = os.path.splitext(name)[1].lower()
    is_housekeeping = name in ("config.json", "CODEOWNERS", "OWNERS", "LICENSE")
    return ending in _TEXT_ENDINGS or (store.scope != "other" and ending in _OTHER_ENDINGS and not is_housekeeping)


def _has_dependencies(folder: str) -> bool:
    name = os.path.basename(folder)
    if name == "vendor":
        return any(os.path.exists(os.path.join(folder, sign)) for sign in _SIGNS_OF_VENDORED_CODE)
    return name in _DEPENDENCY_FOLDERS


def _relative(path: str, root: str) -> str:
    return path[len(root) :].replace(os.sep, "/").lstrip("/")
