"""Telling the user what went wrong. Runs on any Python 3."""

import sys


class UserError(Exception):
    """A failure that is the user's to mend, not a bug. Its message names the cause, and needs no traceback."""


def warn(message: str) -> None:
    print("memory-recall: " + "".join(filter(str.isprintable, message)), file=sys.stderr)
