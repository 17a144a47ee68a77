"""The built-in rubrics, and loading one by name or path."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.judge.rubric import Criterion, Guideline, Rubric, parse_rubric
from memory.system.reading import parse_json, read_text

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
        return parse_rubric(parse_json(read_text(name)))
    except UserError as error:
        raise UserError(f"{name} is not a usable rubric: {error}") from None
