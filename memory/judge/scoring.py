"""Scoring texts against a rubric: by one judge that quotes its evidence, or by a panel of judges."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from memory.errors import UserError
from memory.judge.calls import WORKERS, Call, in_parallel, recorded, require_text
from memory.judge.rubric import DEFAULT, Criterion, Rubric
from memory.llm.model import Model, Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, number_in, objects_in, text_in, texts_in, unreadable
from memory.text.secrets import redact

QUOTES_PER_CRITERION = 3
_SENTIMENTS = ("positive", "negative")
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

_SCORE_SYSTEM = """You grade a response to a prompt against a rubric.

Take the criteria one at a time. Begin by copying up to three short passages of the response, word for word, that \
bear on the criterion, and mark each as "positive", "negative" or "neutral". Say briefly what they show. Only then \
choose a score on that criterion's scale, and name the one change that would raise it most. Length and an assured \
tone earn nothing. Where a reference answer is given, treat it as correct, but do not require its wording.

{rubric}

{fence_rule}

Answer with one JSON object of this shape, with one entry for each criterion and the fields in this order:
{{"scores": [{{"criterion": <its exact name>, "evidence": [{{"quote": <text>, "sentiment": <its mark>}}, ...], \
"reasoning": <text>, "score": <number on its scale>, "improvement": <text>}}, ...], "summary": <text>, \
"suggestions": [<text>, ...]}}"""

_PANEL_SYSTEM = """You sit on a panel that scores a text against a rubric. Be exacting, use the whole of each scale, \
and give no credit for length or an assured tone. {perspective}

{rubric}

{fence_rule}

