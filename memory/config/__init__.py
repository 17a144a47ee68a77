"""Settings: the defaults, then the user's file, then the repository's."""

from __future__ import annotations

import os

from memory.config.keys import Config
from memory.project import PROJECT_STORE, Project
from memory.state import state_path

__all__ = ["Config", "config_files", "load_config", "user_config_changed_at", "user_config_path"]

_SWITCHES = (("MEMORY_RECALL_DEBUG", "debug", True), ("MEMORY_RECALL_DISABLE", "retrieval.enabled", False))


def user_config_path() -> str:
    return state_path("config.json")


def user_config_changed_at() -> float:
    """What failed before this moment may have been mended since."""
    return os.path.getmtime(user_config_path()) if os.path.exists(user_config_path()) else 0.0


def config_files(project: Project) -> list[tuple[str, str, Project]]:
    """Each path, whether or not it exists, with its author and its project. The one that wins is last."""
    files = [(user_config_path(), "user", project)]
    for each in reversed(project.with_launch):
        files.append((os.path.join(each.root, ".claude", "memory", "memory-config.json"), "claude-memory", each))
        own, main = (os.path.join(root, PROJECT_STORE, "config.json") for root in (each.root, each.main_root))
        # A worktree with no file of its own follows the main checkout's.
        follows_main = own != main and not os.path.exists(own)
        files.append((main if follows_main else own, "repository", each))
    return files


def load_config(project: Project) -> Config:
    config = Config()
    for path, author, owner in config_files(project):
        if os.path.exists(path):
            from memory.config.merging import merge_file

            merge_file(config, path, author, owner, project.with_launch)
    for variable, key, value in _SWITCHES:
        if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
            config.set(key, value, variable)
    return config
