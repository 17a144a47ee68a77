"""enrich, capture, audit, dedupe: the commands that put a model to work on notes."""

from __future__ import annotations

import math
from collections.abc import Iterator

from memory.cli.arguments import Args, Commands, add_command, file_text, open_stores, positive
from memory.cli.model_run import ModelRun, add_model_options
from memory.cli.output import counted, emit, tell
from memory.client.past_conversations import choose_transcripts
from memory.curate import audit, cues, dedupe
from memory.curate.capture import Capturer, Outcome
from memory.curate.retiring import forget
from memory.errors import UserError
from memory.judge import Judge, Model, ModelError, load_rubric
from memory.search.catalog import find_entry, live_notes, read_all
from memory.search.index import Index
from memory.system.atomic import exclusively
from memory.system.reading import parse_json


def register(commands: Commands) -> None:
    parser = add_command(commands, "enrich", _enrich)
    keyless = parser.add_mutually_exclusive_group()
    keyless.add_argument("--list", action="store_true", help="only list the notes that need cues")
    keyless.add_argument("--stdin", action="store_true", help='take cues as JSON: {"id": ["cue", ...]}')
    parser.add_argument("--limit", type=positive, metavar="N", help="at most this many notes")
    add_model_options(parser)

    parser = add_command(commands, "capture", _capture)
    parser.add_argument("transcripts", nargs="*", metavar="TRANSCRIPT", help="default: this project's newest")
    parser.add_argument("--last", type=positive, default=1, metavar="N", help="how many (default: %(default)s)")
    add_model_options(parser)

    auditing, deduping = add_command(commands, "audit", _audit), add_command(commands, "dedupe", _dedupe)
    auditing.add_argument("ids", nargs="*", metavar="ID", help="default: every live note")
    auditing.add_argument("--panel", action="append", metavar="MODEL", help="a judge (default: curation.panel)")
    auditing.add_argument("--show-rubric", action="store_true", help="print the rubric as JSON, to save and edit")
    for parser in (auditing, deduping):
        parser.add_argument("--apply", action="store_true", help="make the changes, and do not only propose them")
        parser.add_argument("--no-model", action="store_true", help="report only what plain code can find")
        parser.add_argument("--rubric", metavar="FILE", help="default: audit-rubric.json in the state folder, if any")
        add_model_options(parser)


def _enrich(args: Args) -> int:
    """Write cues for the notes that lack them or have changed. Stop it at any time; it resumes."""
    index = open_stores().index
    if args.stdin:
        return _report_cues(args, index, _take_cues(index))
    needy = cues.needing_cues(index)
    notes = needy[: args.limit]
    if args.list:
        data = [{"id": entry.id, "path": entry.path, "text": cues.text_for_cues(note)} for entry, note in notes]
        lines = [f"{len(needy):,} of the notes need cues." + f" {cues.GUIDANCE}" * bool(needy)]
        emit(args.json, data, lines + ["\nid: {id}\n{text}".format(**each) for each in data])
        return 0
    outcomes: dict[str, str] = {}
    with ModelRun(args) as run:
        if notes:
            model = run.connect(args.model)
            run.plan(math.ceil(len(notes) / cues.BATCH_SIZE), f"for {counted(len(notes), 'note')}", resumable=True)
            try:
                for entry, failure in cues.enrich(index, notes, model):
                    outcomes[entry.id] = failure
            except ModelError as error:
                outcomes[notes[len(outcomes)][0].id] = f"stopped here: {error}"
    return _report_cues(args, index, outcomes, usage=run.meter.usage())


def _take_cues(index: Index) -> dict[str, str]:
    text = file_text("-")
    try:
        given = parse_json(text)
    except UserError as error:
        raise UserError(f"standard input: {error}") from None
    # Claude Code asks for approval of any command with a quote inside braces, so the skill sends pairs.
    if isinstance(given, list) and all(isinstance(pair, list) and len(pair) == 2 for pair in given):
        given = {str(name): lines for name, lines in given}
    if not isinstance(given, dict):
        raise UserError('the cues must be JSON like {"id": ["cue", ...]} or [["id", ["cue", ...]]]')
    by_id, outcomes = {entry.id: entry for entry in index.entries()}, {}
    for name, lines in given.items():
        try:
            entry = by_id.get(name) or find_entry(index, name)
            cues.save_cues(index, entry, entry.read(), lines)
            outcomes[name] = ""
        except (UserError, OSError) as error:
            outcomes[name] = str(error)
    return outcomes


def _report_cues(args: Args, index: Index, outcomes: dict[str, str], **more: object) -> int:
    failed = {name: failure for name, failure in outcomes.items() if failure}
    for name, failure in failed.items():
        tell(f"{name}: {failure}")
    enriched, remaining = [name for name in outcomes if name not in failed], len(cues.needing_cues(index))
    line = f"Saved cues for {counted(len(enriched), 'note')}; {remaining:,} still need them."
    emit(args.json, {"enriched": enriched, "failed": failed, "remaining": remaining, **more}, [line])
    return int(bool(failed))


