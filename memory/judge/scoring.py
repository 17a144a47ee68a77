"""Scoring one text against a rubric, evidence first."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from memory.judge.calls import Call, recorded, require_text
from memory.judge.rubric import Rubric
from memory.judge.rubric_presets import DEFAULT
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.model import Model, Request
from memory.llm.reply import find_object, objects_in, text_in, texts_in

QUOTES_PER_CRITERION = 3
_SENTIMENTS = ("positive", "negative")
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")

_SYSTEM = """You grade a response to a prompt against a rubric.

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


@dataclass(frozen=True)
class Evidence:
    quote: str
    sentiment: str
    # False when the text does not hold the quote.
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
        _SYSTEM.format(rubric=rubric.as_instructions(), fence_rule=FENCE_RULE),
        fenced(prompt=prompt, reference_answer=reference or "", response=text),
        800 + 600 * len(rubric.criteria),
    )
    reply = find_object(recorded(model, calls)(request).text, "scores", list)
    graded = rubric.read_scores(reply)
    scores = [
        CriterionScore(
            criterion.name,
            _evidence(entry, text),
            text_in(entry.get("reasoning")),
            value,
            criterion.bounds[1],
            round(rubric.share(criterion), 4),
            text_in(entry.get("improvement")),
        )
        for criterion, value, entry in graded
    ]
    overall = round(sum(rubric.contribution(criterion, value) for criterion, value, _ in graded), 2)
    suggestions = texts_in(reply.get("suggestions")) or [each.improvement for each in scores if each.improvement]
    return Score(scores, overall, _confidence(scores), text_in(reply.get("summary")), suggestions, calls)


def _evidence(entry: dict[str, Any], text: str) -> list[Evidence]:
    """A quote that is given twice counts once."""
    evidence, plain_text = {}, _plain(text)
    for item in objects_in(entry.get("evidence")):
        quote, sentiment = text_in(item.get("quote")), text_in(item.get("sentiment")).lower()
        is_verified = any(map(str.isalnum, quote)) and _plain(quote) in plain_text
        evidence[_plain(quote)] = Evidence(quote, sentiment if sentiment in _SENTIMENTS else "neutral", is_verified)
    return list(evidence.values())


def _confidence(scores: list[CriterionScore]) -> float:
    sentiments = [item.sentiment for each in scores for item in each.evidence if item.verified]
    if not sentiments:
        return 0.0
    amount = min(1.0, len(sentiments) / (QUOTES_PER_CRITERION * len(scores)))
    agreement = max(map(sentiments.count, _SENTIMENTS)) / len(sentiments)
    return round((amount + agreement) / 2, 4)


def _plain(text: str) -> str:
    return " ".join(text.translate(_PLAIN_QUOTES).casefold().split())
