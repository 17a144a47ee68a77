"""Comparing two texts in both orders, so that position cannot decide, and ranking many by comparing every pair."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

from memory.errors import UserError
from memory.judge.calls import WORKERS, Call, in_parallel, recorded, require_text
from memory.judge.rubric import DEFAULT, Rubric
from memory.judge.scoring import places
from memory.llm.model import Model, Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, number_in, objects_in, text_in, texts_in, unreadable

TIE = "TIE"
_SWAPPED = {"A": "B", "B": "A", TIE: TIE}

_SYSTEM = """You decide which of two responses serves a prompt better.

Assess each response alone before you set them side by side, then compare them on each criterion, and let the \
weights decide overall. The order of the two means nothing. Neither do length, an assured tone, or detail that the \
prompt did not call for. When neither is really better, say TIE. In your text, always call them "Response A" and \
"Response B".

{rubric}

{fence_rule}

Answer with one JSON object of this shape, with one entry for each criterion. A winner is "A", "B" or "TIE", and \
confidence runs from 0 to 1:
{{"criteria": [{{"criterion": <its exact name>, "analysis_a": <text>, "analysis_b": <text>, "reasoning": <text>, \
"winner": <winner>}}, ...], "strengths_a": [<text>, ...], "strengths_b": [<text>, ...], "summary": <text>, \
"winner": <winner>, "confidence": <number>}}"""


@dataclass(frozen=True)
class CriterionComparison:
    criterion: str
    winner: str
    analysis_a: str
    analysis_b: str
    reasoning: str


@dataclass(frozen=True)
class Pass:
    """One reply. A and B are always the caller's, whichever was shown first."""

    winner: str
    confidence: float
    summary: str
    criteria: list[CriterionComparison]
    strengths_a: list[str]
    strengths_b: list[str]


@dataclass(frozen=True)
class PositionConsistency:
    # None after a single pass, which cannot tell.
    consistent: bool | None
    # "agreement", "flip", "win and tie", or "unchecked".
    outcome: str
    first_pass_winner: str
    first_pass_confidence: float
    second_pass_winner: str | None = None
    second_pass_confidence: float | None = None


@dataclass(frozen=True)
class Comparison(Pass):
    position_consistency: PositionConsistency
    passes: list[Pass]
    calls: list[Call]


def compare(
    a: str, b: str, prompt: str, model: Model, *, rubric: Rubric = DEFAULT, single_pass: bool = False
) -> Comparison:
    """Which of `a` and `b` better answers `prompt`. Two passes that disagree give a TIE at confidence 0.5."""
    for text, what in ((a, "text A"), (b, "text B"), (prompt, "the prompt")):
        require_text(text, what)
    calls: list[Call] = []
    system = _SYSTEM.format(rubric=rubric.as_instructions(), fence_rule=FENCE_RULE)

    def ask(first: str, second: str) -> Pass:
        message = fenced(prompt=prompt, response_a=first, response_b=second)
        reply = recorded(model, calls)(Request(system, message, 800 + 400 * len(rubric.criteria)))
        # Each criterion has a winner too, but only the whole verdict has a confidence.
        return _read_pass(find_object(reply.text, "confidence", (int, float)), rubric)

    one = ask(a, b)
    if single_pass:
        unchecked = PositionConsistency(None, "unchecked", one.winner, one.confidence)
        return Comparison(**vars(one), position_consistency=unchecked, passes=[one], calls=calls)
    two = _unswapped(ask(b, a))
    agrees = one.winner == two.winner
    outcome = "agreement" if agrees else "win and tie" if TIE in (one.winner, two.winner) else "flip"
    return Comparison(
        one.winner if agrees else TIE,
        round((one.confidence + two.confidence) / 2, 4) if agrees else 0.5,
        one.summary if agrees else f"The verdict was {one.winner} with A shown first and {two.winner} with B first.",
        _merged_criteria(one, two),
        list(dict.fromkeys(one.strengths_a + two.strengths_a)),
        list(dict.fromkeys(one.strengths_b + two.strengths_b)),
        PositionConsistency(agrees, outcome, one.winner, one.confidence, two.winner, two.confidence),
        [one, two],
        calls,
    )


