"""Having a model write a rubric, and printing one as Markdown."""

from __future__ import annotations

import html
from dataclasses import dataclass, replace

from memory.errors import UserError
from memory.judge.rubric import MAX_CRITERIA, STRICTNESS, Criterion, Rubric, parse_leniently
from memory.llm.model import Model, Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, unreadable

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
        rubric = parse_leniently({**reply, "criteria": criteria, "scale": spec.scale, "strictness": spec.strictness})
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
