"""Which project a folder belongs to. Reads git's files directly, since starting git would slow every prompt."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.system.reading import read_text

PROJECT_STORE = ".memory"


class Project:
    def __init__(self, root: str, main_root: str, launch_folder: str) -> None:
        self.root = root
        # The main checkout when `root` is a linked worktree, else `root` itself.
        self.main_root = main_root
        # What Claude Code names its folder for this project after.
        self.launch_folder = launch_folder

    def holds(self, real_path: str) -> bool:
        return is_inside(real_path, self.root) or is_inside(real_path, self.main_root)


def find_project(folder: str, launch_folder: str = "") -> Project:
    """The repository around `folder`. Outside git: the nearest folder with a store, else where Claude Code began."""
    folder = os.path.realpath(folder)
    root = _nearest(folder, ".git")
    if root:
        main_root = _main_checkout(root)
        return Project(root, main_root, main_root)
    if launch_folder:
        return find_project(launch_folder)
    root = _nearest(folder, PROJECT_STORE) or folder
    return Project(root, root, folder)


def is_inside(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def _nearest(folder: str, name: str) -> str:
    while not os.path.exists(os.path.join(folder, name)):
        folder, child = os.path.split(folder)
        if not child:
            return ""
    return folder


def _main_checkout(root: str) -> str:
    try:
        git_folder = os.path.join(root, read_text(os.path.join(root, ".git")).partition("gitdir:")[2].strip())
        common = os.path.realpath(os.path.join(git_folder, read_text(os.path.join(git_folder, "commondir")).strip()))
    except UserError:
        # An ordinary checkout has a .git folder, and a submodule has no commondir.
        return root
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common
