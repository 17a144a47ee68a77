"""Cues that a model writes for notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from memory.errors import UserError
from memory.library import Library
from memory.llm.model import Model, ModelError, Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, texts_in
from memory.notes.note import Note
from memory.state import checksum
from memory.text.secrets import redact
from memory.text.strings import counted, head_and_tail, one_line, visible

MAX_CUES = 50
_CUE_CHARS = 200


def needing_cues(library: Library) -> list[Note]:
    """Live notes with no cues, or with cues that a model wrote for an earlier text. An author's own are left alone."""

    def is_needy(entry: Note) -> bool:
        note = entry
        if note.cues and note.cues_for in ("", note.digest):
            return False
        return library.annotation(entry).get("cues_for") != note.digest

    return list(filter(is_needy, library.live()))


def save_cues(library: Library, given: Mapping[str, object]) -> dict[str, str]:
    """Save a model's cues for notes named by id or path, with one look at the stores. See `save_cues_of`."""
    by_id = {entry.id: entry for entry in library.entries()}
    entries, failures = {}, {}
    for name in given:
        try:
            entries[name] = by_id.get(name) or library.find(name)
        except UserError as error:
            failures[name] = str(error)
    outcomes = save_cues_of(library, [(entry, given[name]) for name, entry in entries.items()], unattended=False)
    return {name: failures.get(name) or outcomes[entries[name].key] for name in given}


def save_cues_of(library: Library, given: Sequence[tuple[Note, object]], *, unattended: bool) -> dict[str, str]:
    """For each note's key, "" or what went wrong. Work that is `unattended` leaves a repository's files alone."""
    by_key: dict[str, tuple[Note, list[str]]] = {}
    for entry, cues in given:
        by_key.setdefault(entry.key, (entry, []))[1].extend(_cleaned(cues))
    outcomes, annotations = dict.fromkeys(by_key, ""), []
    for key, (entry, lines) in by_key.items():
        try:
            fields = _save_in_file_or_annotation(library, entry, lines, unattended)
        except (UserError, OSError) as error:
            outcomes[key] = str(error)
            continue
        if fields:
            annotations.append((entry, fields))
    library.annotate_all(annotations)
    return outcomes


def add_own_cues(library: Library, entry: Note, cues: Sequence[str]) -> None:
    """Cues for this user alone, which no model's ever replace."""
    annotation = library.annotation(entry)
    new = [cue for cue in _cleaned(list(cues)) if cue not in entry.cues]
    if new:
        own = _joined(annotation.get("own_cues", []), new)
        library.annotate(entry, cues=_joined(annotation.get("cues", []), new), own_cues=own)


def marks_of(cues: Sequence[str]) -> str:
    """The value of `model_cues`. A cue that a person edits no longer has its mark."""
    return " ".join(map(checksum, cues))


def _save_in_file_or_annotation(library: Library, entry: Note, lines: list[str], unattended: bool) -> dict[str, Any]:
    """Edits the file where that is the place, and returns the fields to annotate."""
    if not lines:
        raise UserError("its cues must be a list of strings")
    note, annotation = entry, library.annotation(entry)
    beside = annotation.get("cues", [])
    kept_beside = beside if annotation.get("cues_for") == note.digest else annotation.get("own_cues", [])
    has_authors_cues = note.cues and not note.cues_for
    if not library.may_edit(entry) or has_authors_cues or (unattended and entry.store.from_repository):
        cues = _joined(kept_beside, [line for line in lines if line not in note.cues])
        return {"cues": _within_limit(cues), "cues_for": note.digest}
    marks = note.model_cues.split()
    own = [cue for cue in note.cues if checksum(cue) not in marks]
    cues = _joined(note.cues if note.cues_for == note.digest else own, lines)
    model_cues = marks_of([cue for cue in cues if cue not in own])
    library.edit(entry, {"cues": _within_limit(cues), "cues_for": note.digest, "model_cues": model_cues})
    still_beside = [cue for cue in kept_beside if cue not in cues or cue in annotation.get("own_cues", [])]
    return {} if still_beside == beside else {"cues": still_beside or None}


def _cleaned(cues: object) -> list[str]:
    return list(filter(None, (one_line(redact(visible(cue)), _CUE_CHARS) for cue in texts_in(cues))))


def _joined(earlier: list[str], new: list[str]) -> list[str]:
    return list(dict.fromkeys(earlier + new))


def _within_limit(cues: list[str]) -> list[str]:
    if len(cues) > MAX_CUES:
        raise UserError(f"it would have more than the limit of {MAX_CUES} cues")
    return cues


