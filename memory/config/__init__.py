"""Settings: the defaults, then the user's file, then the repository's."""

from __future__ import annotations

import os

from memory.config.keys import DEFAULTS
from memory.project import PROJECT_STORE, Project
from memory.system.state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SWITCHES = (("MEMORY_RECALL_DEBUG", "debug", True), ("MEMORY_RECALL_DISABLE", "retrieval.enabled", False))


class Config:
    """Values by dotted key, where each came from, and what was wrong with the files."""

    def __init__(self) -> None:
        self.values = dict(DEFAULTS)
        self.sources = dict.fromkeys(DEFAULTS, "default")
        self.problems: list[str] = []
        # The user's file may name an endpoint that could not be read; the default must not stand in for it.
        self.is_endpoint_in_doubt = False

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def set(self, key: str, value: object, source: str) -> None:
        self.values[key], self.sources[key] = value, source


def user_config_path() -> str:
    return state_path("config.json")


def _project_config_path(project: Project) -> str:
    """A worktree with no file of its own follows the main checkout's."""
    own, main = (os.path.join(root, PROJECT_STORE, "config.json") for root in (project.root, project.main_root))
    return main if own != main and not os.path.exists(own) and os.path.exists(main) else own


def load_config(project: Project) -> Config:
    config = Config()
    files = (
        (user_config_path(), "user"),
        (os.path.join(project.root, ".claude", "memory", "memory-config.json"), "claude-memory"),
        (_project_config_path(project), "repository"),
    )
    for path, author in files:
        if os.path.exists(path):
            from memory.config.merging import merge_file

            merge_file(config, path, author, project)
    for variable, key, value in _SWITCHES:
        if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
            config.set(key, value, variable)
    return config
