"""Having a model write cues for notes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from memory.curate.cues import needing_cues, save_cues_of
from memory.library import Library
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.model import Model, ModelError, Request
from memory.llm.reply import find_object, texts_in
from memory.notes.note import Note
from memory.text.secrets import redact
from memory.text.strings import head_and_tail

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
