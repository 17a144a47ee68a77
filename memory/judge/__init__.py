"""Judging any text with a model. These names are the toolkit's public interface; see docs/toolkit.md."""

from memory.errors import UserError
from memory.judge.calls import Call, connect
from memory.judge.comparison import Comparison, Tournament, compare, rank
from memory.judge.rubric import (
    TEMPLATES,
    Criterion,
    Rubric,
    RubricSpec,
    generate_rubric,
    load_rubric,
    parse_rubric,
    rubric_to_markdown,
)
from memory.judge.scoring import Entry, Judge, PanelResult, Score, panel, score
from memory.judge.validation import Generated, Validation, VerdictCache, generate_and_validate, validate, validate_batch
from memory.llm.model import Model, ModelError, Reply, Request

__all__ = [
    "TEMPLATES",
    "Call",
    "Comparison",
    "Criterion",
    "Entry",
    "Generated",
    "Judge",
    "Model",
    "ModelError",
    "PanelResult",
    "Reply",
    "Request",
    "Rubric",
    "RubricSpec",
    "Score",
    "Tournament",
    "UserError",
    "Validation",
    "VerdictCache",
    "compare",
    "connect",
    "generate_and_validate",
    "generate_rubric",
    "load_rubric",
    "panel",
    "parse_rubric",
    "rank",
    "rubric_to_markdown",
    "score",
    "validate",
    "validate_batch",
]
