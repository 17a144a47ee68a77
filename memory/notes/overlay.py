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

_LISTED_TRIGGERS = ("before", "files", "avoid", "errors")
_TRIGGERS = (*_LISTED_TRIGGERS, "pinned")
_MAX_CUES_OF_A_LOG = 100


def annotate_file(notes: list[Note], by_anchor: dict[str, Annotation]) -> list[tuple[Note, Annotation]]:
    """Each note of one file with its annotation applied, and that annotation."""
    return [(with_annotation(note, annotation), annotation) for note, annotation in annotated(notes, by_anchor)]


def with_annotation(note: Note, annotation: Annotation) -> Note:
    """A trigger field is the file's values with the user's changes. A model's fill a field that is still empty."""
    if not annotation:
        return note
    added, removed = annotation.get("triggers", {}), annotation.get("removed_triggers", {})
    triggers: dict[str, Any] = {"pinned": bool(added.get("pinned", note.pinned and "pinned" not in removed))}
    for field in _LISTED_TRIGGERS:
        kept = [value for value in getattr(note, field) if value not in removed.get(field, ())]
        triggers[field] = tuple(dict.fromkeys([*kept, *added.get(field, ())]))
    # A model's `files` would narrow the user's `avoid` to those files.
    closed = {*removed, *filter(triggers.get, triggers), *(["files"] if triggers["avoid"] else [])}
    suggested = annotation.get("model_triggers", {})
    by_model = {
        field: tuple(suggested[field]) for field in _LISTED_TRIGGERS if suggested.get(field) and field not in closed
    }
    triggers.update(by_model)
    return note._replace(
        annotated_cues=tuple(annotation.get("cues", ())),
        model_triggers=tuple(by_model),
        cleared_triggers=tuple(removed),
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