BATCH_SIZE = 8
NOTE_CHARS = 2500
_MOST_CUES_IN_A_REPLY = 10
GUIDANCE = (
    "For each note, write five cues. A cue is a short line that a developer who has forgotten the note might type to"
    " a coding assistant at a moment when the note would help: a task, a question, or a symptom. Prefer the everyday"
    " words for things to the note's own, since those are already searchable. Make the five differ, and make each"
    " specific enough that it would not fit unrelated work. Write in the note's language. For the note \"Keep"
    ' thumbnails as PNG, because the kiosk\'s browser cannot show WebP", good cues are "make the preview images'
    ' smaller" and "pictures are blank on the lobby screen". Bad ones are "thumbnails PNG WebP", which only repeats'
    ' the note, and "fix the bug", which fits any work.'
)
_SYSTEM = f"""{GUIDANCE}

{FENCE_RULE}

Each note starts with a line "id: ...". Answer with one JSON object of this shape, with a key for every note:
{{"cues": {{<the note's id>: <list of strings>}}}}"""


def text_for_cues(note: Note) -> str:
    return head_and_tail(redact(f"{note.name}\n{note.text}".strip()), NOTE_CHARS)


def enrich(library: Library, notes: Sequence[Note], model: Model) -> Iterator[tuple[Note, str]]:
    """Yield each note with "" or what went wrong. Each batch is saved as it comes, so a new run goes on from there.

    A bad reply costs only its batch. Any other ModelError ends the run, since the next call would meet it too.
    """
    for batch in _batches(notes):
        yield from _enrich_batch(library, batch, model, unattended=False)


def enrich_unattended(library: Library, model: Model, most_calls: int) -> Iterator[tuple[Note, str]]:
    """Each text is paid for twice at most: in a batch, and then alone, in case another note spoilt that batch."""

    def failures(entry: Note) -> int:
        return int(library.annotation(entry).get("cue_failures", {}).get(entry.digest, 0))

    needy = [(entry, failures(entry)) for entry in needing_cues(library)]
    batches = _batches([entry for entry, count in needy if count == 0])
    batches += [[entry] for entry, count in needy if count == 1]
    for batch in batches[:most_calls]:
        outcomes = _enrich_batch(library, batch, model, unattended=True)
        failed = [entry for entry, failure in outcomes if failure]
        library.annotate_all([(entry, {"cue_failures": {entry.digest: failures(entry) + 1}}) for entry in failed])
        yield from outcomes


def _batches(notes: Sequence[Note]) -> list[Sequence[Note]]:
    return [notes[start : start + BATCH_SIZE] for start in range(0, len(notes), BATCH_SIZE)]


def _enrich_batch(library: Library, batch: Sequence[Note], model: Model, unattended: bool) -> list[tuple[Note, str]]:
    sections = {f"note_{n}": f"id: {entry.id}\n{text_for_cues(entry)}" for n, entry in enumerate(batch)}
    try:
        reply = model(Request(_SYSTEM, fenced(**sections), 200 + 300 * len(batch)))
        written = find_object(reply.text, "cues", dict)["cues"]
    except ModelError as error:
        if not error.is_about_the_reply:
            raise
        return [(entry, str(error)) for entry in batch]
    given = [(entry, texts_in(written[entry.id])[:_MOST_CUES_IN_A_REPLY]) for entry in batch if entry.id in written]
    outcomes = save_cues_of(library, given, unattended=unattended)
    return [(entry, outcomes.get(entry.key, "the model wrote no cues for it")) for entry in batch]


@dataclass(frozen=True)
class CueCoverage:
    notes: int
    with_cues: int
    # "" when every note has cues.
    next_step: str

    @property
    def percent(self) -> int:
        """Rounded down, so that 100 means all."""
        return 100 * self.with_cues // max(1, self.notes)

    def __str__(self) -> str:
        verb = "has" if self.notes == 1 else "have"
        return f"{self.with_cues:,} of {counted(self.notes, 'note')} {verb} cues ({self.percent}%)"


def cue_coverage(library: Library) -> CueCoverage:
    live = library.live()
    with_cues = sum(bool(entry.cues or library.annotation(entry).get("cues")) for entry in live)
    step = "to have notes found from other words, run /memory-recall:enrich in Claude Code"
    if not library.config["curation.auto_enrich"]:
        step = "to have notes found from other words, run `memory enable enrich`, which writes cues in the background"
    return CueCoverage(len(live), with_cues, step if with_cues < len(live) else "")
