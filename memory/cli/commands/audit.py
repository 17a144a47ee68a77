"""memory audit"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator

from memory.cli.arguments import Args, open_stores
from memory.cli.model_run import ModelRun, add_curating_options
from memory.cli.output import emit, tell
from memory.curate import audit
from memory.judge import Judge, load_rubric
from memory.text.strings import counted


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID", help="default: every live note")
    parser.add_argument("--panel", action="append", metavar="MODEL", help="a judge (default: curation.panel)")
    parser.add_argument("--show-rubric", action="store_true", help="print the rubric as JSON, to save and edit")
    add_curating_options(parser)


def run(args: Args) -> int:
    """Score the notes, and propose to retire the poor ones.

    A note is poor if a panel also finds it so against the rubric.
    """
    rubric = load_rubric(args.rubric) if args.rubric else audit.memory_rubric()
    if args.show_rubric:
        tell(f"to edit the rubric, save this as {audit.own_rubric_path()}")
        emit(True, rubric, [])
        return 0
    library = open_stores()
    notes = list({entry.key: entry for entry in map(library.find, args.ids)}.values()) if args.ids else library.live()
    with ModelRun(args) as run:
        model, judges = run.connect_if_possible(), []
        if model:
            names = dict.fromkeys(args.panel or library.config["curation.panel"])
            judges = [Judge(name, run.connect(name)) for name in names] or audit.one_model_panel(model)
            run.plan(len(notes), f"and {len(judges)} more for each note that scores low")
        findings = audit.audit(library, notes, rubric, model, judges)
    if args.apply:
        audit.retire(library, notes, findings)
    poor = sum(finding.retire for finding in findings)
    lines = [line for each in sorted(findings, key=lambda each: each.score or 0) for line in _finding_lines(each)]
    action = "Retired" if args.apply else "With --apply this would retire"
    lines.append(f"Audited {counted(len(notes), 'note')}." + (f" {action} {poor:,}." if poor else ""))
    emit(args.json, {"notes": findings, "applied": args.apply, "usage": run.meter.usage()}, lines)
    return int(any(finding.errors for finding in findings))


def _finding_lines(finding: audit.Finding) -> Iterator[str]:
    if finding.score is None and not (finding.flaws or finding.errors):
        return
    scores = {"score": finding.score, "panel": finding.panel_score}
    marks = [f"{name} {value:.0f}" for name, value in scores.items() if value is not None]
    if finding.retire:
        marks.append("retire")
    yield f"{finding.id}  {', '.join(marks)}".rstrip()
    failures = [f"failed: {error}" for error in finding.errors]
    yield from (f"    {remark}" for remark in (finding.summary, *finding.flaws, *failures) if remark)