def _capture(args: Args) -> int:
    """Draft notes from a conversation, and keep those that a judge finds true to it. It resumes where it stopped."""
    workspace = open_stores()
    paths = choose_transcripts(workspace.project, args.transcripts, args.last)
    outcomes: list[Outcome] = []
    failure = ""
    with exclusively("capture", wait=5), ModelRun(args) as run:
        capturer = Capturer(workspace.index, run.connect(args.model))
        unread = {path: capturer.unread(path) for path in paths}
        calls = sum(map(len, unread.values())) + len(capturer.unjudged())
        run.plan(calls, "and one or more for each draft", resumable=True)
        try:
            outcomes.extend(capturer.judge_again())
            for path, excerpts in unread.items():
                outcomes.extend(capturer.capture(path, excerpts))
        except ModelError as error:
            failure = str(error)
            tell(f"stopped, and will go on from there next time: {failure}")
    lines = [f"{each.result}: {each.description}\n    {each.id and each.id + ': '}{each.reason}" for each in outcomes]
    if any(each.result == "pending" for each in outcomes):
        lines.append("Pending notes wait for `memory review`.")
    data = {"notes": outcomes, "failure": failure or None, "usage": run.meter.usage()}
    emit(args.json, data, lines or ["Nothing new was worth a note."] * (not failure))
    return int(bool(failure))


def _optional_model(args: Args, run: ModelRun) -> Model | None:
    try:
        return None if args.no_model else run.connect(args.model)
    except ModelError as error:
        if args.model or error.kind != "no key":
            raise
        tell(f"reporting only what plain code can find, since there is {error}")
        return None


def _audit(args: Args) -> int:
    """Score notes against a rubric, and propose to retire those that a panel also finds poor."""
    rubric = load_rubric(args.rubric) if args.rubric else audit.memory_rubric()
    if args.show_rubric:
        tell(f"to edit the rubric, save this as {audit.own_rubric_path()}")
        emit(True, rubric, [])
        return 0
    workspace = open_stores()
    index = workspace.index
    notes = list(read_all([find_entry(index, name) for name in args.ids])) if args.ids else live_notes(index)
    with ModelRun(args) as run:
        model, judges = _optional_model(args, run), []
        if model:
            names = dict.fromkeys(args.panel or workspace.config["curation.panel"])
            judges = [Judge(name, run.connect(name)) for name in names] or audit.one_model_panel(model)
            run.plan(len(notes), f"and {len(judges)} more for each note that scores low")
        findings = audit.audit(index, notes, rubric, model, judges)
    poor = [entry for (entry, _), finding in zip(notes, findings) if finding.retire]
    for entry in poor if args.apply else []:
        forget(index, entry)
    lines = [line for each in sorted(findings, key=lambda each: each.score or 0) for line in _finding_lines(each)]
    action = "Retired" if args.apply else "With --apply this would retire"
    lines.append(f"Audited {counted(len(notes), 'note')}." + f" {action} {len(poor):,}." * bool(poor))
    emit(args.json, {"notes": findings, "applied": args.apply, "usage": run.meter.usage()}, lines)
    return int(any(finding.errors for finding in findings))


def _finding_lines(finding: audit.Finding) -> Iterator[str]:
    if finding.score is None and not (finding.flaws or finding.errors):
        return
    scores = {"score": finding.score, "panel": finding.panel_score}
    marks = [f"{name} {value:.0f}" for name, value in scores.items() if value is not None] + ["retire"] * finding.retire
    yield f"{finding.id}  {', '.join(marks)}".rstrip()
    unscored = [f"unscored: {error}" for error in finding.errors]
    yield from (f"    {remark}" for remark in (finding.summary, *finding.flaws, *unscored) if remark)


def _dedupe(args: Args) -> int:
    """Find near-duplicates, and keep the best of each group. A tie keeps both; a conflict goes to review."""
    rubric = load_rubric(args.rubric) if args.rubric else audit.memory_rubric()
    index = open_stores().index
    groups = dedupe.find_groups(index)
    with ModelRun(args) as run:
        model = _optional_model(args, run) if groups else None
        if model:
            run.plan(sum(group.most_calls for group in groups), "at most")
            for group in groups:
                dedupe.judge_group(group, model, rubric)
                if args.apply:
                    dedupe.apply_group(index, group)
    data = [
        {
            "ids": [entry.id for entry, _ in group.members],
            "similarity": group.similarity,
            "relation": group.relation or None,
            "reason": group.reason,
            "retire": [entry.id for entry in group.losers],
            "error": group.error or None,
        }
        for group in groups
    ]
    lines = [line for group in groups for line in _group_lines(group, args.apply)] or ["No near-duplicates."]
    emit(args.json, {"groups": data, "applied": args.apply, "usage": run.meter.usage()}, lines)
    return int(any(group.error for group in groups))


def _group_lines(group: dedupe.Group, is_applied: bool) -> Iterator[str]:
    yield f"{', '.join(entry.id for entry, _ in group.members)} ({group.similarity:.0%} alike)"
    if group.relation:
        yield f"    {group.relation}: {group.reason}"
    if group.error:
        yield f"    left alone: {group.error}"
    elif group.losers:
        yield f"    {'retired' if is_applied else '--apply would retire'} {', '.join(each.id for each in group.losers)}"
    elif group.relation == "conflict":
        yield f"    {'sent' if is_applied else '--apply would send them'} to `memory review`"
    elif group.relation:
        yield "    all are kept"
