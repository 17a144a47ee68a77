"""The figures that the report shows."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from memory.curate.cue_coverage import CueCoverage, cue_coverage
from memory.curate.review import Waiting, awaiting_review
from memory.judge import VerdictCache
from memory.judge.verdicts import ACCEPT
from memory.library import Library
from memory.llm.model import dollars
from memory.recall.history import History, PromptRecord

DAYS_SHOWN = 30
TRACES_SHOWN = 15
LATENCY_STEPS = (5, 10, 20, 50, 100, 250, 1000, 3000)


@dataclass(frozen=True)
class Facts:
    project: str
    prompts: int
    recalls: int
    # (day, prompts that got a whole note, all other prompts)
    days: list[tuple[str, int, int]]
    median_ms: float | None
    p95_ms: float | None
    latency: dict[str, int]
    judge_outcomes: dict[str, int]
    dollars: float
    # Answered on the user's plan, or by a model whose price is not known.
    unpriced_calls: int
    most_used: dict[str, int]
    never_used: list[str]
    traces: list[dict[str, Any]]
    waiting: list[Waiting]
    reviewed: int
    agreed: int
    # How many prompts got a note, only hints, nothing new or nothing; and how often each other moment gave something.
    prompt_results: dict[str, int]
    other_moments: dict[str, int]
    cues: CueCoverage


def gather_facts(library: Library) -> Facts:
    history, key_of = History(library.project), library.project.in_main_checkout
    prompts, moments = history.prompts(), history.moments()
    live = {library.stored_key(entry): entry.id for entry in library.live()}
    used = {key_of(path) for each in moments for path in each.injected_paths + each.hinted_paths}
    # Pinned notes come at every start, and would crowd out the notes that the work called for.
    uses = Counter(key_of(path) for each in moments if each.moment != "pinned" for path in each.injected_paths)
    times = sorted(prompt.milliseconds for prompt in prompts)
    costs = [_dollars(prompt) for prompt in prompts if prompt.model]
    opinions = VerdictCache().second_opinions()
    return Facts(
        project=library.project.main_root,
        prompts=len(prompts),
        recalls=sum(bool(prompt.injected_paths) for prompt in prompts),
        days=_by_day(prompts),
        median_ms=times[len(times) // 2] if times else None,
        p95_ms=times[int(len(times) * 0.95)] if times else None,
        latency=_latency(times),
        judge_outcomes=dict(Counter(prompt.judge for prompt in prompts if prompt.judge).most_common()),
        dollars=sum(filter(None, costs)),
        unpriced_calls=costs.count(None),
        most_used=dict([(live[key], count) for key, count in uses.most_common() if key in live][:10]),
        never_used=[name for key, name in live.items() if key not in used],
        traces=history.traces(TRACES_SHOWN, of_any_moment=True),
        waiting=awaiting_review(library),
        reviewed=len(opinions),
        agreed=sum((judge == ACCEPT) == (person == ACCEPT) for judge, person in opinions),
        cues=cue_coverage(library),
        prompt_results=dict(Counter(map(_result, prompts)).most_common()),
        other_moments=dict(
            Counter(
                each.moment
                for each in moments
                if each.moment != "prompt" and (each.injected_paths or each.hinted_paths)
            )
        ),
    )


def _result(prompt: PromptRecord) -> str:
    if prompt.injected_paths or prompt.hinted_paths:
        return "a note" if prompt.injected_paths else "only hints"
    return "already given" if prompt.already_given else "silence"


def _by_day(prompts: list[PromptRecord]) -> list[tuple[str, int, int]]:
    counts = Counter((date.fromtimestamp(prompt.at), bool(prompt.injected_paths)) for prompt in prompts)
    last = max((day for day, _ in counts), default=date.today())
    days = (last - timedelta(back) for back in reversed(range(DAYS_SHOWN)))
    return [(day.isoformat(), counts[day, True], counts[day, False]) for day in days]


def _latency(times: list[float]) -> dict[str, int]:
    labels = [f"{low}-{high} ms" for low, high in zip((0, *LATENCY_STEPS), LATENCY_STEPS)] + ["longer"]
    counts = Counter(sum(taken >= step for step in LATENCY_STEPS) for taken in times)
    return {labels[step]: counts[step] for step in range(max(counts, default=-1) + 1)}


def _dollars(prompt: PromptRecord) -> float | None:
    is_on_the_plan = prompt.model.endswith("(client)")
    return None if is_on_the_plan else dollars(prompt.model, prompt.input_tokens, prompt.output_tokens)
