"""Notes that wait for a person: pending drafts, and live notes that contradict each other."""

from __future__ import annotations

from dataclasses import dataclass

from memory.curate.retiring import forget, restore
from memory.judge import VerdictCache
from memory.judge.verdicts import ACCEPT, REJECT
from memory.notes.annotations import Annotations
from memory.search.catalog import read_all
from memory.search.index import Entry, Index
from memory.search.ranking import Query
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


def awaiting_review(index: Index) -> list[Waiting]:
    annotations, entries = Annotations(index.project), index.entries()
    known = annotations.all()
    live = {entry.version: entry for entry in entries if not entry.hidden}
    waiting = []
    for entry in entries:
        annotation = known.get(annotations.key(entry.path), {})
        # A conflict is over once either note is hidden or reworded.
        conflict = annotation.get("conflict", {})
        rival = live.get(conflict.get("with", "")) if live.get(conflict.get("version", "")) is entry else None
        if entry.hidden != "pending" and not rival:
            continue
        for _, note in read_all([entry]):
            if rival:
                kind, reason = "conflict", f"It contradicts {rival.id}: {conflict['reason']}"
                source = "".join(other.text for _, other in read_all([rival]))
            else:
                kind, reason = "pending", annotation.get("doubt", "Its status is pending.")
                source = annotation.get("source", "")
            fits = len(source) <= _EVIDENCE_CHARS
            evidence = source if fits else best_passages(source, Query(note.text).weights, _EVIDENCE_CHARS)
            waiting.append(Waiting(entry.id, entry.path, kind, note.text, reason, evidence, note.supersedes))
    return waiting


def decide(index: Index, entry: Entry, *, approve: bool, by: str) -> Entry:
    """A person's word on a note. It is recorded against the judge's, and no judge undoes it."""
    annotations = Annotations(index.project)
    annotation = annotations.of(entry.path)
    if "claim" in annotation:
        VerdictCache().override(annotation["claim"], annotation["source"], ACCEPT if approve else REJECT, by)
    approved = entry.version if approve else None
    annotations.update(entry.path, approved=approved, conflict=None, doubt=None, unjudged=None)
    return restore(index, entry) if approve else forget(index, entry, "rejected")
