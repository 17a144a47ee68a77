"""The user's feedback as a test set."""

from __future__ import annotations

from memory.curate.feedback import all_feedback
from memory.errors import UserError
from memory.index.feedback_rows import MISSED
from memory.library import Library
from memory.measure.evaluation import Case
from memory.notes.note import stem_of


def feedback_cases(library: Library) -> list[Case]:
    """A case for each piece of feedback. It says nothing of other notes, so those count neither way."""
    feedback = [(entry, said) for entry, said in all_feedback(library) if not entry.hidden]
    if not feedback:
        raise UserError("there is no feedback to score against yet; name a file of cases, or see `memory feedback -h`")
    live = library.live()
    others = {entry.key: {other.id for other in live if other.key != entry.key} for entry, _ in feedback}
    return [
        Case(
            id=f"{entry.id}: {said.prompt}",
            kind=said.verdict,
            prompt=said.prompt,
            history=[],
            relevant={entry.id} if said.verdict == MISSED else set(),
            acceptable=others[entry.key] - {stem_of(entry.path)},
        )
        for entry, said in feedback
    ]
