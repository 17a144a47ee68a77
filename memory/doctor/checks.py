"""Checking each thing that recall depends on, and saying how to mend it."""

from __future__ import annotations

import sqlite3
import sys
from collections.abc import Callable, Iterator

from memory.doctor import FAIL, OK, WARN, Check
from memory.doctor import hooks
from memory.errors import UserError
from memory.index.index import require_fts5
from memory.library import Library
from memory.setup.checks import automatic, config, hooks, models, moved_project, pinned, reach, stores
from memory.state import state_path


def run_checks(library: Library, *, call_judge: bool = False) -> list[Check]:
    checks = [Check("python", OK, f"{sys.version.split()[0]} at {sys.executable}")]
    make_writable = f"make {state_path()} writable"
    # Each with the status and the fix for when the examination itself fails.
    examinations: list[tuple[str, Callable[[Library], Iterator[Check]], str, str]] = [
        ("fts5", _fts5, FAIL, "use a Python from python.org, Homebrew or your distribution"),
        ("hook", hooks.examine, FAIL, "mend that file"),
        ("config", config.examine, FAIL, "mend that file"),
        ("index", stores.examine, FAIL, make_writable),
        ("pinned", pinned.examine, FAIL, make_writable),
        ("cues", reach.examine, FAIL, make_writable),
        ("moved", moved_project.examine, WARN, "mend or delete that file"),
        ("judge", lambda library: models.examine(library, call_judge), WARN, make_writable),
        ("automatic", automatic.examine, WARN, make_writable),
    ]
    for name, examination, status, fix in examinations:
        try:
            checks.extend(examination(library))
        except (UserError, OSError, sqlite3.Error) as error:
            checks.append(Check(name, status, str(error), fix))
    return checks


def _fts5(library: Library) -> Iterator[Check]:
    require_fts5()
    yield Check("fts5", OK, f"SQLite {sqlite3.sqlite_version}")


def works(checks: list[Check]) -> bool:
    return all(check.status != FAIL for check in checks)


def describe(checks: list[Check]) -> list[str]:
    """The lines that `memory doctor` prints."""
    lines = []
    for check in checks:
        lines.append(f"{check.status:4}  {check.name:9} {check.detail}")
        if check.fix:
            lines.append(f"{'':16}{'tip' if check.status == OK else 'fix'}: {check.fix}")
    if not works(checks):
        return [*lines, "", "Recall does not work."]
    has_warnings = any(check.status == WARN for check in checks)
    return [*lines, "", "Nothing failed; see the warnings." if has_warnings else "All is well."]
