"""Notes that wait for a person's decision: pending drafts, and live notes that contradict each other."""

from __future__ import annotations

from dataclasses import dataclass

from memory.curate.check import Finding, findings
from memory.curate.edit import describe_triggers, forget, restore
from memory.index.query import Query
from memory.judge import VerdictCache
from memory.judge.validation import ACCEPT, REJECT
from memory.library import Library
from memory.notes.note import Note
from memory.text.passages import best_passages
from memory.text.secrets import redact

_EVIDENCE_CHARS = 1000


@dataclass(frozen=True)
class Waiting:
    """One note in `review --json`."""

    id: str
    path: str
    # "pending" or "conflict".
    kind: str
    text: str
    reason: str
    # The part of the session that it was drafted from, or the note that it contradicts.
    evidence: str
    supersedes: tuple[str, ...]
    # Its triggers, in words. The name is a released JSON key.
    occasions: list[str]


def awaiting_review(library: Library) -> list[Waiting]:
    return [_waiting(library, finding) for finding in findings(library, ("pending", "contradiction"))]


def decide(library: Library, note: Note, *, approve: bool, by: str) -> None:
    """Record a person's decision beside the judge's verdict. No model undoes it."""
    annotation = library.annotation(note)
    if "claim" in annotation and "source" in annotation:
        VerdictCache().override(annotation["claim"], annotation["source"], ACCEPT if approve else REJECT, by)
    library.annotate(note, approved=note.version if approve else None, conflict=None)
    if approve:
        restore(library, note)
    else:
        forget(library, note, "rejected")


def is_approved(library: Library, note: Note) -> bool:
    return bool(library.annotation(note).get("approved") == note.version)


def _waiting(library: Library, finding: Finding) -> Waiting:
    note, *rivals = finding.notes
    source = redact(rivals[0].text if rivals else library.annotation(note).get("source", ""))
    evidence = best_passages(source, Query(note.text).weights, _EVIDENCE_CHARS)
    kind = "conflict" if rivals else "pending"
    return Waiting(
        note.id, note.path, kind, note.text, finding.problem, evidence, note.supersedes, describe_triggers(note)
    )