Answer with one JSON object of this shape, with one entry for each criterion:
{{"scores": [{{"criterion": <its exact name>, "feedback": <one or two sentences>, \
"score": <number on its scale>}}, ...]}}"""


@dataclass(frozen=True)
class Evidence:
    quote: str
    sentiment: str
    # False when the quote is not in the text.
    verified: bool


@dataclass(frozen=True)
class CriterionScore:
    criterion: str
    evidence: list[Evidence]
    reasoning: str
    score: float
    max_score: int
    weight: float
    improvement: str


@dataclass(frozen=True)
class Score:
    scores: list[CriterionScore]
    # From 0 to 100.
    overall_score: float
    # From 0 to 1: how much verified evidence there is, and how far it points one way. Not a probability.
    confidence: float
    summary: str
    suggestions: list[str]
    calls: list[Call]


def score(text: str, prompt: str, model: Model, *, rubric: Rubric = DEFAULT, reference: str | None = None) -> Score:
    """Grade `text` as a response to `prompt`, in one call. Raises UserError, and never returns a stand-in score."""
    require_text(text, "the text")
    require_text(prompt, "the prompt")
    if reference is not None:
        require_text(reference, "the reference answer")
    calls: list[Call] = []
    request = Request(
        _SCORE_SYSTEM.format(rubric=rubric.as_instructions(), fence_rule=FENCE_RULE),
        fenced(prompt=prompt, reference_answer=reference or "", response=text),
        800 + 600 * len(rubric.criteria),
    )
    reply = find_object(recorded(model, calls)(request).text, "scores", list)
    graded = _read_scores(reply, rubric)
    # The model may have been sent the text redacted.
    quotable = f"{_plain(text)}\n{_plain(redact(text))}"
    scores = [
        CriterionScore(
            criterion.name,
            _evidence(entry, quotable),
            text_in(entry.get("reasoning")),
            value,
            criterion.bounds[1],
            round(rubric.share(criterion), 4),
            text_in(entry.get("improvement")),
        )
        for criterion, value, entry in graded
    ]
    overall = round(sum(rubric.contribution(criterion, value) for criterion, value, _ in graded), 2)
    suggestions = texts_in(reply.get("suggestions")) or [item.improvement for item in scores if item.improvement]
    return Score(scores, overall, _confidence(scores), text_in(reply.get("summary")), suggestions, calls)


def _read_scores(reply: dict[str, Any], rubric: Rubric) -> list[tuple[Criterion, float, dict[str, Any]]]:
    """Each criterion with its score and its entry in the reply. Anything incomplete is an error."""
    named = [(rubric.exact_name(text_in(entry.get("criterion"))), entry) for entry in objects_in(reply["scores"])]
    graded = []
    for criterion in rubric.criteria:
        entries = [entry for name, entry in named if name == criterion.name]
        if len(entries) != 1:
            raise unreadable(f"it has {len(entries)} scores for {criterion.name!r}, not one")
        value = number_in(entries[0].get("score"), f"the score for {criterion.name!r}", *criterion.bounds)
        graded.append((criterion, value, entries[0]))
    return graded


def _evidence(entry: dict[str, Any], quotable: str) -> list[Evidence]:
    """A quote that is given twice counts once."""
    evidence = {}
    for item in objects_in(entry.get("evidence")):
        quote, sentiment = text_in(item.get("quote")), text_in(item.get("sentiment")).lower()
        is_verified = any(map(str.isalnum, quote)) and _plain(quote) in quotable
        evidence[_plain(quote)] = Evidence(quote, sentiment if sentiment in _SENTIMENTS else "neutral", is_verified)
    return list(evidence.values())


def _confidence(scores: list[CriterionScore]) -> float:
    sentiments = [item.sentiment for result in scores for item in result.evidence if item.verified]
    if not sentiments:
        return 0.0
    amount = min(1.0, len(sentiments) / (QUOTES_PER_CRITERION * len(scores)))
    agreement = max(map(sentiments.count, _SENTIMENTS)) / len(sentiments)
    return round((amount + agreement) / 2, 4)


def _plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN_QUOTES).casefold().split())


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
    """One call per judge and text. Judges count equally. The default quorum is a majority of a text's judges."""
    if not entries or not judges or len({judge.name for judge in judges}) < len(judges):
        raise UserError("a panel needs a text, and judges with different names")
    if quorum is not None and not 1 <= quorum <= len(judges):
        raise UserError(f"the quorum must be from 1 to {len(judges)}, the number of judges")
    for number, entry in enumerate(entries, 1):
        require_text(entry.text, f"text {number}")
    calls: list[Call] = []

    def vote(pair: tuple[int, Judge]) -> Ballot:
        entry, judge = entries[pair[0]], pair[1]
        system = _PANEL_SYSTEM.format(
            perspective=judge.perspective, rubric=rubric.as_instructions(), fence_rule=FENCE_RULE
        )
        request = Request(system, fenced(prompt=prompt, text=entry.text), 500 + 200 * len(rubric.criteria))
        graded = _read_scores(find_object(recorded(judge.model, calls)(request).text, "scores", list), rubric)
        scores = {criterion.name: value for criterion, value, _ in graded}
        feedback = {criterion.name: text_in(item.get("feedback")) for criterion, _, item in graded}
        return Ballot(judge.name, judge.name == entry.author, scores, feedback)

    pairs = [
        (index, judge)
        for index, entry in enumerate(entries)
        for judge in judges
        if not (exclude_self and judge.name == entry.author)
    ]
    ballots: list[list[Ballot]] = [[] for _ in entries]
    for (index, judge), outcome in zip(pairs, in_parallel(vote, pairs, workers)):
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
    means = [(criterion, fmean(ballot.scores[criterion.name] for ballot in complete)) for criterion in rubric.criteria]
    contributions = [
        Contribution(
            criterion.name,
            round(mean, 2),
            criterion.bounds[1],
            round(rubric.share(criterion), 4),
            round(rubric.contribution(criterion, mean), 2),
        )
        for criterion, mean in means
    ]
    total = round(sum(rubric.contribution(criterion, mean) for criterion, mean in means), 2)
    return TextResult(index, total, contributions, len(complete), quorum, ballots)


def places(totals: Sequence[float | None]) -> list[int | None]:
    """1 for the highest. Equal totals share a place, and an entrant with no total has none."""
    known = [total for total in totals if total is not None]
    return [None if total is None else 1 + sum(other > total for other in known) for total in totals]
