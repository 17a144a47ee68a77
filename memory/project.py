"""Which project a folder belongs to. Reads git's files directly, since starting git would slow every prompt."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.files import read_text

PROJECT_STORE = ".memory"


class Project:
    def __init__(self, folder: str, launch: Project | None = None) -> None:
        """The repository around `folder`. Outside git: the nearest folder with a store, else `folder` itself."""
        self.folder = folder = os.path.realpath(folder)
        repository = _nearest(folder, ".git")
        self.is_repository = bool(repository)
        self.root = repository or _nearest(folder, PROJECT_STORE) or folder
        # The main checkout when `root` is a linked worktree, else `root` itself.
        self.main_root = _main_checkout(repository) if repository else self.root
        self._launch = launch

    @property
    def launch(self) -> Project:
        """The project in which Claude Code was started. Claude may have changed folder since."""
        return self._launch or self

    @property
    def with_launch(self) -> list[Project]:
        """This project, and the one where Claude Code was started if that is another."""
        return [self] if self.launch.main_root == self.main_root else [self, self.launch]

    def contains(self, real_path: str) -> bool:
        return is_inside(real_path, self.root) or is_inside(real_path, self.main_root)

    def may_name(self, path: str) -> bool:
        """Whether the repository may point us at this path: with links resolved it is inside, and not .git or .env."""
        if is_on_another_share(path, self.root):
            return False
        real = os.path.realpath(path)
        root = self.root if is_inside(real, self.root) else self.main_root
        parts = real[len(root) :].lower().split(os.sep)
        return is_inside(real, root) and not any(part == ".git" or part.startswith(".env") for part in parts)

    def in_main_checkout(self, path: str) -> str:
        """The file's path in the main checkout, which identifies it in every worktree."""
        for project in (self, self.launch):
            if is_inside(path, project.root):
                return project.main_root + path[len(project.root) :]
        return path


def find_project(folder: str, launch_folder: str = "") -> Project:
    launch = Project(launch_folder) if launch_folder not in ("", folder) else None
    project = Project(folder, launch)
    return project if project.is_repository else project.launch


def is_inside(path: str, folder: str) -> bool:
    return os.path.normcase(path + os.sep).startswith(os.path.normcase(folder.rstrip(os.sep) + os.sep))


def is_on_another_share(path: str, folder: str) -> bool:
    """Decided from the text alone: if we touched such a path, Windows would send the user's login to that machine."""
    is_on_a_share = os.name == "nt" and os.path.normcase(path).startswith(("\\\\", "\\??\\"))
    return is_on_a_share and not is_inside(os.path.splitdrive(folder)[0], os.path.splitdrive(path)[0] or path)


def git_folder(root: str) -> str:
    """Where a checkout keeps its index: .git, or what the .git file of a worktree or submodule names."""
    path = os.path.join(root, ".git")
    try:
        named = "" if os.path.isdir(path) else read_text(path, 10_000).partition("gitdir:")[2].strip()
        return os.path.realpath(os.path.join(root, named)) if named and not is_on_another_share(named, root) else path
    except (UserError, ValueError):
        return path


def _nearest(folder: str, name: str) -> str:
    while not os.path.exists(os.path.join(folder, name)):
        folder, child = os.path.split(folder)
        if not child:
            return ""
    return folder


def _main_checkout(root: str) -> str:
    """Anyone can write a .git file, so a worktree counts only if the repository that it names also names it."""
    entry = git_folder(root)
    common, worktrees = os.path.split(os.path.dirname(entry))
    if worktrees != "worktrees" or is_inside(entry, root) or not os.path.isfile(os.path.join(common, "HEAD")):
        return root
    try:
        named_back = os.path.join(entry, read_text(os.path.join(entry, "gitdir"), 10_000).strip())
        if is_on_another_share(named_back, root) or os.path.realpath(os.path.dirname(named_back)) != root:
            return root
    except (UserError, ValueError):
        return root
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common
