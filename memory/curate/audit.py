"""Finding notes that are not worth recalling, and retiring them."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memory.curate.check import findings
from memory.curate.edit import forget
from memory.curate.review import is_approved
from memory.errors import UserError
from memory.judge import Criterion, Entry, Judge, Model, Rubric, load_rubric, panel, score
from memory.judge.calls import WORKERS, in_parallel
from memory.judge.rubric import Level
from memory.library import Library
from memory.notes.note import Note
from memory.state import state_path
from memory.text.secrets import redact
from memory.text.strings import head_and_tail

RETIRE_BELOW = 40.0
JUDGED_CHARS = 8000
NOTE_PURPOSE = "Write a note that a coding assistant will be shown in later sessions, when it is relevant."
_FINDINGS = ("secret", "files", "trigger", "description", "short", "long")
_PERSPECTIVES = {
    "maintainer": "Read it as the project's maintainer, who would have to rediscover whatever is lost.",
    "newcomer": "Read it as someone in their first week on the project.",
    "assistant": "Read it as the coding assistant that is shown it in the middle of a task.",
}
_LABELS = ("Poor", "Weak", "Fair", "Good", "Excellent")


def _criterion(name: str, description: str, weight: float, *from_1_to_5: str) -> Criterion:
    levels = [Level(score, *level) for score, level in enumerate(zip(_LABELS, from_1_to_5), 1)]
    return Criterion(name, description, weight, levels=levels)


GOOD_NOTE = Rubric(
    title="A good note",
    criteria=[
        _criterion(
            "durable",
            "It will still be true and useful in months. A progress report will not.",
            0.3,
            "It says what was done or planned on one day, and nothing else.",
            "It is true only until the task in hand is finished.",
            "A lasting fact is mixed with details that will soon be out of date.",
            "It is true until a tool, a version or a part of the design is changed.",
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


@dataclass(frozen=True)
class Audited:
    """One note in `audit --json`."""

    id: str
    path: str
    # The problems that were found without a model.
    flaws: list[str]
    score: float | None = None
    summary: str = ""
    panel_score: float | None = None
    retire: bool = False
    errors: list[str] = field(default_factory=list)


def own_rubric_path() -> str:
    return state_path("audit-rubric.json")


def note_rubric(path: str | None = None) -> Rubric:
    """The rubric at this path, else the user's own, else ours."""
    return load_rubric(path or own_rubric_path()) if path or os.path.exists(own_rubric_path()) else GOOD_NOTE


def one_model_panel(model: Model) -> list[Judge]:
    return [Judge(name, model, perspective) for name, perspective in _PERSPECTIVES.items()]


def judged_text(note: Note) -> str:
    return head_and_tail(redact(note.text or note.name), JUDGED_CHARS)


def why_no_model_may_hide(library: Library, note: Note) -> str:
    """Empty if a model's judgement is enough to hide the note."""
    if is_approved(library, note):
        return "you approved it in `memory review`"
    return "it is too long for the model to read in full" if len(redact(note.text)) > JUDGED_CHARS else ""


def audit(
    library: Library, notes: Sequence[Note], rubric: Rubric, model: Model | None, judges: Sequence[Judge]
) -> list[Audited]:
    """Changes nothing. It proposes to retire a note only if its score and then the panel's are both low."""
    problems = defaultdict(list)
    for finding in findings(library, _FINDINGS, notes):
        for note in finding.notes:
            problems[note.key].append(finding.problem)
    results = [Audited(note.id, note.path, problems[note.key]) for note in notes]
    if model is None:
        return results
    scores = in_parallel(lambda note: score(judged_text(note), NOTE_PURPOSE, model, rubric=rubric), notes, WORKERS)
    for at, (note, scored) in enumerate(zip(notes, scores)):
        if isinstance(scored, UserError):
            results[at] = replace(results[at], errors=[str(scored)])
            continue
        results[at] = replace(results[at], score=scored.overall_score, summary=scored.summary)
        if scored.overall_score < RETIRE_BELOW:
            results[at] = _second_opinion(library, note, results[at], rubric, judges)
    return results


def retire(library: Library, notes: Sequence[Note], results: Sequence[Audited]) -> list[Audited]:
    """Carry out what `audit` proposed. A note that the user has edited or approved since then stays."""
    with library.batch:
        return [_retire(library, note, result) if result.retire else result for note, result in zip(notes, results)]


def _second_opinion(library: Library, note: Note, result: Audited, rubric: Rubric, judges: Sequence[Judge]) -> Audited:
    if reason := _why_it_stays(library, note):
        return replace(result, flaws=[*result.flaws, f"it scores low, but stays, since {reason}"])
    [vote] = panel([Entry(judged_text(note))], judges, rubric=rubric, prompt=NOTE_PURPOSE).results
    errors = [f"{ballot.judge}: {ballot.error}" for ballot in vote.ballots if ballot.error]
    is_low = vote.overall_score is not None and vote.overall_score < RETIRE_BELOW
    return replace(result, panel_score=vote.overall_score, retire=is_low, errors=errors)


def _why_it_stays(library: Library, note: Note) -> str:
    if note.supersedes:
        return "retiring it would bring back the notes that it supersedes"
    # The model scores only the text, which may be terse because the trigger says when it applies.
    if note.sets_triggers:
        return "a person has set a trigger on it"
    return why_no_model_may_hide(library, note)


def _retire(library: Library, note: Note, result: Audited) -> Audited:
    if is_approved(library, note):
        return replace(result, retire=False)
    try:
        forget(library, note)
    except (UserError, OSError) as error:
        return replace(result, retire=False, errors=[*result.errors, str(error)])
    return result
