"""A note as it takes effect: its file, with its annotation and the triggers that it inherits laid over it."""

from __future__ import annotations

from collections import Counter

from memory.notes.annotations import find_annotation, was_part_of
from memory.notes.note import TRIGGERS, Note
from memory.text.tokens import tokenize

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.notes.annotations import Annotation

_LISTED_TRIGGERS = tuple(field for field in TRIGGERS if field != "pinned")
_MAX_CUES_OF_A_LOG = 100


def annotate_file(notes: list[Note], by_anchor: dict[str, Annotation]) -> list[tuple[Note, Annotation]]:
    """Each note of one file with its annotation applied, and that annotation."""
    annotations = [find_annotation(note, by_anchor)[1] if by_anchor else {} for note in notes]
    if notes and notes[0].is_log:
        annotations[1:] = _passed_to_entries(notes[0], annotations[0], notes[1:], annotations[1:])
    return [(with_annotation(note, annotation), annotation) for note, annotation in zip(notes, annotations)]


def with_annotation(note: Note, annotation: Annotation) -> Note:
    """A trigger field is the file's values with the user's changes. A model's fill a field that is still empty."""
    if not annotation:
        return note
    added, removed = annotation.get("triggers", {}), annotation.get("removed_triggers", {})
    triggers: dict[str, Any] = {"pinned": bool(added.get("pinned", note.pinned))}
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
    if note.sets_triggers:
        return note
    triggers: dict[str, Any] = {}
    by_model, is_untrusted = set(note.model_triggers), False
    for field in TRIGGERS:
        sources = [old for old in replaced if getattr(old, field) and field not in note.cleared_triggers]
        by_person = [old for old in sources if field not in old.model_triggers]
        sources = by_person or ([] if field in by_model else sources)
        if sources:
            values = (value for old in sources for value in getattr(old, field))
            triggers[field] = True if field == "pinned" else tuple(dict.fromkeys(values))
            by_model = by_model - {field} if by_person else by_model | {field}
            is_untrusted |= any(old.has_untrusted_triggers for old in sources)
    if "avoid" in triggers and "avoid" not in by_model and "files" in by_model:
        # A model's `files` would narrow the user's `avoid` to those files.
        triggers["files"], by_model = (), by_model - {"files"}
    return note._replace(model_triggers=tuple(sorted(by_model)), inherits_from_repository=is_untrusted, **triggers)


def _passed_to_entries(log: Note, of_log: Annotation, entries: list[Note], own: list[Annotation]) -> list[Annotation]:
    """The entries' annotations, with what was said about the whole file, perhaps before it grew into a log."""
    passed = [dict(annotation) for annotation in own]
    feedback, subject = of_log.get("feedback", []), of_log.get("subject")
    wrong = [said for said in feedback if said["verdict"] == "wrong"]
    if wrong or "triggers" in of_log:
        for entry, annotation in zip(entries, passed):
            # Not for entries that were written since, where the fingerprint can tell.
            if not subject or subject["is_cut"] or was_part_of(entry, subject):
                annotation["feedback"] = [*wrong, *annotation.get("feedback", ())]
                annotation["triggers"] = {**of_log.get("triggers", {}), **annotation.get("triggers", {})}
    # On every entry, a cue or a missed prompt would tell none apart.
    cues = [*log.cues, *log.keywords, *of_log.get("cues", ())][:_MAX_CUES_OF_A_LOG]
    missed = [said for said in feedback if said["verdict"] != "wrong"]
    closest = _closest_entries(entries, [*cues, *(said["prompt"] for said in missed)])
    for cue in cues:
        passed[closest[cue]]["cues"] = [*passed[closest[cue]].get("cues", ()), cue]
    for said in missed:
        annotation = passed[closest[said["prompt"]]]
        annotation["feedback"] = [said, *annotation.get("feedback", ())]
    return passed


def _closest_entries(entries: list[Note], texts: list[str]) -> dict[str, int]:
    """For each text, the position of the entry that shares the most and the rarest terms with it."""
    if not texts:
        return {}
    wanted = {text: set(tokenize(text)) for text in texts}
    all_wanted = set().union(*wanted.values())
    shared = [all_wanted.intersection(tokenize(entry.own_body)) for entry in entries]
    uses = Counter(term for terms in shared for term in terms)
    return {
        text: max(range(len(entries)), key=lambda at: sum(1 / uses[term] for term in terms & shared[at]))
        for text, terms in wanted.items()
    }
