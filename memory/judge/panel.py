"""Several judges score several texts. Judges count equally; the weights belong to the criteria."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from memory.errors import UserError
from memory.judge.calls import WORKERS, Call, in_parallel, recorded, require_text
from memory.judge.placing import places
from memory.judge.rubric import Rubric
from memory.judge.rubric_presets import DEFAULT
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.model import Model, Request
from memory.llm.reply import find_object, text_in

_SYSTEM = """You sit on a panel that scores a text against a rubric. Be exacting, use the whole of each scale, and \
give no credit for length or an assured tone. {perspective}

{rubric}

{fence_rule}

Answer with one JSON object of this shape, with one entry for each criterion:
{{"scores": [{{"criterion": <its exact name>, "feedback": <one or two sentences>, \
"score": <number on its scale>}}, ...]}}"""


@dataclass(frozen=True)
class Judge:
    name: str
    model: Model
    # A point of view to judge from, which matters most when judges share a model.
    perspective: str = ""


@dataclass(frozen=True)
class Entry:
    text: str
    # The name of the judge that wrote it, if one did.
    author: str = ""


@dataclass(frozen=True)
class Ballot:
    judge: str
    self_judged: bool
    # By criterion. Both are empty when the ballot does not count, and `error` then says why.
    scores: dict[str, float] = field(default_factory=dict)
    feedback: dict[str, str] = field(default_factory=dict)
    error: str = ""


@dataclass(frozen=True)
class Contribution:
    criterion: str
    score: float
    max_score: int
    weight: float
    contribution: float


@dataclass(frozen=True)
class TextResult:
    index: int
    # From 0 to 100. None, like `rank`, for a text without a quorum.
    overall_score: float | None
    contributions: list[Contribution]
    ballots_counted: int
    quorum: int
    ballots: list[Ballot]
    rank: int | None = None


@dataclass(frozen=True)
class PanelResult:
    # In the order of the entries.
    results: list[TextResult]
    # The index of each text with the highest total.
    winners: list[int]
    calls: list[Call]


def panel(
    entries: Sequence[Entry],
    judges: Sequence[Judge],
    *,
    rubric: Rubric = DEFAULT,
    prompt: str = "",
    exclude_self: bool = False,
    quorum: int | None = None,
    workers: int = WORKERS,
) -> PanelResult:
    """One call per judge and text. The quorum defaults to a majority of the judges who may score that text."""
    if not entries or not judges or len({judge.name for judge in judges}) < len(judges):
        raise UserError("a panel needs a text, and judges with different names")
    if quorum is not None and not 1 <= quorum <= len(judges):
        raise UserError(f"the quorum must be from 1 to {len(judges)}, the number of judges")
    for number, entry in enumerate(entries, 1):
        require_text(entry.text, f"text {number}")
    calls: list[Call] = []

    def vote(seat: tuple[int, Judge]) -> Ballot:
        entry, judge = entries[seat[0]], seat[1]
        system = _SYSTEM.format(perspective=judge.perspective, rubric=rubric.as_instructions(), fence_rule=FENCE_RULE)
        request = Request(system, fenced(prompt=prompt, text=entry.text), 500 + 200 * len(rubric.criteria))
        graded = rubric.read_scores(find_object(recorded(judge.model, calls)(request).text, "scores", list))
        scores = {criterion.name: value for criterion, value, _ in graded}
        feedback = {criterion.name: text_in(item.get("feedback")) for criterion, _, item in graded}
        return Ballot(judge.name, judge.name == entry.author, scores, feedback)

    seats = [
        (index, judge)
        for index, entry in enumerate(entries)
        for judge in judges
        if not (exclude_self and judge.name == entry.author)
    ]
    ballots: list[list[Ballot]] = [[] for _ in entries]
    for (index, judge), outcome in zip(seats, in_parallel(vote, seats, workers)):
        if isinstance(outcome, UserError):
            outcome = Ballot(judge.name, judge.name == entries[index].author, error=str(outcome))
        ballots[index].append(outcome)
    results = [_tally(index, cast, rubric, quorum or len(cast) // 2 + 1) for index, cast in enumerate(ballots)]
    ranks = places([result.overall_score for result in results])
    results = [replace(result, rank=place) for result, place in zip(results, ranks)]
    return PanelResult(results, [result.index for result in results if result.rank == 1], calls)


def _tally(index: int, ballots: list[Ballot], rubric: Rubric, quorum: int) -> TextResult:
    complete = [ballot for ballot in ballots if not ballot.error]
    if len(complete) < quorum:
        return TextResult(index, None, [], len(complete), quorum, ballots)
    means = [(each, fmean(ballot.scores[each.name] for ballot in complete)) for each in rubric.criteria]
    contributions = [
        Contribution(
            each.name,
            round(mean, 2),
            each.bounds[1],
            round(rubric.share(each), 4),
            round(rubric.contribution(each, mean), 2),
        )
        for each, mean in means
    ]
    total = round(sum(rubric.contribution(each, mean) for each, mean in means), 2)
    return TextResult(index, total, contributions, len(complete), quorum, ballots)
