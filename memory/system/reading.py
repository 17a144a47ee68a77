"""Reading the user's files, within limits. A failure is a UserError whose message leaves the path to the caller."""

from __future__ import annotations

import json
import os
import stat

from memory.errors import UserError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_FILE_BYTES = 2_000_000


class InUse(UserError):
    """A failure that may pass although the file does not change."""


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> str:
    try:
        # A pipe or a device would never end.
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UserError("it is not a regular file")
        with open(path, "rb") as file:
            return decode(file.read(limit + 1 if status.st_size > limit else -1), limit)
    except OSError as error:
        if os.name == "nt" and isinstance(error, PermissionError):
            raise InUse("it cannot be read (another program has locked it, or you may not read it)") from None
        raise UserError(f"it cannot be read ({error.strerror})") from None


def decode(data: bytes, limit: int = MAX_FILE_BYTES) -> str:
    """UTF-8 text with no byte order mark and with `\\n` line ends."""
    if len(data) > limit:
        raise UserError(f"it is larger than the limit of {limit:,} bytes")
    try:
        return data.decode("utf-8").removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise UserError(f"it is not UTF-8 (see byte {error.start}); save it as UTF-8") from None


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        has_trailing_comma = text[: error.pos + 1].rstrip("}] \t\n").endswith(",") and text[error.pos :][:1] in ",}]"
        cause = "a trailing comma" if has_trailing_comma else error.msg
        if text.startswith(("//", "/*", "#", "```"), error.pos):
            cause = "a comment or a code fence"
        line = f"line {error.lineno}, " if "\n" in text else ""
        raise UserError(f"it is not valid JSON ({cause}: {line}column {error.colno})") from None
    except (RecursionError, ValueError):
        raise UserError("its JSON is nested too deeply, or holds too long a number") from None


def read_json_object(path: str, limit: int = MAX_FILE_BYTES) -> dict[str, Any]:
    """The object in a settings file. A missing or empty file is an empty object."""
    document = parse_json(read_text(path, limit).rstrip() or "{}") if os.path.exists(path) else {}
    if not isinstance(document, dict):
        raise UserError("it must hold a JSON object")
    return document


def is_number(value: object) -> bool:
    """Whether a value from JSON is a number. Python would also count true, false and NaN."""
    return isinstance(value, (int, float)) and not isinstance(value, bool) and value == value
