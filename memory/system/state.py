"""The user's own folders. Runs on any Python 3, so that an old one can be told that it is too old."""

import os


def claude_dir() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude")))


def state_path(*parts: str) -> str:
    return os.path.join(claude_dir(), "memory-recall", *parts)


def make_private_folder(folder: str) -> None:
    """Create a folder under the state folder, which only its owner may enter."""
    os.makedirs(state_path(), mode=0o700, exist_ok=True)
    os.makedirs(folder, mode=0o700, exist_ok=True)
