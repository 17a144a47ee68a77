"""A rubric as a page for people."""

from __future__ import annotations

import html

from memory.judge.rubric import Criterion, Rubric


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
