"""What a repository holds, seen without the user's settings, stores or state."""

from __future__ import annotations

import os
import subprocess
from functools import cached_property

from memory.config import config_files
from memory.config.keys import Config
from memory.config.merging import merge_file
from memory.notes.stores import repository_stores
from memory.project import PROJECT_STORE, Project
from memory.system.launching import find_program
from memory.text.globs import covers, plain_pattern


class Checkout:
    def __init__(self, project: Project) -> None:
        self.project, config = project, Config()
        for path, author, owner in config_files(project):
            if author != "user" and os.path.exists(path):
                merge_file(config, path, author, owner, [project])
        self.stores, refusals = repository_stores(project, config, self._package_stores())
        self.problems = config.problems + refusals

    def is_ignored(self, path: str) -> bool:
        """Git lists a submodule, and not the files in it."""
        parts = self._relative(path).split("/")
        return not any("/".join(parts[:length]) in self._files for length in range(1, len(parts) + 1))

    def lacks(self, pattern: str) -> bool:
        """Whether this item of a note's `files` matches nothing. What lies outside the repository is not looked at."""
        path = os.path.join(self.project.root, plain_pattern(pattern))
        if pattern.startswith(("!", "~")) or not self.project.holds(os.path.realpath(path)):
            return False
        matching = (name for name in self._files if covers([pattern], name))
        return not os.path.exists(path) and not any(os.path.lexists(self._absolute(name)) for name in matching)

    def _package_stores(self) -> list[str]:
        splits = (name.partition(f"/{PROJECT_STORE}/") for name in (self._files if self.project.is_repository else ()))
        packages = {package for package, found, _ in splits if found and "node_modules" not in package.split("/")}
        return [os.path.join(self.project.root, *package.split("/"), PROJECT_STORE) for package in sorted(packages)]

    @cached_property
    def _files(self) -> set[str]:
        """Those that are committed or could be, from the root. Outside git, or without it, all of them."""
        git = find_program("git")
        listing = [git, "-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
        try:
            listed = subprocess.run(listing, cwd=self.project.root, capture_output=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            walk = os.walk(self.project.root)
            return {self._relative(os.path.join(folder, name)) for folder, _, names in walk for name in names}
        return {name.rstrip("/") for name in os.fsdecode(listed).split("\0") if name}

    def _relative(self, path: str) -> str:
        return os.path.relpath(path, self.project.root).replace(os.sep, "/")

    def _absolute(self, name: str) -> str:
        return os.path.join(self.project.root, name)
