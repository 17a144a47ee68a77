"""Rubrics: weighted criteria with scales, their JSON form, and the presets."""

from __future__ import annotations

import dataclasses
import os
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from memory.errors import UserError, warn
from memory.files import is_number, parse_json, read_text
from memory.llm.prompting import objects_in, text_in, texts_in

SCALES = ("1-3", "1-5", "1-10", "0-100")
STRICTNESS = {
    "lenient": "Give the benefit of the doubt, as for a draft or a learner's work.",
    "balanced": "Expect what a competent professional would ship.",
    "strict": "Let no flaw pass, as where a mistake could do harm.",
}
MAX_CRITERIA = 20


@dataclass(frozen=True)
class Level:
    score: float
    label: str
    description: str
    characteristics: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class EdgeCase:
    situation: str
    guidance: str


@dataclass(frozen=True)
class Guideline:
    title: str
    description: str


@dataclass(frozen=True)
class Criterion:
    name: str
    description: str = ""
    weight: float = 1.0
    scale: str = "1-5"
    levels: list[Level] = field(default_factory=list)
    edge_cases: list[EdgeCase] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not self.name.strip():
            raise UserError("a criterion has no name")
        if self.scale not in SCALES:
            raise UserError(f"the scale of {self.name!r} must be one of {', '.join(SCALES)}")
        if not _is_between(self.weight, 0, 1e9):
            raise UserError(f"the weight of {self.name!r} must be a number, and not negative")
        if not all(_is_between(level.score, *self.bounds) for level in self.levels):
            raise UserError(f"each level of {self.name!r} needs a score on the scale {self.scale}")

    @property
    def bounds(self) -> tuple[int, int]:
        low, high = self.scale.split("-")
        return int(low), int(high)


@dataclass(frozen=True)
class Rubric:
    criteria: list[Criterion]
    title: str = ""
    description: str = ""
    task_type: str = ""
    domain: str = ""
    strictness: str = "balanced"
    scoring_guidelines: list[Guideline] = field(default_factory=list)
    usage_tips: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if not 1 <= len(self.criteria) <= MAX_CRITERIA:
            raise UserError(f"a rubric needs from 1 to {MAX_CRITERIA} criteria")
        if len({_plain(criterion.name) for criterion in self.criteria}) < len(self.criteria):
            raise UserError("two criteria have the same name")
        if not any(criterion.weight for criterion in self.criteria):
            raise UserError("at least one weight must be above 0")
        if self.strictness not in STRICTNESS:
            raise UserError(f"strictness must be one of {', '.join(STRICTNESS)}")

    @property
    def scale(self) -> str:
        return ", ".join(dict.fromkeys(criterion.scale for criterion in self.criteria))

    def on_scale(self, scale: str) -> Rubric:
        """A criterion whose scale changes loses its levels, which describe the old scores."""
        moved = [old if old.scale == scale else replace(old, scale=scale, levels=[]) for old in self.criteria]
        return replace(self, criteria=moved)

    def share(self, criterion: Criterion) -> float:
        """The criterion's weight, scaled so that all add up to 1."""
        return criterion.weight / sum(other.weight for other in self.criteria)

    def contribution(self, criterion: Criterion, score: float) -> float:
        """The points out of 100 that this score contributes."""
        low, high = criterion.bounds
        return self.share(criterion) * (100 * (score - low) / (high - low))

    def exact_name(self, name: str) -> str:
        """The rubric's own spelling of a name that a model wrote, if it has that criterion."""
        return next((known.name for known in self.criteria if _plain(known.name) == _plain(name)), name)

    def as_instructions(self) -> str:
        lines = [self.description, f"Standard: {STRICTNESS[self.strictness]}", self.domain and f"Field: {self.domain}"]
        lines.append("Criteria:")
        for criterion in self.criteria:
            terms = f"scale {criterion.scale}, higher is better; weight {self.share(criterion):.0%}"
            lines.append(f"- {criterion.name} ({terms}): {criterion.description}")
            lines += [
                f"    {level.score:g}, {level.label}: {'; '.join([level.description, *level.characteristics])}"
                for level in criterion.levels
            ]
            lines += [f"    Special case, {case.situation}: {case.guidance}" for case in criterion.edge_cases]
        lines += [f"{guideline.title}: {guideline.description}" for guideline in self.scoring_guidelines]
        return "\n".join(filter(None, lines))


def parse_rubric(document: object) -> Rubric:
    """A rubric from its JSON form. Keys may be in snake_case or camelCase."""
    _check_keys(document, Criterion if isinstance(document, list) else Rubric)
    return parse_leniently(document)


