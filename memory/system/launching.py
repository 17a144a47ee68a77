"""The command line that runs one of our handlers with this very interpreter and this very copy of the package."""

from __future__ import annotations

import os
import sys

PACKAGE_PARENT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
# Through -c, because Python exits 2 for a missing script, and Claude Code would then block the prompt.
BOOT = (
    "import sys\n"
    "sys.path.append(sys.argv[1])\n"
    "try: from memory.entry import serve\n"
    "except Exception as error: print('memory-recall: its files are missing or broken:', error, file=sys.stderr)\n"
    "else: serve(sys.argv[2], 'settings')"
)


def hook_command(handler: str) -> list[str]:
    return [sys.executable, "-I", "-S", "-X", "utf8", "-c", BOOT, PACKAGE_PARENT, handler]
