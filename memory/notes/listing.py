"""Which entries of a folder may hold notes."""

from __future__ import annotations

import os

from memory.notes.formats.table import may_hold_notes
from memory.notes.stores import Store
from memory.text.visible import visible


class Listing:
    """The files and sub-folders directly in one folder of a store, or why they could not all be listed."""

    def __init__(self, folder: str, store: Store, limit: int) -> None:
        self.files: set[str] = set()
        self.folders: set[str] = set()
        self.problem = ""
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._add(entry, store)
                    if len(self.files) > limit:
                        self.files, self.problem = set(), "it would take the stores past their limit of notes"
                        break
        except FileNotFoundError:
            pass
        except OSError as error:
            self.problem = f"it cannot be listed ({error.strerror})"

    def _add(self, entry: os.DirEntry[str], store: Store) -> None:
        is_logs = entry.name.lower() == "logs" and store.scope == "other" and os.path.dirname(entry.path) == store.path
        if entry.name.startswith(".") or is_logs:
            return
        if entry.is_dir(follow_symlinks=False):
            found = self.folders
        elif may_hold_notes(entry.path, store) or (entry.is_symlink() and os.path.isdir(entry.path)):
            # A link to a folder is never followed. Listed as a file, it is reported like any unusable note.
            found = self.files
        else:
            return
        if visible(entry.name) == entry.name:
            found.add(entry.path)
        else:
            self.problem = f"the name {entry.name!a} in it is not UTF-8, or has invisible characters"
