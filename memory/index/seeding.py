"""Starting an index from one that differs only in its packages' stores, so that a `cd` costs a copy and no reading."""

from __future__ import annotations

import os
import sqlite3
from contextlib import suppress

from memory.index import note_rows


def seed(path: str, family: str, shared_stores: int) -> None:
    """The names of all such indexes start with `family`. On any failure the index is simply built anew."""
    folder, draft = os.path.dirname(path), f"{path}.{os.getpid()}.seed"
    try:
        names = (name for name in os.listdir(folder) if name.startswith(family) and name.endswith(".db"))
        relatives = [os.path.join(folder, name) for name in names if name != os.path.basename(path)]
        if relatives:
            _copy(max(relatives, key=os.path.getmtime), draft, shared_stores)
            # Unlike a rename, this fails if another hook has made the index meanwhile.
            os.link(draft, path)
    except (OSError, sqlite3.Error):
        pass
    finally:
        with suppress(OSError):
            os.unlink(draft)


def _copy(source_path: str, path: str, shared_stores: int) -> None:
    os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    source, db = sqlite3.connect(source_path, timeout=0.3, isolation_level=None), sqlite3.connect(path)
    try:
        # A backup would wait for a lock for ever, so the lock is taken first.
        source.execute("BEGIN")
        source.execute("SELECT count(*) FROM progress").fetchall()
        db.execute("PRAGMA synchronous = OFF")
        source.backup(db)
        for (file,) in db.execute("SELECT file FROM sources WHERE store >= ?", (shared_stores,)).fetchall():
            note_rows.remove_file(db, file)
        db.execute("DELETE FROM folders WHERE store >= ?", (shared_stores,))
        # A glob may now have a file that a package's store had.
        db.execute("UPDATE folders SET signature = NULL")
        db.commit()
    finally:
        source.close()
        db.close()
