"""Running every check, and the checks of the settings, the stores and the notes."""

from __future__ import annotations

import os
import shlex
import sqlite3
import sys
from collections.abc import Callable, Iterator
from glob import escape, glob

from memory.config import user_config_path
from memory.curate.check import findings
from memory.curate.enrich import cue_coverage
from memory.curate.stores import as_typed, unused_places
from memory.db import require_fts5
from memory.doctor import FAIL, OK, WARN, Check, background, hooks, models
from memory.errors import UserError
from memory.library import Library
from memory.recall.hook import try_start
from memory.recall.result import FULL
from memory.state import state_path
from memory.text.strings import counted, one_line


def run_checks(library: Library, *, call_judge: bool = False) -> list[Check]:
    checks = [Check("python", OK, f"{sys.version.split()[0]} at {sys.executable}")]
    try:
        require_fts5()
    except UserError as error:
        return [*checks, Check("fts5", FAIL, str(error), "use a Python from python.org, Homebrew or your distribution")]
    checks.append(Check("fts5", OK, f"SQLite {sqlite3.sqlite_version}"))

    # Each with the name and the status to report if it cannot run at all.
    groups: list[tuple[Callable[[Library], Iterator[Check]], str, str]] = [
        (hooks.examine, "hook", FAIL),
        (_config, "config", FAIL),
        (_stores, "store", FAIL),
        (_notes, "store", FAIL),
        (_index, "index", FAIL),
        (_pinned, "pinned", FAIL),
        (lambda library: models.examine(library, call_judge), "judge", WARN),
        (background.examine, "automatic", WARN),
    ]
    for examine, name, status in groups:
        try:
            checks.extend(examine(library))
        except (UserError, OSError, sqlite3.Error) as error:
            fix = f"make sure that you can read and write that file, and {state_path()}"
            checks.append(Check(name, status, str(error), fix))
    return checks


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


def _config(library: Library) -> Iterator[Check]:
    config = library.config
    for problem in config.problems:
        yield Check("config", FAIL if problem.stops_recall else WARN, problem.cause, problem.fix)
    if _config_stops_recall(library):
        return
    off = [key for key in ("retrieval.enabled", "retrieval.max_inject", "retrieval.max_chars") if not config[key]]
    for key in off:
        yield Check("config", FAIL, f"recall is turned off by {key}", _how_to_unset(key, config.sources[key]))
    if not config.problems and not off:
        yield Check("config", OK, user_config_path() if os.path.exists(user_config_path()) else "the defaults")


def _config_stops_recall(library: Library) -> bool:
    """If so, that problem is reported alone, without its symptoms."""
    return any(problem.stops_recall for problem in library.config.problems)


def _how_to_unset(key: str, source: str) -> str:
    if source == user_config_path():
        return f"run `memory config unset {key}`"
    return f"remove {key} from {source}" if os.path.isabs(source) else f"unset the environment variable {source}"


def _stores(library: Library) -> Iterator[Check]:
    notes = library.notes()
    for store in library.stores:
        hidden = [bool(note.hidden) for note in notes if note.store is store]
        if os.path.exists(store.path):
            counts = f"{hidden.count(False)} live" + (f", {hidden.count(True)} hidden" if any(hidden) else "")
            yield Check("store", OK, f"{store.scope}: {counts}, in {store.place}")
        # The one default among the "other" stores need not exist.
        elif store.scope == "other" and not store.path.endswith(os.path.join(".claude", "memory")):
            fix = f"create it, or run `memory stores remove {shlex.quote(as_typed(store.place, library.project))}`"
            yield Check("store", WARN, f"{store.path} does not exist", fix)
    for store, kind, files in unused_places(library):
        name = as_typed(store.named_as, library.project)
        tip = f"to read it, run `memory stores add {shlex.quote(name)}`"
        yield Check("found", OK, f"{name} is not read ({kind}, {counted(files, 'file')})", tip)


def _notes(library: Library) -> Iterator[Check]:
    for finding in findings(library, ("unreadable", "conflict")):
        yield Check("store", WARN, f"{finding.path} is skipped: {finding.problem}", finding.fix)
    for finding in findings(library, ("trigger",)):
        yield Check("trigger", WARN, f"{finding.path}: {finding.problem}", finding.fix)
    if waiting := findings(library, ("pending", "contradiction")):
        yield Check("review", OK, f"{counted(len(waiting), 'note')} to review", "run `memory review`")
    coverage = cue_coverage(library)
    if coverage.notes:
        yield Check("cues", OK, str(coverage), coverage.next_step)
    elif not _config_stops_recall(library):
        fix = 'run /memory-recall:setup in Claude Code, or save one with `memory add "..."`'
        yield Check("store", WARN, "there are no notes yet", fix)


def _index(library: Library) -> Iterator[Check]:
    path = library.index_path
    if library.is_in_memory:
        yield Check(
            "index", WARN, "it cannot be saved, so each prompt rebuilds it", f"make {state_path('cache')} writable"
        )
    else:
        yield Check("index", OK, f"{counted(library.count(), 'note')}, {os.path.getsize(path) / 1e6:.1f} MB, at {path}")
    for damaged in sorted(glob(os.path.join(escape(state_path()), "*.damaged-*"))):
        fix = "delete it, after saving what you need with the sqlite3 shell's .recover"
        yield Check("state", WARN, f"{damaged} is damaged, and was replaced by an empty database", fix)


def _pinned(library: Library) -> Iterator[Check]:
    start = try_start(library)
    fitting = start.notes(FULL)
    others = [choice.note for choice in start.choices if choice.outcome != FULL]
    if others:
        names, limit = one_line(", ".join(note.id for note in others), 1000), library.config["retrieval.max_chars"]
        detail = f"these do not fit in {limit:,} characters, so Claude gets only hints of them: {names}"
        yield Check("pinned", WARN, detail, "shorten some, or unpin them with `memory edit ID --no-pinned`")
    elif fitting:
        yield Check("pinned", OK, f"injected at the start of each session: {', '.join(note.id for note in fitting)}")
