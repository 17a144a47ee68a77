"""memory report: counting what the hook has done in this project."""

from __future__ import annotations

import os
from collections import Counter
from datetime import date, timedelta

from memory.cli.common import Args, Commands, add_command, emit, open_library
from memory.cli.report_page import DAYS_SHOWN, Facts, render_page
from memory.curate.enrich import cue_coverage
from memory.curate.review import awaiting_review
from memory.files import write_atomically
from memory.judge import VerdictCache
from memory.judge.verdicts import ACCEPT
from memory.library import Library
from memory.llm.model import dollars
from memory.recall.history import EventRecord, History
from memory.state import make_private_folder, state_path
from memory.text.strings import counted

_TRACES_SHOWN = 15
_NAMES_SHOWN = 5
_LATENCY_STEPS = (5, 10, 20, 50, 100, 250, 1000, 3000)


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", _report)
    parser.add_argument("--output", metavar="FILE", help="default: report.html in the state folder")


def _report(args: Args) -> None:
    """Summarise what has been injected and blocked in this project.

    It also writes an HTML page with charts and the recent events.
    """
    facts = _gather_facts(open_library())
    make_private_folder(state_path())
    path = os.path.abspath(args.output or state_path("report.html"))
    write_atomically(path, render_page(facts), private=True)
    emit(args.json, {"path": path, "facts": facts}, [*_summary(facts), "", f"Wrote {path}"])


def _summary(facts: Facts) -> list[str]:
    """Only counts: whether a note changed what Claude did cannot be told from them."""
    if not facts.since:
        return [f"Nothing has been recorded in {facts.project} yet."]
    blocks, hints, only_hints = facts.blocks, facts.hints, facts.prompt_results.get("only hints", 0)
    most_used = [f"{name} ({count:,})" for name, count in facts.most_used.items()][:_NAMES_SHOWN]
    rows = {
        "Prompts": f"{facts.prompts:,} ({facts.recalls:,} got a full note, {only_hints:,} only hints)",
        "Blocks": f"{sum(blocks.values()):,} ({blocks['retried']:,} retried, {blocks['not_retried']:,} not retried)",
        "Hints": f"{hints['injected']:,} ({hints['opened']:,} opened)",
        "Injected most": _first_few(most_used),
        "Never injected": _first_few(facts.never_used),
    }
    if facts.waiting:
        rows["To review"] = f"{counted(len(facts.waiting), 'note')}; see `memory review`"
    return [f"{facts.project}, since {facts.since}", *(f"  {label:16}{value}" for label, value in rows.items())]


def _first_few(names: list[str]) -> str:
    more = f", and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
    return (", ".join(names[:_NAMES_SHOWN]) or "none") + more


def _gather_facts(library: Library) -> Facts:
    history, main_key = History(library.project), library.project.in_main_checkout
    events = history.events()
    prompts = [event for event in events if event.moment == "prompt"]
    others = [event for event in events if event.moment != "prompt" and (event.injected or event.hinted)]
    live = {library.stored_key(note): note.id for note in library.live()}
    used = {main_key(key) for event in events for key in event.injected + event.hinted}
    # Pinned notes are injected in every session, so they would top the list.
    uses = Counter(main_key(key) for event in events if event.moment != "pinned" for key in event.injected)
    times = sorted(prompt.milliseconds for prompt in prompts)
    costs = [_cost(prompt) for prompt in prompts if prompt.model]
    opinions = VerdictCache().second_opinions()
    return Facts(
        project=library.project.main_root,
        since=date.fromtimestamp(events[0].at).isoformat() if events else "",
        prompts=len(prompts),
        recalls=sum(bool(prompt.injected) for prompt in prompts),
        prompt_results=dict(Counter(map(_result, prompts)).most_common()),
        days=_by_day(prompts),
        other_moments=dict(Counter(event.moment for event in others).most_common()),
        blocks=dict(zip(("retried", "not_retried"), history.blocks())),
        hints=dict(zip(("injected", "opened"), history.hints())),
        median_ms=times[len(times) // 2] if times else None,
        p95_ms=times[int(len(times) * 0.95)] if times else None,
        latency=_latency(times),
        judge_outcomes=dict(Counter(prompt.judge for prompt in prompts if prompt.judge).most_common()),
        dollars=sum(filter(None, costs)),
        unpriced_calls=costs.count(None),
        most_used=dict([(live[key], count) for key, count in uses.most_common() if key in live][:10]),
        never_used=[name for key, name in live.items() if key not in used],
        cues=cue_coverage(library),
        waiting=awaiting_review(library),
        reviewed=len(opinions),
        agreed=sum((judge == ACCEPT) == (person == ACCEPT) for judge, person in opinions),
        traces=history.traces(_TRACES_SHOWN),
    )


def _result(prompt: EventRecord) -> str:
    if prompt.injected or prompt.hinted:
        return "a note" if prompt.injected else "only hints"
    return "already given" if prompt.already_seen else "silence"


def _by_day(prompts: list[EventRecord]) -> list[tuple[str, int, int]]:
    counts = Counter((date.fromtimestamp(prompt.at), bool(prompt.injected)) for prompt in prompts)
    last = max((day for day, _ in counts), default=date.today())
    days = (last - timedelta(back) for back in reversed(range(DAYS_SHOWN)))
    return [(day.isoformat(), counts[day, True], counts[day, False]) for day in days]


def _latency(times: list[float]) -> dict[str, int]:
    labels = [f"{low}-{high} ms" for low, high in zip((0, *_LATENCY_STEPS), _LATENCY_STEPS)] + ["longer"]
    counts = Counter(sum(taken >= step for step in _LATENCY_STEPS) for taken in times)
    return {labels[step]: counts[step] for step in range(max(counts, default=-1) + 1)}


def _cost(prompt: EventRecord) -> float | None:
    """In dollars, or None for a call on the user's plan or to a model with no known price."""
    is_on_the_plan = prompt.model.endswith("(client)")
    return None if is_on_the_plan else dollars(prompt.model, prompt.input_tokens, prompt.output_tokens)
