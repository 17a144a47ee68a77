"""The problems that can be found in notes without a model. check, audit, review and doctor each show some."""

from __future__ import annotations

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import zip_longest
from typing import NamedTuple

from memory.config import repository_config
from memory.errors import UserError, warn
from memory.files import find_program, read_text
from memory.library import Library
from memory.notes.note import PENDING, Note
from memory.notes.stores import Store, repository_stores
from memory.notes.triggers import trigger_problems, values_of
from memory.notes.visibility import referenced_id
from memory.project import PROJECT_STORE, Project, is_inside
from memory.text.globs import covers, fixed_paths, longest_literal, may_cover_below
from memory.text.secrets import redact
from memory.text.strings import visible
from memory.text.tokens import tokenize

# What fails `memory check`.
ERRORS = ("unreadable", "conflict", "secret", "supersedes", "files", "trigger")
# Processor seconds for matching all globs against the project's files. After that, a glob is assumed to match.
GLOB_SECONDS = 10.0
_LONG_NOTE_CHARS = 10_000
_MIN_TERMS = 3


class Finding(NamedTuple):
    kind: str
    path: str
    problem: str
    # The notes concerned, the one at `path` first. A file that cannot be read has none.
    notes: tuple[Note, ...] = ()
    # Only for the kinds that doctor shows.
    fix: str = ""


def findings(library: Library, kinds: Collection[str], notes: Sequence[Note] | None = None) -> list[Finding]:
    """The findings of these kinds, with no secret in their text. Given `notes`, it checks those and not all."""
    live = library.live() if notes is None else notes
    # Generators, so that only the checks that were asked for run.
    checks = {
        ("unreadable", "conflict"): _skipped_files(library),
        ("secret",): _secrets(library, notes),
        ("supersedes",): _unknown_references(library, live),
        ("files",): _unmatched_files(live),
        ("trigger",): _dead_triggers(live),
        ("description", "short", "long"): _poor_texts(live),
        ("pending",): _pending(library),
        ("contradiction",): _contradictions(library, live),
    }
    found = (finding for its_kinds, check in checks.items() if set(its_kinds) & set(kinds) for finding in check)
    return [finding._replace(problem=redact(finding.problem)) for finding in found if finding.kind in kinds]


def _skipped_files(library: Library) -> Iterator[Finding]:
    for path, cause in library.problems():
        if "merge conflict" in cause:
            yield Finding("conflict", path, cause, fix="resolve the conflict")
        else:
            yield Finding("unreadable", path, cause, fix="correct it, move it out, or list it in retrieval.exclude")


def _secrets(library: Library, notes: Sequence[Note] | None) -> Iterator[Finding]:
    """Whole files are read, since a secret may also be in a hidden note, a comment or an unknown field."""
    by_path: dict[str, list[Note]] = defaultdict(list)
    for note in library.notes() if notes is None else notes:
        by_path[note.path].append(note)
    for path in library.files() if notes is None else list(by_path):
        try:
            text = "" if os.path.islink(path) else visible(read_text(path))
        except UserError:
            continue
        lines = enumerate(zip_longest(text.split("\n"), redact(text).split("\n")), 1)
        if line := next((number for number, (before, after) in lines if before != after), 0):
            affected = tuple(note for note in by_path[path] if not note.anchor or redact(note.text) != note.text)
            yield Finding("secret", path, f"line {line} seems to contain a secret", affected)


def _unknown_references(library: Library, notes: Sequence[Note]) -> Iterator[Finding]:
    # A file that cannot be read can still be superseded.
    stems = {referenced_id(os.path.basename(path)) for path in library.files()}
    for note in notes:
        for reference in note.supersedes:
            name = referenced_id(reference).rpartition("/")[2]
            if name not in stems and name.partition("#")[0] not in stems:
                problem = f"it supersedes {reference}, which does not exist"
                yield Finding("supersedes", note.path, problem, (note,))


def _unmatched_files(notes: Sequence[Note]) -> Iterator[Finding]:
    deadline, may_match = time.process_time() + GLOB_SECONDS, cache(_may_match)
    for note in notes:
        # A global note's `files` may be meant for another project.
        for pattern in values_of(note, "files") if note.store.scope != "global" else ():
            forms = {pattern, note.store.package + pattern.lstrip("/")} if note.store.package else {pattern}
            is_checked = not pattern.startswith(("!", "~"))
            if is_checked and not any(may_match(form, note.store.project, deadline) for form in forms):
                yield Finding("files", note.path, f"its `files` has {pattern}, which matches nothing", (note,))


def _may_match(pattern: str, project: Project, deadline: float) -> bool:
    """False only if no file matches. Nothing outside the project is looked at, since the pattern may be untrusted."""
    starts = {path: os.path.join(project.root, path) for path in fixed_paths(pattern)}
    if not starts or not all(project.contains(os.path.realpath(place)) for place in starts.values()):
        return True
    literal = longest_literal(pattern)
    waiting = [path for path, place in starts.items() if os.path.lexists(place)]
    try:
        while waiting:
            path = waiting.pop()
            if path and literal in path and covers([pattern], path, deadline):
                return True
            place = os.path.join(project.root, path)
            is_folder = os.path.isdir(place) and (path in starts or not os.path.islink(place))
            if is_folder and (path in starts or may_cover_below(pattern, path, deadline)):
                waiting += [f"{path}/{name}".lstrip("/") for name in os.listdir(place) if name != ".git"]
    except OSError:  # Also the deadline's TimeoutError.
        return True
    return False


