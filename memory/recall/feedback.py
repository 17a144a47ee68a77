"""The user's word comes first: a note that was wrong for a prompt like this one stays out, and a missed one comes."""

from __future__ import annotations

from memory.index import feedback_rows
from memory.index.feedback_rows import MISSED, WRONG
from memory.recall.result import FULL, Choice, Outcome
from memory.text.stem import stem
from memory.text.tokens import tokenize
from memory.text.words import COURTESIES, STEERING_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.index.query import Query
    from memory.library import Library

# Every prompt that finds a note shares words with it. The other words tell one such prompt from the next.
OTHER_WORD_WEIGHT = 2
# Of the earlier prompt's weight, so that one word in three or four may change.
LEAST_SHARE_REPEATED = 0.6
# Two of the note's own words only name its subject.
LEAST_WEIGHT_REPEATED = 3

_STEERING: set[str] = set()


def apply_feedback(choices: list[Choice], text: str, query: Query, library: Library) -> list[Choice]:
    """Sets `feedback` on each candidate that has any for such a prompt. Missed notes that the search lacks go last."""
    asked = feedback_rows.terms_of(text)
    borrowed = asked | set(query.weights) if query.uses_turns else set()
    topics, by_key = topics_of(text), {choice.note.key: choice for choice in choices}
    for row, feedback in feedback_rows.with_terms(library.index.rows, asked | borrowed).items():
        # Most share only a word or two with this prompt, and their notes need not be read.
        feedback = [said for said in feedback if _may_be_like(topics_of(said[1]), asked | borrowed)]
        for entry in library.index.entries("note = ?", row) if feedback else ():
            note = entry
            known = set(tokenize(" ".join([note.name, note.text, *note.tags, *note.cues])))
            for verdict, prompt in feedback:
                earlier = topics_of(prompt)
                # A follow-up is searched with the turns before it, which must not bring a wrong note back.
                continues_it = verdict == WRONG and _repeats(earlier, borrowed, known)
                if continues_it or is_like(earlier, topics, known):
                    if verdict == MISSED and entry.key not in by_key:
                        by_key[entry.key] = Choice(entry, FULL)
                    if entry.key in by_key:
                        outcome = FULL if verdict == MISSED else Outcome("wrong")
                        by_key[entry.key] = by_key[entry.key]._replace(outcome=outcome, feedback=(verdict, prompt))
                    break
    return list(by_key.values())


def topics_of(prompt: str) -> set[str]:
    """Its terms, without those that only steer the conversation."""
    if not _STEERING:
        _STEERING.update(map(stem, STEERING_WORDS | COURTESIES))
    return feedback_rows.terms_of(prompt) - _STEERING


def is_like(earlier: set[str], asked: set[str], note_terms: set[str]) -> bool:
    """It repeats most of the earlier prompt, and that outweighs what it adds."""
    return _repeats(earlier, asked, note_terms) and _weight(earlier & asked, note_terms) > len(asked - earlier)


def _repeats(earlier: set[str], asked: set[str], note_terms: set[str]) -> bool:
    repeated, whole = _weight(earlier & asked, note_terms), _weight(earlier, note_terms)
    return repeated >= max(1, LEAST_SHARE_REPEATED * whole, min(whole, LEAST_WEIGHT_REPEATED))


def _weight(terms: set[str], note_terms: set[str]) -> int:
    return sum(1 if term in note_terms else OTHER_WORD_WEIGHT for term in terms)


def _may_be_like(earlier: set[str], asked: set[str]) -> bool:
    """Whether `_repeats` could hold for any note."""
    return _repeats(earlier, asked, note_terms=earlier - asked)
