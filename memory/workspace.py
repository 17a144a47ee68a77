"""A project with its settings, stores and index: what the hook and every command start from."""

from __future__ import annotations

from memory.config import load_config
from memory.notes.stores import Store, find_stores
from memory.project import find_project
from memory.search.index import Index


class Workspace:
    def __init__(
        self, folder: str, launch_folder: str = "", *, budget: float | None = None, in_memory: bool = False
    ) -> None:
        self.project = find_project(folder, launch_folder)
        self.config = load_config(self.project)
        self.index = Index(self.project, find_stores(self.project, self.config), budget=budget, in_memory=in_memory)

    def use_only(self, store: Store) -> None:
        self.index = Index(self.project, [store], in_memory=True)