def parse_leniently(document: object) -> Rubric:
    """For a model's reply, in which an unknown key is ignored."""
    fields = _fields({"criteria": document} if isinstance(document, list) else document)
    listed = fields.get("criteria")
    if not isinstance(listed, list):
        raise UserError('a rubric is a JSON object with a list of "criteria"')
    entries = [_fields({"name": entry} if isinstance(entry, str) else entry) for entry in listed]
    if len({"weight" in entry for entry in entries}) > 1:
        raise UserError("give a weight to every criterion, or to none")
    return Rubric(
        [_criterion(entry, fields.get("scale", "1-5")) for entry in entries],
        title=text_in(fields.get("title")),
        description=text_in(fields.get("description")),
        task_type=text_in(fields.get("tasktype")),
        domain=text_in(fields.get("domain")),
        strictness=str(fields.get("strictness", "balanced")).lower(),
        scoring_guidelines=[
            Guideline(text_in(entry.get("title")), text_in(entry.get("description")))
            for entry in _entries(fields.get("scoringguidelines"), "description")
        ],
        usage_tips=texts_in(fields.get("usagetips")),
    )


def _check_keys(value: object, kind: type) -> None:
    """A key that resembles a missing field is an error. Any other unknown key gets a warning."""
    parts = {"criteria": Criterion, "levels": Level, "edgecases": EdgeCase, "scoringguidelines": Guideline}
    # `memory judge rubric` prints these two as well.
    extra = ["scale", "usage"] if kind is Rubric else []
    known = {_plain(name): name for name in (*(spec.name for spec in dataclasses.fields(kind)), *extra)}
    for item in objects_in(value if isinstance(value, list) else [value]):
        absent = known.keys() - map(_plain, item)
        for key, content in item.items():
            if _plain(key) not in known:
                if guesses := get_close_matches(_plain(key), absent, 1, cutoff=0.75):
                    raise UserError(f'it has the unknown field "{key}"; did you mean "{known[guesses[0]]}"?')
                warn(f'ignoring the rubric\'s unknown field "{key}"; the fields there are {", ".join(known.values())}')
            elif _plain(key) in parts:
                _check_keys(content, parts[_plain(key)])


def _criterion(fields: dict[str, Any], scale: object) -> Criterion:
    levels = [
        Level(
            level.get("score", -1),
            text_in(level.get("label")),
            text_in(level.get("description")),
            texts_in(level.get("characteristics")),
        )
        for level in _entries(fields.get("levels"), "description")
    ]
    edge_cases = [
        EdgeCase(text_in(case.get("situation")), text_in(case.get("guidance")))
        for case in _entries(fields.get("edgecases"), "guidance")
    ]
    name, description = " ".join(text_in(fields.get("name")).split()), text_in(fields.get("description"))
    return Criterion(name, description, fields.get("weight", 1.0), str(fields.get("scale", scale)), levels, edge_cases)


def _entries(value: object, key_of_bare_text: str) -> list[dict[str, Any]]:
    items = value if isinstance(value, list) else [value] if value else []
    return [_fields({key_of_bare_text: item} if isinstance(item, str) else item) for item in items]


def _fields(value: object) -> dict[str, Any]:
    return {_plain(key): item for key, item in value.items() if item is not None} if isinstance(value, dict) else {}


def _plain(name: str) -> str:
    return "".join(char for char in name.casefold() if char not in " _-")


def _is_between(value: float, low: float, high: float) -> bool:
    return is_number(value) and low <= value <= high


DEFAULT = Rubric(
    title="General quality",
    criteria=[
        Criterion("accuracy", "What it states is true, and nothing in it misleads."),
        Criterion("relevance", "It does what was asked, in the form that was asked for."),
        Criterion("completeness", "Nothing that the reader needs is missing."),
        Criterion("clarity", "It can be understood on one reading."),
    ],
)
BLOG = Rubric(
    title="Blog post",
    criteria=[
        Criterion("narrative", "One idea leads to the next, and the reader wants to go on.", 0.30, "0-100"),
        Criterion("structure", "It opens, develops and closes in good order, at a fitting length.", 0.20, "0-100"),
        Criterion("audienceFit", "The voice is steady, and it both teaches and holds its readers.", 0.20, "0-100"),
        Criterion("accuracy", "Claims are supported, and no made-up detail poses as fact.", 0.15, "0-100"),
        Criterion("aiDetection", "It sounds like a person: no stock phrases or repeated moulds.", 0.15, "0-100"),
    ],
    scoring_guidelines=[
        Guideline("Calibration", "A typical post lands from 60 to 80. Good starts at 70, excellent at 80, rare at 90.")
    ],
)
PRESETS = {"default": DEFAULT, "blog": BLOG}


def load_rubric(name: str) -> Rubric:
    """A preset by its name, else the JSON file at that path."""
    if name in PRESETS:
        return PRESETS[name]
    if not os.path.exists(name):
        raise UserError(f"the rubric {name!r} is neither a file nor a preset ({', '.join(PRESETS)})")
    try:
        return parse_rubric(parse_json(read_text(name), unique_keys=True))
    except UserError as error:
        raise UserError(f"{name} is not a usable rubric: {error}") from None
