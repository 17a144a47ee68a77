"""Rubrics: weighted criteria with scales, their JSON and Markdown forms, the presets, and having one written."""

from __future__ import annotations

import dataclasses
import html
import os
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from typing import Any

from memory.errors import UserError, warn
from memory.files import is_number, parse_json, read_text
from memory.llm.model import Model, Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, objects_in, text_in, texts_in, unreadable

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
    return _parse_leniently(document)


def _parse_leniently(document: object) -> Rubric:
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


GENERATED_SCALES = ("1-3", "1-5", "1-10")
# By scale, and by whether the rubric is strict.
_LABELS = {
    ("1-3", False): "Below Expectations/Meets Expectations/Exceeds Expectations",
    ("1-3", True): "Unacceptable/Acceptable/Excellent",
    ("1-5", False): "Poor/Developing/Proficient/Good/Excellent",
    ("1-5", True): "Poor/Below Average/Acceptable/Good/Excellent",
    ("1-10", False): (
        "Very Poor/Poor/Below Average/Slightly Below/Average/Slightly Above/Above Average/Good/Very Good/Excellent"
    ),
}

_SYSTEM = """You write a scoring rubric for the kind of work that the user message describes.

Write exactly {count} criteria that do not overlap, in the vocabulary of the field, and cover any focus areas. Each \
must be something that a reader can observe in the work. Give each a weight, one level for every score ({levels}), \
and guidance for one or two cases that are hard to call. Describe neighbouring levels so concretely that two readers \
would pick the same one. Set the bar like this: {standard}

{fence_rule}

Answer with one JSON object of this shape. A weight is a criterion's share of the total, by how much it matters:
{{"title": <text>, "description": <text>, "criteria": [{{"name": <text>, "description": <text>, "weight": <number>, \
"levels": [{{"score": <number>, "description": <text>, "characteristics": [<a visible sign>, ...]}}, ...], \
"edge_cases": [{{"situation": <text>, "guidance": <text>}}, ...]}}, ...], \
"scoring_guidelines": [{{"title": <text>, "description": <text>}}, ...], "usage_tips": [<text>, ...]}}"""


@dataclass(frozen=True)
class RubricSpec:
    """What a rubric is wanted for. Vary a template with `dataclasses.replace`."""

    task_type: str
    description: str = ""
    domain: str = ""
    focus_areas: tuple[str, ...] = ()
    criteria_count: int = 5
    strictness: str = "balanced"
    scale: str = "1-5"

    def __post_init__(self) -> None:
        if not (self.task_type.strip() or self.description.strip()):
            raise UserError("a rubric needs a task type or a description of the task")
        if self.scale not in GENERATED_SCALES or self.strictness not in STRICTNESS:
            raise UserError(f"the scales are {', '.join(GENERATED_SCALES)}; the strictness {', '.join(STRICTNESS)}")
        if not 1 <= self.criteria_count <= MAX_CRITERIA:
            raise UserError(f"a rubric needs from 1 to {MAX_CRITERIA} criteria")


TEMPLATES = {
    "factualQA": RubricSpec(
        "qa", "Answers to questions of fact", "", ("correct facts", "a direct answer", "honesty about doubt")
    ),
    "codingTask": RubricSpec(
        "code_generation",
        "Code written to a specification",
        "software engineering",
        ("correct behaviour", "bad input and edge cases", "readability", "efficiency"),
    ),
    "creativeStory": RubricSpec(
        "creative_writing", "Short fiction", "", ("originality", "characters", "plot and pace", "language")
    ),
    "summarization": RubricSpec(
        "summarization", "Summaries of a longer text", "", ("fidelity to the source", "the main points", "brevity")
    ),
    "instructionFollowing": RubricSpec(
        "instruction_following",
        "Responses to detailed instructions",
        "",
        ("every instruction met", "the format asked for", "nothing unasked"),
    ),
    "medicalQA": RubricSpec(
        "qa",
        "Answers to medical questions",
        "medical",
        ("clinical correctness", "support from evidence", "patient safety", "fitting caveats"),
        strictness="strict",
    ),
    "legalAnalysis": RubricSpec(
        "reasoning",
        "Analyses of a legal question",
        "legal",
        ("correct law", "use of precedent", "soundness of the argument", "regard for jurisdiction"),
        strictness="strict",
    ),
}


