"""Matching what is stored about a file with the notes that it holds now."""

from __future__ import annotations

from collections import Counter

from memory.notes.annotations import about, subject_of
from memory.text.tokens import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.annotations import Annotation
    from memory.notes.note import Note

_MOST_CUES_OF_A_LOG = 100


def annotated(notes: list[Note], by_anchor: dict[str, Annotation]) -> list[tuple[Note, Annotation]]:
    # An entry's anchor changes when a namesake comes or goes, but its text does not.
    gone = by_anchor.keys() - {note.anchor for note in notes}
    by_subject = {by_anchor[anchor].get("subject"): by_anchor[anchor] for anchor in gone}
    pairs = [
        (note, about(note, by_anchor.get(note.anchor) or (by_subject.get(subject_of(note), {}) if gone else {})))
        for note in notes
    ]
    if notes and notes[0].is_log:
        (whole, annotation), *entries = pairs
        cues = whole.cues + whole.keywords + annotation.get("cues", [])
        return [(whole, annotation), *_with_cues(entries, cues[:_MOST_CUES_OF_A_LOG])]
    return pairs


def _with_cues(entries: list[tuple[Note, Annotation]], cues: list[str]) -> list[tuple[Note, Annotation]]:
    """A cue for the whole file goes to the entry that shares most with it. On all of them it would tell none apart."""
    if not cues:
        return entries
    wanted = {cue: set(tokenize(cue)) for cue in cues}
    every_term = set().union(*wanted.values())
    held = [every_term.intersection(tokenize(note.body)) for note, _ in entries]
    holders = Counter(term for terms in held for term in terms)
    for cue, terms in wanted.items():
        shares = [sum(1 / holders[term] for term in terms & each) for each in held]
        best = shares.index(max(shares))
        note, annotation = entries[best]
        entries[best] = note, {**annotation, "cues": [*annotation.get("cues", []), cue]}
    return entries
