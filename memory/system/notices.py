"""Things that the user is told once. Runs on any Python 3."""

import os

from memory.system.checksum import checksum
from memory.system.state import make_private_folder, state_path


def is_news(*topic: str) -> bool:
    """True the first time that any process asks about this topic."""
    marker = state_path("notices", checksum(*topic))
    if os.path.exists(marker):
        return False
    try:
        make_private_folder(os.path.dirname(marker))
        os.close(os.open(marker, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except OSError:
        # What cannot be marked as told would be told on every prompt.
        return False
    return True
