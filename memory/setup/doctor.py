"""Checking each thing that recall depends on, and saying how to mend it."""

from __future__ import annotations

import sqlite3
import sys
from collections.abc import Callable, Iterator

from memory.errors import UserError
from memory.library import Library
from memory.search.index import require_fts5
from memory.setup.checks import (
    FAIL,
    OK,
    WARN,
    Check,
    automatic,
    config,
    hooks,
    models,
    moved_project,
    pinned,
    reach,
    stores,
)
from memory.system.state import state_path


def examine(library: Library, *, call_judge: bool) -> list[Check]:
    checks = [Check("python", OK, f"{sys.version.split()[0]} at {sys.executable}")]
    examinations: list[tuple[str, str, Callable[[Library], Iterator[Check]]]] = [
        ("fts5", "use a Python from python.org, Homebrew or your distribution", _fts5),
        ("hook", "mend that file", hooks.examine),
        ("config", "mend that file", config.examine),
        ("index", f"make {state_path()} writable", stores.examine),
        ("pinned", f"make {state_path()} writable", pinned.examine),
        ("cues", f"make {state_path()} writable", reach.examine),
        ("moved", "mend or delete that file", moved_project.examine),
        ("judge", f"make {state_path()} writable", lambda library: models.examine(library, call_judge)),
        ("automatic", f"make {state_path()} writable", automatic.examine),
    ]
    for name, fix, examination in examinations:
        try:
            checks.extend(examination(library))
        except (UserError, OSError, sqlite3.Error) as error:
            checks.append(Check(name, WARN if name in ("moved", "judge", "automatic") else FAIL, str(error), fix))
    return checks


def _fts5(library: Library) -> Iterator[Check]:
    require_fts5()
    yield Check("fts5", OK, f"SQLite {sqlite3.sqlite_version}")
