"""Whether a settings.local.json is the user's own. A repository can commit one like any other file."""

from __future__ import annotations

import os

from memory.project import git_folder

_LISTED = b".claude/settings.local.json\0"
# Later versions of git's index abbreviate paths.
_PLAIN_INDEXES = (b"DIRC\0\0\0\2", b"DIRC\0\0\0\3")


def is_uncommitted(path: str) -> bool:
    """False whenever that cannot be told, as outside git. Starting git would run what an archive's .git tells it to."""
    folder = os.path.dirname(path)
    if os.path.realpath(path) != path or os.path.lexists(os.path.join(folder, ".git")):
        return False
    git = git_folder(os.path.dirname(folder))
    try:
        for name in os.listdir(git):
            if name == "index" or name.startswith("sharedindex."):
                if not os.path.isfile(os.path.join(git, name)):
                    return False
                with open(os.path.join(git, name), "rb") as file:
                    index = file.read()
                if not index.startswith(_PLAIN_INDEXES) or _LISTED in index.lower():
                    return False
    except OSError:
        return False
    return True
