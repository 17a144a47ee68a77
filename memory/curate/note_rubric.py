"""The rubric that `audit` and `dedupe` use, unless the user has their own."""

from __future__ import annotations

from memory.judge import Criterion, Rubric
from memory.judge.rubric import Level

_LABELS = ("Poor", "Weak", "Fair", "Good", "Excellent")


def _criterion(name: str, description: str, weight: float, *from_1_to_5: str) -> Criterion:
    levels = [Level(score, *level) for score, level in enumerate(zip(_LABELS, from_1_to_5), 1)]
    return Criterion(name, description, weight, levels=levels)


GOOD_MEMORY = Rubric(
    title="A good memory",
    criteria=[
        _criterion(
            "durable",
            "It will still be true and useful in months. A progress report will not.",
            0.3,
            "It says what was done or planned on one day, and nothing else.",
            "It holds only until the task in hand is finished.",
            "A lasting fact is mixed with details that will soon be out of date.",
            "It holds until a tool, a version or a part of the design is changed.",
            "It is a standing rule, preference or cause, with no end in sight.",
        ),
        _criterion(
            "actionable",
            "Knowing it changes what the assistant does.",
            0.3,
            "No task would go differently for knowing it.",
            "It is background, which might now and then shape a choice.",
            "It points to a risk or a preference, and leaves open what to do about it.",
            "It says what to do or avoid, but not quite when.",
            "It says what to do or avoid, and when.",
        ),
        _criterion(
            "specific",
            "It is particular to this project or person, and not plain from the code.",
            0.2,
            "It is general advice, or too vague to be about anything.",
            "It is about this project, but one look at the code would show it.",
            "It could be worked out from the code, with some searching.",
            "It would otherwise be learnt only by making the mistake.",
            "It names the very thing concerned, and only someone who was there could know it.",
        ),
        _criterion(
            "self_contained",
            "It states one thing, and why, with no need of the conversation behind it.",
            0.2,
            "It cannot be understood without the conversation.",
            'It leans on things that it does not name, such as "the fix" or "option B".',
            "It can be understood, but it mixes unrelated matters.",
            "It states one thing clearly, without the reason.",
            "It states one thing clearly, with the reason.",
        ),
    ],
)