def _dead_triggers(notes: Sequence[Note]) -> Iterator[Finding]:
    for note in notes:
        for problem in trigger_problems(note, trusted=not note.has_untrusted_triggers):
            field = problem.split("`")[1].partition(":")[0]
            fix = f"correct it in the file, or run `memory edit {note.id} --clear {field} --{field} VALUE`"
            yield Finding("trigger", note.path, problem, (note,), fix)


def _poor_texts(notes: Sequence[Note]) -> Iterator[Finding]:
    for note in notes:
        if not note.description:
            yield Finding("description", note.path, "it has no description", (note,))
        if not note.sets_triggers and len(set(tokenize(note.text))) < _MIN_TERMS:
            yield Finding("short", note.path, "it has too few words to be found by", (note,))
        if len(note.text) > _LONG_NOTE_CHARS:
            yield Finding("long", note.path, f"at {len(note.text):,} characters it is only ever shown in part", (note,))


def _pending(library: Library) -> Iterator[Finding]:
    for note in library.notes():
        if note.hidden == PENDING:
            yield Finding("pending", note.path, library.annotation(note).get("doubt", "It is pending."), (note,))


def _contradictions(library: Library, notes: Sequence[Note]) -> Iterator[Finding]:
    """As dedupe recorded them. One ends when either note is hidden or reworded."""
    by_version = {note.version: note for note in notes}
    for note in notes:
        conflict = library.annotation(note).get("conflict", {})
        if conflict.get("version") == note.version and (rival := by_version.get(conflict["with"])):
            problem = f"It contradicts {rival.id}: {conflict.get('reason', '')}"
            yield Finding("contradiction", note.path, problem, (note, rival))


def check_paths(paths: Sequence[str]) -> tuple[int, list[Finding]]:
    """Check repositories, folders of notes or files, without the user's settings or state.

    Returns the number of files checked, and the findings. A repository's file that is in none of its stores is not
    a note, so pre-commit may pass any files.
    """
    by_root: dict[str, list[str]] = defaultdict(list)
    for path in paths:
        if not os.path.lexists(path):
            raise UserError(f"{path} does not exist")
        folder, name = (path, "") if os.path.isdir(path) else os.path.split(path)
        by_root[Project(folder).root].append(os.path.normpath(os.path.join(os.path.realpath(folder), name)))
    results = [_check_project(Project(root), places) for root, places in by_root.items()]
    found = [finding for _, its_findings in results for finding in its_findings]
    return sum(count for count, _ in results), sorted(found, key=lambda finding: finding.path)


def _check_project(project: Project, places: list[str]) -> tuple[int, list[Finding]]:
    config, listed = repository_config(project), project_files(project)
    stores, refusals = repository_stores(project, config, _package_stores(project, listed))
    for problem in (*config.problems, *refusals):
        warn(problem)
    library = Library.of_stores(project, _with_named_folders(stores, project, places))
    named = set(places)
    folders = [place for place in named - {project.root} if os.path.isdir(place)]

    def is_wanted(path: str) -> bool:
        if path in named or any(is_inside(path, folder) for folder in folders):
            return True
        # Git lists a submodule, and not the files in it.
        parts = os.path.relpath(path, project.root).split(os.sep)
        is_ignored = listed and not any("/".join(parts[: at + 1]) in listed for at in range(len(parts)))
        return project.root in named and (os.path.isdir(path) or not is_ignored)

    found = {finding[:3]: finding for finding in findings(library, ERRORS) if is_wanted(finding.path)}
    return sum(map(is_wanted, library.files())), list(found.values())


def project_files(project: Project) -> set[str]:
    """Those that are committed or could be, relative to the root. Empty outside a repository, or without git."""
    listing = ["-c", "core.fsmonitor=false", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    try:
        output = subprocess.run([find_program("git"), *listing], cwd=project.root, capture_output=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return set()
    return {name.rstrip("/") for name in os.fsdecode(output.stdout).split("\0") if name}


def _package_stores(project: Project, files: Collection[str]) -> list[str]:
    splits = (name.partition(f"/{PROJECT_STORE}/") for name in files)
    packages = {package for package, found, _ in splits if found and "node_modules" not in package.split("/")}
    return [os.path.join(project.root, *package.split("/"), PROJECT_STORE) for package in sorted(packages)]


def _with_named_folders(stores: list[Store], project: Project, places: list[str]) -> list[Store]:
    """A named folder that is not one of the repository's stores is checked as a store too."""
    stores = [store for store in stores if os.path.exists(store.path)]
    for place in places:
        is_folder = os.path.isdir(place)
        if any(is_inside(place, store.path) or is_inside(store.path, place) for store in stores):
            continue
        if not project.is_repository:
            # The user's own notes, such as a private store. Their `files` are in some other project.
            stores.append(Store("global", place if is_folder else os.path.dirname(place), project))
        elif is_folder and place != project.root:
            stores.append(Store("other", place, project, from_repository=True))
    return stores
