"""memory dedupe"""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Iterator

from memory.cli.arguments import Args, open_stores
from memory.cli.model_run import ModelRun, add_curating_options
from memory.cli.output import emit
from memory.curate import audit, dedupe
from memory.judge import load_rubric


def add_arguments(parser: ArgumentParser) -> None:
    add_curating_options(parser)


def run(args: Args) -> int:
    """Find near-duplicates, and propose to keep the best of each group.

    A tie keeps both; a conflict goes to review.
    """
    rubric = load_rubric(args.rubric) if args.rubric else audit.memory_rubric()
    library = open_stores()
    groups = dedupe.find_groups(library)
    with ModelRun(args) as run, library.batch:
        model = run.connect_if_possible() if groups else None
        if model:
            run.plan(sum(group.most_calls for group in groups), "at most")
            for group in groups:
                dedupe.judge_group(library, group, model, rubric)
                if args.apply:
                    dedupe.apply_group(library, group)
    data = [
        {
            "ids": [entry.id for entry in group.members],
            "similarity": group.similarity,
            "relation": group.relation or None,
            "reason": group.reason,
            "retire": [entry.id for entry in group.losers],
            "kept": group.kept,
            "error": group.error or None,
        }
        for group in groups
    ]
    lines = [line for group in groups for line in _group_lines(group, args.apply)] or ["No near-duplicates."]
    emit(args.json, {"groups": data, "applied": args.apply, "usage": run.meter.usage()}, lines)
    return int(any(group.error for group in groups))


def _group_lines(group: dedupe.Group, is_applied: bool) -> Iterator[str]:
    yield f"{', '.join(entry.id for entry in group.members)} ({group.similarity:.0%} alike)"
    if group.relation:
        yield f"    {group.relation}: {group.reason}"
    yield from (f"    {name} stays, since {reason}" for name, reason in group.kept.items())
    if group.error:
        yield f"    left alone: {group.error}"
    elif group.losers:
        yield f"    {'retired' if is_applied else '--apply would retire'} {', '.join(each.id for each in group.losers)}"
    elif group.relation == "conflict":
        yield f"    {'sent' if is_applied else '--apply would send them'} to `memory review`"
    elif group.relation:
        yield "    all are kept"
