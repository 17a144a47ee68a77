"""Which entries of a folder are notes."""

from __future__ import annotations

import os

from memory.notes.stores import Store

_RECORD_FOLDERS = ("decisions", "runbooks", "constraints", "tech-debt", "preferences", "sessions")


class Listing:
    """The notes and sub-folders directly in one folder of a store, or why they could not all be listed."""

    def __init__(self, folder: str, store: Store, limit: int) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.problem = ""
        is_foreign = store.scope == "other"
        parent, name = os.path.split(folder)
        holds_records = is_foreign and parent == store.path and name.lower() in _RECORD_FOLDERS
        self._suffixes = (".md", ".json") if holds_records else (".md",)
        self._left_out = ("memory.md", "index.md", "logs") if is_foreign and folder == store.path else ("memory.md",)
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._add(entry)
                    if len(self.files) > limit:
                        self.files, self.problem = set(), "it would take the stores past their limit of notes"
                        break
        except FileNotFoundError:
            pass
        except OSError as error:
            self.problem = f"it cannot be listed ({error.strerror})"

    def _add(self, entry: os.DirEntry[str]) -> None:
        name = entry.name.lower()
        if name.startswith(".") or name in self._left_out:
            return
        if entry.is_dir(follow_symlinks=False):
            found = self.folders
        elif name.endswith(self._suffixes) or (entry.is_symlink() and os.path.isdir(entry.path)):
            # A link to a folder is never followed. Listed as a file, it is reported like any unusable note.
            found = self.files
        else:
            return
        if entry.name.isascii() or not any("\ud800" <= char <= "\udfff" for char in entry.name):
            found.add(entry.path)
        else:
            self.problem = f"the name {entry.name!a} in it is not UTF-8"