def level_labels(scale: str, strictness: str) -> list[str]:
    """From the lowest score up."""
    return _LABELS.get((scale, strictness == "strict"), _LABELS[scale, False]).split("/")


def generate_rubric(spec: RubricSpec, model: Model) -> Rubric:
    """One call. The scale, strictness and labels are the spec's, whatever the model says; weights add up to 1."""
    labels = level_labels(spec.scale, spec.strictness)
    system = _SYSTEM.format(
        count=spec.criteria_count,
        levels=", ".join(f"{score} is {label}" for score, label in enumerate(labels, 1)),
        standard=f"{spec.strictness}. {STRICTNESS[spec.strictness]}",
        fence_rule=FENCE_RULE,
    )
    message = fenced(
        task_type=spec.task_type, task=spec.description, field=spec.domain, focus_areas="\n".join(spec.focus_areas)
    )
    max_tokens = 1000 + spec.criteria_count * (300 + 120 * len(labels))
    reply = find_object(model(Request(system, message, max_tokens)).text, "criteria", list)
    criteria = [{**entry, "scale": spec.scale} if isinstance(entry, dict) else entry for entry in reply["criteria"]]
    try:
        rubric = _parse_leniently({**reply, "criteria": criteria, "scale": spec.scale, "strictness": spec.strictness})
    except UserError as error:
        raise unreadable(str(error)) from None

    def finished(criterion: Criterion) -> Criterion:
        levels = [replace(level, label=labels[round(level.score) - 1]) for level in criterion.levels]
        return replace(criterion, weight=round(rubric.share(criterion), 4), levels=levels)

    return replace(rubric, criteria=list(map(finished, rubric.criteria)), task_type=spec.task_type, domain=spec.domain)


def rubric_to_markdown(rubric: Rubric) -> str:
    """Its settings, each criterion with a table of levels and its edge cases, then guidelines and tips."""
    facts = {"Task type": rubric.task_type, "Domain": rubric.domain, "Strictness": rubric.strictness}
    blocks = [
        f"# {_inline(rubric.title) or 'Rubric'}",
        " | ".join(
            f"**{name}:** {_inline(value)}" for name, value in {**facts, "Scale": rubric.scale}.items() if value
        ),
        _inline(rubric.description),
        "## Criteria",
    ]
    for criterion in rubric.criteria:
        blocks += [f"### {_inline(criterion.name)} (weight {rubric.share(criterion):.0%})", *_details(criterion)]
    if rubric.scoring_guidelines:
        blocks.append("## Scoring guidelines")
    for guideline in rubric.scoring_guidelines:
        blocks += [guideline.title and f"### {_inline(guideline.title)}", _inline(guideline.description)]
    if rubric.usage_tips:
        blocks += ["## Usage tips", "\n".join(f"- {_inline(tip)}" for tip in rubric.usage_tips)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _details(criterion: Criterion) -> list[str]:
    blocks = [_inline(criterion.description)]
    if criterion.levels:
        rows = [("Score", "Level", "Description", "Characteristics"), ("---",) * 4]
        rows += [
            (f"{level.score:g}", level.label, level.description, "; ".join(level.characteristics))
            for level in sorted(criterion.levels, key=lambda level: -level.score)
        ]
        blocks += ["#### Levels", "\n".join(f"| {' | '.join(map(_inline, row))} |" for row in rows)]
    if criterion.edge_cases:
        cases = (f"- **{_inline(case.situation)}**: {_inline(case.guidance)}" for case in criterion.edge_cases)
        blocks += ["#### Edge cases", "\n".join(cases)]
    return blocks


def _inline(text: str) -> str:
    """Text that cannot end a table cell, start a new block, or be HTML."""
    return html.escape(" ".join(text.split()), quote=False).replace("\\", "\\\\").replace("|", "\\|")
