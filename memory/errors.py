"""Errors and warnings for the user. Runs on any Python 3."""

import sys


class UserError(Exception):
    """A failure that the user can fix, not a bug. Its message names the cause, and needs no traceback."""


def warn(message: str) -> None:
    print("memory-recall: " + "".join(filter(str.isprintable, message)), file=sys.stderr)
