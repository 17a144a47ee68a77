"""Writing files so that neither a kill nor another writer loses anything."""

from __future__ import annotations

import os
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from memory.errors import UserError
from memory.state import make_private_folder, state_path
from memory.system.files_in_use import retry_if_locked


class ChangedMeanwhile(UserError):
    def __init__(self) -> None:
        super().__init__("it was changed in the meantime, so it was left alone")


def write_atomically(path: str, text: str, *, private: bool = False, edit_of: bytes | None = None) -> None:
    """Readers see the old file or the new one, whole. A link stays a link, and a file keeps its permissions.

    An edit keeps the file's date too, and is made only if the file still holds `edit_of`.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        raise UserError(f"{path} is not a regular file")
    path = os.path.realpath(path)
    folder = os.path.dirname(path)
    os.makedirs(folder, exist_ok=True)
    draft = os.path.join(folder, f".{secrets.token_hex(6)}.tmp")

    def replace() -> None:
        if edit_of is not None and Path(path).read_bytes() != edit_of:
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
        with suppress(FileNotFoundError):
            # Windows does not delete a read-only file.
            os.chmod(draft, 0o600)
            os.unlink(draft)


@contextmanager
def exclusively(name: str, wait: float = 30.0) -> Iterator[None]:
    """One process at a time. SQLite's lock works on every platform, and ends with the process that holds it."""
    make_private_folder(state_path("locks"))
    with closing(sqlite3.connect(state_path("locks", name), timeout=wait, isolation_level=None)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise UserError(f"could not take the {name} lock within {wait:g} s: {error}") from None
        yield
