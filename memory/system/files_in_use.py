"""Windows refuses to replace, rename or delete a file that is open. Hooks and virus scanners keep one open briefly."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from memory.errors import UserError

WAIT_SECONDS = 2.0


def retry_if_locked(path: str, change: Callable[[], None]) -> None:
    """Make a change to `path`, trying again for a while if Windows refuses it."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            return change()
        except PermissionError:
            if os.name != "nt":
                raise
            if time.monotonic() > deadline:
                raise UserError(f"{path} is read-only, or open in another program") from None
            time.sleep(0.02)
