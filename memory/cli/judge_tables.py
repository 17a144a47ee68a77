"""The toolkit's results, for a person to read."""

from __future__ import annotations

from collections.abc import Iterator

from memory.cli.output import indented, table
from memory.judge import Comparison, Generated, PanelResult, Score, Tournament
from memory.text.strings import one_line

_SENTIMENT_MARKS = {"positive": "+", "negative": "-", "neutral": "="}


def score_lines(result: Score) -> Iterator[str]:
    rows = [(each.criterion, f"{each.score:g}/{each.max_score}", f"{each.weight:.0%}") for each in result.scores]
    yield from table(("criterion", "score", "weight"), rows)
    yield f"\nOverall: {result.overall_score:.2f} of 100"
    yield f"Confidence: {result.confidence:.2f} (from the verified quotes; not a probability)"
    for each in result.scores:
        yield f"\n{each.criterion}: {each.reasoning}"
        for item in each.evidence:
            flag = "" if item.verified else "  (NOT IN THE TEXT)"
            yield f'  {_SENTIMENT_MARKS[item.sentiment]} "{one_line(item.quote, 200)}"{flag}'
        if each.improvement:
            yield f"  To improve: {each.improvement}"
    if result.summary:
        yield f"\n{result.summary}"
    improvements = [each.improvement for each in result.scores]
    yield from (f"- {suggestion}" for suggestion in result.suggestions if suggestion not in improvements)


def comparison_lines(result: Comparison, files: list[str]) -> Iterator[str]:
    names = dict(zip("AB", files))
    yield f"Winner: {result.winner}" + (f" ({names[result.winner]})" if result.winner in names else "")
    yield f"Confidence: {result.confidence:.2f}"
    yield f"With the places swapped: {result.position_consistency.outcome}"
    if result.criteria:
        yield ""
        rows = [(each.criterion, each.winner, each.reasoning) for each in result.criteria]
        yield from table(("criterion", "winner", "why"), rows)
    for side, strengths in (("A", result.strengths_a), ("B", result.strengths_b)):
        if strengths:
            yield f"\nStrengths of {side} ({names[side]}):"
            yield from (f"- {strength}" for strength in strengths)
    if result.summary:
        yield f"\n{result.summary}"


def tournament_lines(result: Tournament, files: list[str]) -> list[str]:
    rows = [(s.rank, s.win_rate, s.wins, s.losses, s.ties, s.failed, files[s.index]) for s in result.rankings]
    return table(("rank", "win rate", "wins", "losses", "ties", "failed", "file"), rows)


def validation_lines(result: Generated, path: str) -> Iterator[str]:
    validation = result.validation
    yield f"{path}: {validation.verdict} ({validation.status})" + ", from the cache" * validation.cached
    if validation.override:
        yield f"    Decided by {validation.override.by} at {validation.override.at}."
    yield indented(validation.reasoning)
    yield from (f"    {'pass' if holds else 'FAIL'}  {name}" for name, holds in validation.checks.items())
    if validation.derived_confidence is not None:
        yield f"    The source has {validation.derived_confidence:.0%} of the files and commands that it names."
    if len(result.attempts) > 1:
        yield f"    After {len(result.attempts)} attempts, the text reads:\n{indented(result.text, '    | ')}"


def panel_lines(result: PanelResult, files: list[str]) -> Iterator[str]:
    for text in sorted(result.results, key=lambda text: text.rank or len(files) + 1):
        ballots = f"{text.ballots_counted} of {len(text.ballots)} ballots"
        if text.overall_score is None:
            yield f"{files[text.index]}: unscored, with {ballots} where {text.quorum} are needed\n"
            continue
        yield f"{text.rank}. {files[text.index]} ({ballots})"
        rows: list[tuple[object, ...]] = [
            (each.criterion, f"{each.score:g}/{each.max_score}", f"{each.weight:.0%}", each.contribution)
            for each in text.contributions
        ]
        rows.append(("total", "", "", text.overall_score))
        yield from map(indented, table(("criterion", "score", "weight", "contribution"), rows))
        yield from (f"    {each.judge} judged its own text." for each in text.ballots if each.self_judged)
        yield ""
    winners = ", ".join(files[index] for index in result.winners) or "none"
    yield f"{'Joint winners' if len(result.winners) > 1 else 'Winner'}: {winners}"
