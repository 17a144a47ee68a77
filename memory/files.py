"""Reading files within limits, and writing them so that neither a crash nor another writer loses anything.

A read that fails raises a UserError whose message starts with "it": the caller names the file.
"""

from __future__ import annotations

import json
import os
import stat
import time

from memory.errors import UserError
from memory.state import make_private_folder, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

MAX_FILE_BYTES = 2_000_000
WAIT_SECONDS = 2.0


class InUse(UserError):
    """Another program has locked the file, so a later read may work although the file has not changed."""


class ChangedMeanwhile(UserError):
    def __init__(self) -> None:
        super().__init__("it was changed in the meantime, so it was left alone")


def read_text(path: str, limit: int = MAX_FILE_BYTES) -> str:
    try:
        # A pipe or a device would never end.
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise UserError("it is not a regular file")
        with open(path, "rb") as file:
            text = decode(file.read(limit + 1 if status.st_size > limit else -1), limit)
    except OSError as error:
        if os.name == "nt" and isinstance(error, PermissionError):
            raise InUse("it cannot be read (another program has locked it, or you may not read it)") from None
        raise UserError(f"it cannot be read ({error.strerror})") from None
    if "\0" in text:
        raise UserError("it has NUL bytes, as UTF-16 or a binary file does; save all of it as UTF-8")
    return text


def decode(data: bytes, limit: int = MAX_FILE_BYTES) -> str:
    """UTF-8 text with no byte order mark and with `\\n` line ends."""
    if len(data) > limit:
        raise UserError(f"it is larger than the limit of {limit:,} bytes")
    try:
        return data.decode("utf-8").removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise UserError(f"it is not UTF-8 (see byte {error.start}); save it as UTF-8") from None


def parse_json(text: str, *, unique_keys: bool = False) -> Any:
    """Lone surrogates are dropped: JSON can carry them, but SQLite, terminals and the API refuse them."""
    try:
        value = json.loads(text, object_pairs_hook=unique_dict if unique_keys else None)
        if "\\ud" in text or "\\uD" in text:
            value = json.loads(json.dumps(value, ensure_ascii=False).encode("utf-8", "ignore"))
    except (ValueError, RecursionError) as error:
        raise UserError(f"it is not valid JSON ({error})") from None
    return value


def unique_dict(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Like `dict`, but a repeated key is an error, since its first value would be lost."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        if key in result:
            raise UserError(f"it has the key {key[:80]!a} twice; merge the two")
        result[key] = value
    return result


def read_json_object(path: str, limit: int = MAX_FILE_BYTES, *, unique_keys: bool = False) -> dict[str, Any]:
    """The object in a settings file. A missing or empty file is an empty object."""
    text = "" if is_absent(path) else read_text(path, limit).rstrip()
    document = parse_json(text or "{}", unique_keys=unique_keys)
    if not isinstance(document, dict):
        raise UserError("it must contain a JSON object")
    return document


def is_absent(path: str) -> bool:
    """Unlike `not os.path.exists`, False for a broken link, and for a file in a folder that may not be read."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, (FileNotFoundError, NotADirectoryError))
    return False


def is_number(value: object) -> bool:
    """Whether a value from JSON is a number. Python would also count true, false and NaN."""
    return isinstance(value, (int, float)) and not isinstance(value, bool) and value == value


def write_atomically(path: str, text: str, *, private: bool = False, edit_of: bytes | None = None) -> None:
    """Readers see the old file or the new one, never a part. A link stays a link, and a file keeps its permissions.

    With `edit_of`, the file is replaced only if it still has these bytes, and it keeps its date.
    """
    import shutil  # Slow to import, and the hooks rarely write.

    if os.path.exists(path) and not os.path.isfile(path):
        raise UserError(f"{path} is not a regular file")
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{os.urandom(6).hex()}.tmp")

    def replace() -> None:
        if edit_of is not None:
            with open(path, "rb") as current:
                if current.read() != edit_of:
                    raise ChangedMeanwhile
        os.replace(draft, path)

    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if private else 0o666)) as file:
            file.write(text.encode("utf-8", "replace"))
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(path) and not private:
            (shutil.copymode if edit_of is None else shutil.copystat)(path, draft)
        retry_if_locked(path, replace)
    finally:
        if os.path.exists(draft):
            # Windows does not delete a read-only file.
            os.chmod(draft, 0o600)
            os.unlink(draft)


def retry_if_locked(path: str, change: Callable[[], None]) -> None:
    """Windows refuses to replace, rename or delete an open file. Hooks and virus scanners keep one open briefly."""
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


def find_program(name: str) -> str:
    """Its path, or "". On Windows `shutil.which` would first try the working folder, which is a repository."""
    endings = (".exe", ".cmd") if os.name == "nt" else ("",)
    folders = filter(os.path.isabs, os.get_exec_path())
    paths = (os.path.join(folder, name + ending) for folder in folders for ending in endings)
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), "")


class exclusively:
    """`with exclusively(name):` admits one process at a time.

    It uses SQLite's lock, which works on every platform and ends with the process that has it.
    """

    def __init__(self, name: str, wait: float = 30.0) -> None:
        self._name, self._wait = name, wait

    def __enter__(self) -> None:
        import sqlite3  # Slow to import, and a hook that exits early needs no database.

        make_private_folder(state_path("locks"))
        self._lock = sqlite3.connect(state_path("locks", self._name), timeout=self._wait, isolation_level=None)
        try:
            self._lock.execute("PRAGMA journal_mode = OFF")
            self._lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            self._lock.close()
            raise UserError(f"could not take the {self._name} lock within {self._wait:g} s: {error}") from None

    def __exit__(self, *_: object) -> None:
        self._lock.close()
