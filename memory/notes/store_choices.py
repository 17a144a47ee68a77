"""What `memory stores add` and `remove` keep: one user's choices for one project."""

from __future__ import annotations

import json

from memory.errors import UserError
from memory.system.reading import read_json_object


class Choices:
    """Paths and globs from the project's root, or absolute ones. Unknown keys in the file are kept."""

    def __init__(self, path: str) -> None:
        self.path, self._document = path, read_json_object(path)
        self.added, self.removed = self._names("added"), self._names("removed")

    def as_text(self) -> str:
        return json.dumps({**self._document, "added": self.added, "removed": self.removed}, indent=2) + "\n"

    def _names(self, key: str) -> list[str]:
        names = self._document.get(key, [])
        if not isinstance(names, list) or not all(isinstance(name, str) and name.isprintable() for name in names):
            raise UserError(f'its "{key}" must be a list of paths')
        return names
