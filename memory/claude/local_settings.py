"""Whether a settings.local.json or CLAUDE.local.md is the user's own. A repository can commit either."""

from __future__ import annotations

import os

from memory.project import git_folder

# Later versions of git's index abbreviate paths.
_PLAIN_INDEXES = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")


def is_uncommitted(path: str, root: str) -> bool:
    """False whenever that cannot be told, as outside git. Starting git would run what an archive's .git tells it to."""
    folder = os.path.dirname(path)
    if os.path.realpath(path) != path or (folder != root and os.path.lexists(os.path.join(folder, ".git"))):
        return False
    git, listed = git_folder(root), os.fsencode(os.path.relpath(path, root).replace(os.sep, "/").lower()) + b"\0"
    try:
        for name in os.listdir(git):
            if name == "index" or name.startswith("sharedindex."):
                if not os.path.isfile(os.path.join(git, name)):
                    return False
                with open(os.path.join(git, name), "rb") as file:
                    index = file.read()
                if not index.startswith(_PLAIN_INDEXES) or listed in index.lower():
                    return False
    except OSError:
        return False
    return True
