"""Finding notes that are not worth recalling."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from memory import judge
from memory.curate.note_rubric import GOOD_MEMORY
from memory.curate.retiring import forget
from memory.errors import UserError
from memory.judge import Judge, Model, Rubric, load_rubric, panel, score
from memory.judge.calls import WORKERS, in_parallel
from memory.library import Library
from memory.notes.note import Note
from memory.state import state_path
from memory.text.secrets import redact
from memory.text.strings import head_and_tail
from memory.text.tokens import tokenize

RETIRE_BELOW = 40.0
JUDGED_CHARS = 8000
NOTE_PURPOSE = "Write a note that a coding assistant will be shown in later conversations, when it is relevant."
PERSPECTIVES = {
    "maintainer": "Read it as the project's maintainer, who would have to rediscover whatever is lost.",
    "newcomer": "Read it as someone in their first week on the project.",
    "assistant": "Read it as the coding assistant that is shown it in the middle of a task.",
}
_LONG_NOTE_CHARS = 10_000
_FEWEST_TERMS = 3


@dataclass
class Finding:
    id: str
    path: str
    # What plain code can find.
    flaws: list[str]
    score: float | None = None
    summary: str = ""
    panel_score: float | None = None
    retire: bool = False
    errors: list[str] = field(default_factory=list)


def own_rubric_path() -> str:
    return state_path("audit-rubric.json")


def memory_rubric() -> Rubric:
    return load_rubric(own_rubric_path()) if os.path.exists(own_rubric_path()) else GOOD_MEMORY


def one_model_panel(model: Model) -> list[Judge]:
    return [Judge(name, model, perspective) for name, perspective in PERSPECTIVES.items()]


def judged_text(note: Note) -> str:
    return head_and_tail(redact(note.text or note.name), JUDGED_CHARS)


def audit(
    library: Library,
    entries: Sequence[Note],
    rubric: Rubric,
    model: Model | None,
    judges: Sequence[Judge],
) -> list[Finding]:
    """Changes nothing. Retiring is proposed only when the score and then the panel are both low."""
    findings = [Finding(entry.id, entry.path, _flaws(entry)) for entry in entries]
    if model is None:
        return findings
    texts = [judged_text(entry) for entry in entries]
    scores = in_parallel(lambda text: score(text, NOTE_PURPOSE, model, rubric=rubric), texts, WORKERS)
    for entry, text, finding, result in zip(entries, texts, findings, scores):
        if isinstance(result, UserError):
            finding.errors.append(str(result))
            continue
        finding.score, finding.summary = result.overall_score, result.summary
        if finding.score < RETIRE_BELOW and not _is_approved(library, entry):
            [vote] = panel([judge.Entry(text)], judges, rubric=rubric, prompt=NOTE_PURPOSE).results
            finding.errors += [f"{ballot.judge}: {ballot.error}" for ballot in vote.ballots if ballot.error]
            finding.panel_score = vote.overall_score
            finding.retire = vote.overall_score is not None and vote.overall_score < RETIRE_BELOW
        if finding.retire and entry.supersedes:
            finding.retire = False
            finding.flaws.append("it scores low, but retiring it would bring back the notes that it supersedes")
    return findings


def retire(library: Library, entries: Sequence[Note], findings: Sequence[Finding]) -> None:
    """Carry out what `audit` proposed. A note that the user has edited or approved since then stays."""
    with library.batch:
        for entry, finding in zip(entries, findings):
            finding.retire = finding.retire and not _is_approved(library, entry)
            if finding.retire:
                try:
                    forget(library, entry)
                except (UserError, OSError) as error:
                    finding.retire = False
                    finding.errors.append(str(error))


def _is_approved(library: Library, entry: Note) -> bool:
    return bool(library.annotation(entry).get("approved") == entry.version)


def _flaws(entry: Note) -> list[str]:
    note, missing = entry, entry.missing_files(entry.store)
    flaws = {
        "it seems to hold a secret": redact(note.text) != note.text,
        f"it names files that no longer exist: {', '.join(missing)}": bool(missing),
        "it has no description": not note.description,
        "it has too few words to be found by": len(set(tokenize(note.text))) < _FEWEST_TERMS,
        f"at {len(note.text):,} characters it is only ever shown in part": len(note.text) > _LONG_NOTE_CHARS,
    }
    return [flaw for flaw, is_present in flaws.items() if is_present]