def _read_pass(reply: dict[str, Any], rubric: Rubric) -> Pass:
    winner = _winner(reply)
    if winner not in _SWAPPED:
        raise unreadable("its winner is not A, B or TIE")
    criteria = []
    for entry in objects_in(reply.get("criteria")):
        if _winner(entry) in _SWAPPED:
            name = text_in(entry.get("criterion"))
            texts = (text_in(entry.get(key)) for key in ("analysis_a", "analysis_b", "reasoning"))
            criteria.append(CriterionComparison(rubric.exact_name(name), _winner(entry), *texts))
    confidence = number_in(reply["confidence"], "its confidence", 0, 1)
    strengths = (texts_in(reply.get(key)) for key in ("strengths_a", "strengths_b"))
    return Pass(winner, confidence, text_in(reply.get("summary")), criteria, *strengths)


def _winner(entry: dict[str, Any]) -> str:
    return text_in(entry.get("winner")).upper().removeprefix("RESPONSE ")


def _unswapped(swapped: Pass) -> Pass:
    def prose(text: str) -> str:
        return re.sub(r"(?<=\b[Rr]esponse )[AB]\b", lambda letter: _SWAPPED[letter.group()], text)

    criteria = [
        CriterionComparison(
            item.criterion, _SWAPPED[item.winner], prose(item.analysis_b), prose(item.analysis_a), prose(item.reasoning)
        )
        for item in swapped.criteria
    ]
    strengths = (list(map(prose, side)) for side in (swapped.strengths_b, swapped.strengths_a))
    return Pass(_SWAPPED[swapped.winner], swapped.confidence, prose(swapped.summary), criteria, *strengths)


def _merged_criteria(one: Pass, two: Pass) -> list[CriterionComparison]:
    merged = {item.criterion: item for item in one.criteria}
    for item in two.criteria:
        first = merged.setdefault(item.criterion, item)
        if first.winner != item.winner:
            merged[item.criterion] = replace(first, winner=TIE, reasoning="The two passes disagreed.")
    return list(merged.values())


@dataclass(frozen=True)
class Match:
    a: int
    b: int
    # "A", "B" or "TIE"; None when the match failed, and then `reason` is the error.
    winner: str | None
    reason: str


@dataclass(frozen=True)
class Standing:
    index: int
    wins: int
    losses: int
    ties: int
    failed: int
    # A tie is half a win. Both are None for an entrant with no finished match.
    win_rate: float | None
    rank: int | None = None


@dataclass(frozen=True)
class Tournament:
    rankings: list[Standing]
    matches: list[Match]
    calls: list[Call]


def rank(
    texts: Sequence[str],
    prompt: str,
    model: Model,
    *,
    rubric: Rubric = DEFAULT,
    single_pass: bool = False,
    workers: int = WORKERS,
) -> Tournament:
    """A round robin of n(n-1) calls, best first. Equal win rates share a rank; a failed match counts for nobody."""
    if len(texts) < 2:
        raise UserError("a ranking needs at least two texts")
    require_text(prompt, "the prompt")
    for number, text in enumerate(texts, 1):
        require_text(text, f"text {number}")
    calls: list[Call] = []

    def play(pair: tuple[int, int]) -> Comparison:
        a, b = (texts[index] for index in pair)
        return compare(a, b, prompt, recorded(model, calls), rubric=rubric, single_pass=single_pass)

    pairs = list(combinations(range(len(texts)), 2))
    matches = [
        Match(a, b, None, str(result)) if isinstance(result, UserError) else Match(a, b, result.winner, result.summary)
        for (a, b), result in zip(pairs, in_parallel(play, pairs, workers))
    ]
    standings = [_standing(index, matches) for index in range(len(texts))]
    ranks = places([standing.win_rate for standing in standings])
    ranked = [replace(standing, rank=place) for standing, place in zip(standings, ranks)]
    return Tournament(sorted(ranked, key=lambda standing: standing.rank or len(texts) + 1), matches, calls)


def _standing(index: int, matches: list[Match]) -> Standing:
    own = [match for match in matches if index in (match.a, match.b)]
    finished = [match for match in own if match.winner]
    wins = sum(match.winner == ("A" if match.a == index else "B") for match in finished)
    ties = sum(match.winner == TIE for match in finished)
    win_rate = (wins + ties / 2) / len(finished) if finished else None
    return Standing(index, wins, len(finished) - wins - ties, ties, len(own) - len(finished), win_rate)
