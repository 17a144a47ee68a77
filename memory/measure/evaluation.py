"""Scoring a store against labelled prompts."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from memory.claude.records import Turn
from memory.errors import UserError
from memory.files import parse_json
from memory.library import Library
from memory.measure.trial import try_prompt
from memory.notes.note import Note, stem_of
from memory.recall.context import Context
from memory.recall.pipeline import gather

if TYPE_CHECKING:
    from memory.recall.pipeline import Judge


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    prompt: str
    history: list[Turn]
    relevant: set[str]
    # These count neither for nor against.
    acceptable: set[str]


@dataclass(frozen=True)
class Result:
    case: Case
    injected: list[str]
    pool: list[str]
    judge_failure: str
    hinted: list[str]
    characters: int

    @property
    def right(self) -> set[str]:
        return self.case.relevant.intersection(self.injected)

    @property
    def wrong(self) -> set[str]:
        return set(self.injected) - self.case.relevant - self.case.acceptable

    @property
    def wrong_hints(self) -> set[str]:
        return set(self.hinted) - self.case.relevant - self.case.acceptable

    @property
    def is_reached(self) -> bool:
        return not self.case.relevant.isdisjoint(self.injected + self.hinted)

    @property
    def passed(self) -> bool:
        return bool(self.right) if self.case.relevant else not self.wrong


def parse_cases(text: str) -> list[Case]:
    cases = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            cases += [_case(parse_json(line), number)] if line.strip() else []
        except UserError as error:
            raise UserError(f"line {number}: {error}") from None
    if not cases:
        raise UserError("it holds no cases")
    return cases


def run_case(case: Case, library: Library, judge: Judge | None) -> Result:
    def label(entry: Note) -> str:
        return entry.id if entry.id in case.relevant | case.acceptable else stem_of(entry.path)

    context = Context(turns=case.history)
    trace = try_prompt(case.prompt, library, context, judge)
    failure = trace.verdict.failure if trace.verdict else ""
    injected, hinted = list(map(label, trace.injected)), list(map(label, trace.hinted))
    pool = [label(each.entry) for each in gather(trace.need, library, context, is_judged=True).for_judge]
    return Result(case, injected, pool, failure, hinted, len(trace.text))


def unknown_labels(cases: list[Case], library: Library) -> list[str]:
    known = {name for entry in library.entries() for name in (entry.id, stem_of(entry.path))}
    return sorted({name for case in cases for name in case.relevant} - known)


def summarise(results: list[Result]) -> dict[str, Any]:
    needy = [result for result in results if result.case.relevant]
    by_kind = defaultdict(list)
    for result in results:
        by_kind[result.case.kind].append(result.passed)
    return {
        "cases": len(results),
        "reach": _share([result.is_reached for result in needy]),
        "hit": _share([result.passed for result in needy]),
        "silence": _share([result.passed for result in results if not result.case.relevant]),
        "precision": _share([name in result.right for result in results for name in result.right | result.wrong]),
        "pool": _share([not result.case.relevant.isdisjoint(result.pool) for result in needy]),
        "hints": _mean([len(result.hinted) for result in results]),
        "wrong_hints": _mean([len(result.wrong_hints) for result in results]),
        "characters": round(_mean([result.characters for result in results])),
        "kinds": {kind: _share(passes) for kind, passes in sorted(by_kind.items()) if kind},
        "judge_failures": sum(bool(result.judge_failure) for result in results),
        "misses": [
            {"id": each.case.id, "wanted": sorted(each.case.relevant), "injected": each.injected, "hinted": each.hinted}
            for each in results
            if not each.passed
        ],
    }


def _share(outcomes: list[bool]) -> float | None:
    return round(sum(outcomes) / len(outcomes), 3) if outcomes else None


def _mean(counts: list[int]) -> float:
    return round(sum(counts) / max(1, len(counts)), 3)


def _case(document: Any, number: int) -> Case:
    fields = {key.lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
    if not isinstance(fields.get("prompt"), str) or "relevant" not in fields:
        raise UserError('a case is an object with a "prompt" and a list of "relevant" ids')
    try:
        history = [Turn(turn["role"].lower(), turn["text"].strip()) for turn in fields.get("history") or []]
    except (TypeError, KeyError, AttributeError):
        raise UserError('each turn of "history" needs a "role" and a "text"') from None
    labels = (_labels(fields, key) for key in ("relevant", "acceptable"))
    return Case(str(fields.get("id") or number), str(fields.get("kind") or ""), fields["prompt"], history, *labels)


def _labels(fields: dict[str, Any], key: str) -> set[str]:
    labels = fields.get(key) or []
    if not isinstance(labels, list) or not all(isinstance(label, str) for label in labels):
        raise UserError(f'"{key}" must be a list of ids')
    return {label.strip().removesuffix(".md") for label in labels}
