"""What Claude Code loads by itself: each CLAUDE.md, its rules, and all that they import with `@`."""

from __future__ import annotations

import os
import re

from memory.errors import UserError
from memory.project import is_inside, is_on_another_share
from memory.state import claude_dir
from memory.system.reading import read_text
from memory.text.markdown import CODE_SPAN, read_lines, without_comments

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.project import Project

# So that a repository cannot stall a prompt. Past these, a note is merely given twice.
MAX_PATHS, MAX_CHARS = 1000, 500_000
# A shorter text could stand in a CLAUDE.md by chance.
_SHORTEST_COPY = 40
_IMPORT = rf"{CODE_SPAN}|(?<![^\s*])@((?:\\ |[^\s\\`*#]){{1,500}})"
_PATHS_FIELD = r"(?m)^paths:(.*(?:\n(?:[ \t\]#-].*)?$)*)"


class Instructions:
    def __init__(self, project: Project) -> None:
        # By real path.
        self._texts: dict[str, str] = {}
        self._rules_with_paths: set[str] = set()
        self._paths_left, self._chars_left = MAX_PATHS, MAX_CHARS
        self._load(os.path.join(claude_dir(), "CLAUDE.md"), _anywhere)
        self._load_rules(os.path.join(claude_dir(), "rules"), _anywhere)
        launch, folder = project.launch, project.launch.folder
        while True:
            self._load_folder(folder, launch)
            folder, child = os.path.split(folder)
            if not child:
                break

    def holds(self, path: str, *parts: str) -> bool:
        """Whether Claude has this file from the start, or all parts of its text in another."""
        is_telling = sum(map(len, parts)) >= _SHORTEST_COPY
        is_copied = is_telling and any(all(part in text for part in parts) for text in self._texts.values())
        return is_copied or os.path.realpath(path) in self._texts

    def comes_with_its_files(self, path: str) -> bool:
        """Whether it is a rule that is loaded when Claude reads a file that its `paths` match."""
        return os.path.realpath(path) in self._rules_with_paths

    def _load_folder(self, folder: str, project: Project) -> None:
        def may_open(path: str) -> bool:
            # A folder above the project may be another repository.
            return project.may_name(path) if project.holds(folder) else is_inside(path, folder)

        local = os.path.join(folder, "CLAUDE.local.md")
        if os.path.exists(local):
            from memory.claude.local_settings import is_uncommitted

            is_users = folder == project.root and is_uncommitted(local, folder)
            self._load(local, _anywhere if is_users else may_open)
        self._load(os.path.join(folder, "CLAUDE.md"), may_open)
        self._load(os.path.join(folder, ".claude", "CLAUDE.md"), may_open)
        self._load_rules(os.path.join(folder, ".claude", "rules"), may_open)

    def _load_rules(self, top: str, may_open: Callable[[str], bool]) -> None:
        folders, seen = [top], set()
        while folders:
            folder = os.path.realpath(folders.pop())
            if folder in seen or not may_open(folder) or not (os.path.isdir(folder) and os.access(folder, os.R_OK)):
                continue
            seen.add(folder)
            for name in sorted(os.listdir(folder))[: max(0, self._paths_left)]:
                if name.endswith(".md"):
                    self._load(os.path.join(folder, name), may_open, is_rule=True)
                else:
                    self._paths_left -= 1
                    folders.append(os.path.join(folder, name))

    def _load(self, first: str, may_open: Callable[[str], bool], is_rule: bool = False) -> None:
        waiting = [first]
        while waiting and min(self._paths_left, self._chars_left) > 0:
            self._paths_left -= 1
            path = os.path.realpath(waiting.pop(0))
            if path in self._texts or not may_open(path):
                continue
            try:
                text = read_text(path, self._chars_left)
            except UserError:
                continue
            self._chars_left -= len(text)
            if is_rule and _has_paths(text):
                self._rules_with_paths.add(path)
                return
            self._texts[path], is_rule = without_comments(text), False
            names = (name for name in _imports(text)[: self._paths_left] if not is_on_another_share(name, path))
            waiting += [os.path.join(os.path.dirname(path), name) for name in names]


def _anywhere(path: str) -> bool:
    return True


def _imports(text: str) -> list[str]:
    prose = "\n".join(line.text for line in read_lines(text) if not line.is_code) if "@" in text else ""
    names = (name.replace("\\ ", " ") for name in re.findall(_IMPORT, prose) if name and name.isprintable())
    return [os.path.expanduser(name) if name.startswith("~/") else name for name in names]


def _has_paths(text: str) -> bool:
    front_matter = text.partition("\n---")[0] if text.startswith("---") else ""
    listed = re.sub(r"(?m)(?:^|\s)#.*", "", "".join(re.findall(_PATHS_FIELD, front_matter[:10_000])))
    return not set(re.findall(r"[^\s\"',\[\]]+", listed)) <= {"-", "**"}
