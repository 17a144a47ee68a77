"""Ranking texts by comparing every pair."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from memory.errors import UserError
from memory.judge.calls import WORKERS, Call, in_parallel, recorded, require_text
from memory.judge.comparison import TIE, Comparison, compare
from memory.judge.placing import places
from memory.judge.rubric import Rubric
from memory.judge.rubric_presets import DEFAULT
from memory.llm.model import Model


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
    return Tournament(sorted(ranked, key=lambda each: each.rank or len(texts) + 1), matches, calls)


def _standing(index: int, matches: list[Match]) -> Standing:
    own = [match for match in matches if index in (match.a, match.b)]
    finished = [match for match in own if match.winner]
    wins = sum(match.winner == ("A" if match.a == index else "B") for match in finished)
    ties = sum(match.winner == TIE for match in finished)
    win_rate = (wins + ties / 2) / len(finished) if finished else None
    return Standing(index, wins, len(finished) - wins - ties, ties, len(own) - len(finished), win_rate)
