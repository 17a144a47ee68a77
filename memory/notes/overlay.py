"""A note as it takes effect: its file, with its annotation and the triggers that it inherits laid over it."""

from __future__ import annotations

from collections import Counter

from memory.notes.annotations import about, subject_of
from memory.text.tokens import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.notes.annotations import Annotation
    from memory.notes.note import Note

_TRIGGERS = ("before", "files", "avoid", "errors", "pinned")
_MAX_CUES_OF_A_LOG = 100


def annotate_file(notes: list[Note], by_anchor: dict[str, Annotation]) -> list[tuple[Note, Annotation]]:
    """Each note of one file with its annotation applied, and that annotation."""
    return [(with_annotation(note, annotation), annotation) for note, annotation in annotated(notes, by_anchor)]


def with_annotation(note: Note, annotation: Annotation) -> Note:
    """For each trigger field: the user's value, else the file's, else a model's."""
    if not annotation:
        return note
    by_user = {field: value for field, value in annotation.get("triggers", {}).items() if field in _TRIGGERS}
    by_model = {
        field: value
        for field, value in annotation.get("model_triggers", {}).items()
        if value and field in _TRIGGERS and field not in by_user and not getattr(note, field)
    }
    triggers: dict[str, Any] = {
        field: bool(value) if field == "pinned" else tuple(value) for field, value in {**by_model, **by_user}.items()
    }
    return note._replace(
        annotated_cues=tuple(annotation.get("cues", ())),
        model_triggers=tuple(by_model),
        cleared_triggers=tuple(field for field, value in by_user.items() if not value),
        **triggers,
    )


def inherit_triggers(note: Note, replaced: list[Note]) -> Note:
    """A note with no trigger of its own takes those of the notes that it replaces. A model's are not its own."""
    if any(getattr(note, field) for field in _TRIGGERS if field not in note.model_triggers):
        return note
    triggers: dict[str, Any] = {}
    by_model, is_untrusted = set(note.model_triggers), False
    for field in _TRIGGERS:
        sources = [old for old in replaced if getattr(old, field) and field not in note.cleared_triggers]
        by_person = [old for old in sources if field not in old.model_triggers]
        sources = by_person or ([] if field in by_model else sources)
        if sources:
            values = (value for old in sources for value in getattr(old, field))
            triggers[field] = True if field == "pinned" else tuple(dict.fromkeys(values))
            by_model = by_model - {field} if by_person else by_model | {field}
            is_untrusted |= any(old.has_untrusted_triggers for old in sources)
    return note._replace(model_triggers=tuple(sorted(by_model)), inherits_from_repository=is_untrusted, **triggers)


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
        cues = [*whole.cues, *whole.keywords, *annotation.get("cues", [])]
        return [(whole, annotation), *_with_cues(entries, cues[:_MAX_CUES_OF_A_LOG])]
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
