"""The user's feedback: a note that was wrong for a prompt like this one stays out, and a missed one is injected."""

from __future__ import annotations

from memory.index.query import Query, topics_of
from memory.recall.result import FULL, Choice, Outcome
from memory.text.tokens import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.library import Library
    from memory.notes.note import Note

WRONG, MISSED = "wrong", "missed"
# A prompt is like an earlier one if it repeats more than this share of it.
SHARE_REPEATED = 2 / 3
# Every prompt that finds a note shares words with it. The other words tell one such prompt from the next.
OTHER_WORD_WEIGHT = 2


def apply_feedback(choices: list[Choice], prompt: str, query: Query, library: Library) -> list[Choice]:
    """For each note the newest feedback on such a prompt counts. Missed notes that the search lacks go last."""
    topics = topics_of(prompt)
    # A prompt that only steers is searched as the turns before it, which must not bring a wrong note back.
    asked = topics or set(query.weights)
    # With fewer than half of its terms, no weighting can reach the share.
    feedback = [said for said in library.feedback() if 2 * len(said[3] & asked) >= len(said[3]) > 0]
    notes = {note.version: note for note in library.with_version({said[0] for said in feedback})}
    by_version = {choice.note.version: choice for choice in choices}
    for version, verdict, earlier_prompt, earlier in feedback:
        note, choice = notes.get(version), by_version.get(version)
        if not note or (choice and choice.feedback) or not _is_like(earlier, asked, len(topics - earlier), note):
            continue
        outcome = FULL if verdict == MISSED else Outcome("wrong")
        by_version[version] = (choice or Choice(note, outcome))._replace(
            outcome=outcome, feedback=(verdict, earlier_prompt)
        )
    return list(by_version.values())


def _is_like(earlier: set[str], asked: set[str], added: int, note: Note) -> bool:
    """It repeats most of the earlier prompt, and that outweighs the terms that it adds."""
    in_note = set(tokenize(" ".join([note.name, note.text, *note.tags, *note.all_cues])))
    weights = {term: 1 if term in in_note else OTHER_WORD_WEIGHT for term in earlier}
    repeated = sum(weights[term] for term in earlier & asked)
    return repeated > max(added, SHARE_REPEATED * sum(weights.values()))
