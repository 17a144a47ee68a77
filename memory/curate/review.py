"""Notes that wait for a person: pending drafts, and live notes that contradict each other."""

from __future__ import annotations

from dataclasses import dataclass

from memory.curate.occasions import occasions_of
from memory.curate.retiring import forget, restore
from memory.index.query import Query
from memory.judge import VerdictCache
from memory.judge.verdicts import ACCEPT, REJECT
from memory.library import Library
from memory.notes.note import Note
from memory.notes.reasons import PENDING
from memory.text.passages import best_passages

_EVIDENCE_CHARS = 1000


@dataclass(frozen=True)
class Waiting:
    id: str
    path: str
    # "pending" or "conflict".
    kind: str
    text: str
    reason: str
    # The part of the conversation that it was drafted from, or the note that it contradicts.
    evidence: str
    supersedes: list[str]
    # When it asks to be given, in words.
    occasions: list[str]


def awaiting_review(library: Library) -> list[Waiting]:
    entries = library.entries()
    live = {entry.version: entry for entry in entries if not entry.hidden}
    waiting = []
    for entry in entries:
        note, annotation = entry, library.annotation(entry)
        # A conflict is over once either note is hidden or reworded.
        conflict = annotation.get("conflict", {})
        rival = live.get(conflict.get("with", "")) if live.get(conflict.get("version", "")) is entry else None
        if rival:
            kind, reason, source = "conflict", f"It contradicts {rival.id}: {conflict['reason']}", rival.text
        elif entry.hidden == PENDING:
            kind, reason = "pending", annotation.get("doubt", "Its status is pending.")
            source = annotation.get("source", "")
        else:
            continue
        fits = len(source) <= _EVIDENCE_CHARS
        evidence = source if fits else best_passages(source, Query(note.text).weights, _EVIDENCE_CHARS)
        waiting.append(
            Waiting(entry.id, entry.path, kind, note.text, reason, evidence, note.supersedes, occasions_of(note))
        )
    return waiting


def decide(library: Library, entry: Note, *, approve: bool, by: str) -> None:
    """A person's word on a note. It is recorded against the judge's, and no judge undoes it."""
    annotation = library.annotation(entry)
    if "claim" in annotation:
        VerdictCache().override(annotation["claim"], annotation["source"], ACCEPT if approve else REJECT, by)
    library.annotate(entry, approved=entry.version if approve else None, conflict=None, doubt=None, unjudged=None)
    if approve:
        restore(library, entry)
    else:
        forget(library, entry, "rejected")
