"""The commands that keep the stores in order: capture, review, audit, dedupe and check."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memory.claude.sessions import choose_transcripts
from memory.cli.common import (
    Args,
    Commands,
    ModelRun,
    add_command,
    add_curating_options,
    add_model_options,
    emit,
    indented,
    note_json,
    open_library,
    open_stores,
    person,
    positive,
    tell,
)
from memory.curate import audit, capture, dedupe, review
from memory.curate.check import check_paths
from memory.errors import UserError
from memory.files import exclusively
from memory.judge import Judge, ModelError
from memory.library import Library
from memory.notes.note import Note
from memory.project import PROJECT_STORE, Project
from memory.text.strings import counted


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "capture", _capture)
    parser.add_argument("transcripts", nargs="*", metavar="TRANSCRIPT", help="default: this project's newest")
    parser.add_argument("--last", type=positive, default=1, metavar="N", help="sessions (default: %(default)s)")
    add_model_options(parser)

    parser = add_command(commands, "review", _review)
    parser.add_argument("decision", nargs="?", choices=("approve", "reject"), help="default: list what waits")
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--by", metavar="NAME", help="who decided (default: your account's name)")

    parser = add_command(commands, "audit", _audit)
    parser.add_argument("ids", nargs="*", metavar="ID", help="default: every live note")
    parser.add_argument("--panel", action="append", metavar="MODEL", help="a judge (default: curation.panel)")
    parser.add_argument("--show-rubric", action="store_true", help="print the rubric as JSON, to save and edit")
    add_curating_options(parser)

    add_curating_options(add_command(commands, "dedupe", _dedupe))

    parser = add_command(commands, "check", _check)
    meaning = "a repository, a folder of notes, or files (default: this repository)"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=meaning)


def _capture(args: Args) -> int:
    """Draft notes from a session.

    It keeps those that a judge finds true to the session, and resumes where it stopped.
    """
    library = open_stores()
    paths = map(os.path.realpath, choose_transcripts(library.project, args.transcripts, args.last))
    outcomes: list[capture.Outcome] = []
    failure = ""
    with exclusively("capture", wait=5), ModelRun(args) as run:
        model = run.connect(args.model)
        unfinished = [] if args.transcripts else library.annotations.unfinished_captures(library.project.main_root)
        unread = {path: list(capture.unread_excerpts(library, path)) for path in (*paths, *unfinished)}
        run.plan(sum(map(len, unread.values())), "and one or more for each draft", resumable=True)
        try:
            for path, excerpts in unread.items():
                outcomes.extend(capture.capture(library, path, excerpts, model))
        except ModelError as error:
            failure = str(error)
            tell(f"stopped, and will go on from there next time: {failure}")
    lines = [
        f"{outcome.result}: {outcome.description}\n    {outcome.id and outcome.id + ': '}{outcome.reason}"
        for outcome in outcomes
    ]
    if any(outcome.result == "pending" for outcome in outcomes):
        lines.append("Pending notes wait for `memory review`.")
    data = {"notes": outcomes, "failure": failure or None, "usage": run.meter.usage()}
    emit(args.json, data, lines if lines or failure else ["Nothing new was worth a note."])
    return int(bool(failure))


def _review(args: Args) -> None:
    """List the notes that wait for you, or approve or reject some."""
    library = open_library()
    if not args.decision:
        waiting = review.awaiting_review(library)
        closing = "Decide with `memory review approve ID` or `memory review reject ID`."
        lines = [*(line for note in waiting for line in _waiting_lines(note)), closing]
        emit(args.json, waiting, lines if waiting else ["Nothing awaits review."])
        return
    if not args.ids:
        raise UserError(f"name the notes to {args.decision}")
    notes = _find_all(library, args.ids)
    for note in notes:
        review.decide(library, note, approve=args.decision == "approve", by=person(args))
    decided = [library.find(note.key) for note in notes]
    lines = [f"{note.id} is {note.hidden or 'live'}." for note in decided]
    emit(args.json, [note_json(note) for note in decided], lines)


def _waiting_lines(note: review.Waiting) -> Iterator[str]:
    yield f"{note.id} ({note.kind})\n{indented(note.text)}\n  Why it waits: {note.reason}"
    if note.supersedes and note.kind == "pending":
        yield f"  It would supersede: {', '.join(note.supersedes)}"
    if note.occasions and note.kind == "pending":
        yield f"  It would be injected: {', '.join(note.occasions)}"
    yield f"  Evidence:\n{indented(note.evidence, '    | ')}\n" if note.evidence else ""


def _audit(args: Args) -> int:
    """Score the notes, and propose to retire the poor ones.

    A note is poor if it scores low against the rubric, and a panel agrees.
    """
    rubric = audit.note_rubric(args.rubric)
    if args.show_rubric:
        tell(f"to edit the rubric, save this as {audit.own_rubric_path()}")
        emit(True, rubric, [])
        return 0
    library = open_stores()
    notes = _find_all(library, args.ids) or library.live()
    with ModelRun(args) as run:
        model, judges = run.connect_if_possible(), []
        if model:
            names = dict.fromkeys(args.panel or library.config["curation.panel"])
            judges = [Judge(name, run.connect(name)) for name in names] or audit.one_model_panel(model)
            run.plan(len(notes), f"and {len(judges)} more for each note that scores low")
        results = audit.audit(library, notes, rubric, model, judges)
    if args.apply:
        results = audit.retire(library, notes, results)
    poor = sum(result.retire for result in results)
    lines = [line for result in sorted(results, key=lambda result: result.score or 0) for line in _audit_lines(result)]
    action = "Retired" if args.apply else "With --apply this would retire"
    lines.append(f"Audited {counted(len(notes), 'note')}." + (f" {action} {poor:,}." if poor else ""))
    emit(args.json, {"notes": results, "applied": args.apply, "usage": run.meter.usage()}, lines)
    return int(any(result.errors for result in results))


def _audit_lines(result: audit.Audited) -> Iterator[str]:
    if result.score is None and not (result.flaws or result.errors):
        return
    scores = {"score": result.score, "panel": result.panel_score}
    labels = [f"{name} {value:.0f}" for name, value in scores.items() if value is not None]
    if result.retire:
        labels.append("retire")
    yield f"{result.id}  {', '.join(labels)}".rstrip()
    failures = [f"failed: {error}" for error in result.errors]
    yield from (f"    {remark}" for remark in (result.summary, *result.flaws, *failures) if remark)


def _dedupe(args: Args) -> int:
    """Find near-duplicates, and propose to keep the best of each group.

    A tie keeps both; a conflict goes to review.
    """
    rubric, library = audit.note_rubric(args.rubric), open_stores()
    groups = dedupe.find_groups(library)
    with ModelRun(args) as run, library.batch:
        model = run.connect_if_possible() if groups else None
        if model:
            run.plan(sum(group.max_calls for group in groups), "at most")
            judged = (dedupe.judge_group(library, group, model, rubric) for group in groups)
            groups = [dedupe.apply_group(library, group) if args.apply else group for group in judged]
    data = [
        {
            "ids": [note.id for note in group.members],
            "similarity": group.similarity,
            "relation": group.relation or None,
            "reason": group.reason,
            "retire": [note.id for note in group.duplicates],
            "kept": group.kept,
            "error": group.error or None,
        }
        for group in groups
    ]
    lines = [line for group in groups for line in _group_lines(group, args.apply)] or ["No near-duplicates."]
    emit(args.json, {"groups": data, "applied": args.apply, "usage": run.meter.usage()}, lines)
    return int(any(group.error for group in groups))


def _group_lines(group: dedupe.Group, is_applied: bool) -> Iterator[str]:
    yield f"{', '.join(note.id for note in group.members)} ({group.similarity:.0%} alike)"
    if group.relation:
        yield f"    {group.relation}: {group.reason}"
    yield from (f"    {name} stays, since {reason}" for name, reason in group.kept.items())
    if group.duplicates:
        action = "retired" if is_applied else "--apply would retire"
        yield f"    {action} {', '.join(note.id for note in group.duplicates)}"
    if group.error:
        yield f"    left alone: {group.error}"
    elif group.relation == "conflict":
        yield f"    {'sent' if is_applied else '--apply would send them'} to `memory review`"
    elif group.relation and not group.duplicates:
        yield "    all are kept"


def _check(args: Args) -> int:
    """Name each problem in a repository's notes.

    It exits 1 if there is one, for CI and pre-commit.
    """
    project = Project(os.getcwd())
    if not (args.paths or project.is_repository or os.path.isdir(os.path.join(project.root, PROJECT_STORE))):
        raise UserError("this folder is in no repository; name the notes to check")
    count, found = check_paths(args.paths or [project.root])
    if not (count or args.paths):
        tell("this repository has no notes. To check a store that `memory stores` lists, give its path")
    here = os.path.join(project.folder, "")
    lines = [f"{finding.path.removeprefix(here)}: {finding.problem}" for finding in found]
    lines.append(f"Checked {counted(count, 'file')}, and found {counted(len(found), 'problem')}.")
    problems = [{"path": finding.path, "kind": finding.kind, "problem": finding.problem} for finding in found]
    emit(args.json, {"checked": count, "faults": problems}, lines)
    return int(bool(problems))


def _find_all(library: Library, names: list[str]) -> list[Note]:
    return list({note.key: note for note in map(library.find, names)}.values())
