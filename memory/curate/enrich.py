"""Cues and triggers that a model writes for notes.

A cue is a line that a developer might type when a note applies. It is searched, and never injected. New cues are added
to the earlier ones, and a cue is dropped only if a model wrote it for an older text of the note.

A model's triggers are kept in the note's annotation, so they are never shared and never replace the user's own.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from memory.curate.check import project_files
from memory.curate.edit import joined
from memory.errors import UserError
from memory.library import Library
from memory.llm.model import Model, ModelError, Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, texts_in
from memory.notes.note import Note
from memory.notes.parse import split_patterns
from memory.notes.triggers import is_too_broad
from memory.project import Project
from memory.state import checksum, leave_notice
from memory.text.globs import covers
from memory.text.secrets import REDACTED, redact
from memory.text.strings import counted, head_and_tail, one_line, visible

BATCH_SIZE = 8
NOTE_CHARS = 2500
MAX_CUES = 50
_MODEL_FIELDS = ("before", "files", "errors")
_CUE_CHARS = 200
_MAX_CUES_IN_A_REPLY = 10
_MAX_VALUES_OF_A_FIELD = 6
# A pattern's share of the project is estimated from this many files. In a smaller project, any share may be narrow.
_MIN_FILES_SAMPLED, _MAX_FILES_SAMPLED = 20, 200

GUIDANCE = """\
For each note, write five cues. A cue is a short line that a developer who has forgotten the note might type to a \
coding assistant when the note would help: a task, a question, or a symptom. Prefer the everyday words for things to \
the note's own, since those are already searchable. Make the five differ, and make each specific enough that it would \
not fit unrelated work. Write in the note's language. For the note "Keep thumbnails as PNG, because the kiosk's \
browser cannot show WebP", good cues are "make the preview images smaller" and "pictures are blank on the lobby \
screen". Bad ones are "thumbnails PNG WebP", which only repeats the note, and "fix the bug", which fits any work. \
For a note marked as having cues, give an empty list.

Also write triggers, for the notes that call for them. \
A trigger interrupts the assistant with the note when it takes a certain action. Write one only if the note tells it \
what to do or not to do at that action, and keep it narrow: nearly every time that it fires, the note should matter. \
Status reports, plans, finished work, research, review findings and general advice get none. Most notes need none or \
one. Use only what the note says, and never guess at a path or a message.
- "before": the first words of a shell command, which is then blocked once. Give the command at which the mistake \
would be made: "npm install" for "use pnpm", and "git commit", "git push" or "gh pr create" for a rule about that \
step. Include the option or argument that makes it risky, as in "git push --force". Do not give the everyday build or \
test command, unless the note says that running it plainly is wrong.
- "files": files that nobody should change without knowing the note, as paths or globs from the project's root. Write \
"**/NAME" if the note gives only a file's name. Give a folder, as in "db/migrations/**", only if the rule holds for \
every file in it. Leave out files that the note merely cites as evidence or as an example.
- "errors": three to eight consecutive words, copied exactly from an error message that the note explains. Choose \
words that no unrelated failure prints, without names, numbers or paths that vary."""
_SYSTEM = f"""{GUIDANCE}

{FENCE_RULE}

Each note starts with a line "id: ...". Answer with one JSON object of this shape. "cues" has a key for every note, \
and "triggers" only for the notes that get any:
{{"cues": {{<the note's id>: <list of strings>}}, \
"triggers": {{<the note's id>: {{"before": <list>, "files": <list>, "errors": <list>}}}}}}"""


class Outcome(NamedTuple):
    """What became of one note's cues and triggers."""

    # Empty if they were saved.
    failure: str = ""
    # The commands that the note now blocks and did not before.
    blocks: Sequence[str] = ()
    # A phrase for each trigger that was left out.
    refused: Sequence[str] = ()


@dataclass(frozen=True)
class CueCoverage:
    notes: int
    with_cues: int
    # Empty when every note has cues.
    next_step: str

    def __str__(self) -> str:
        verb, percent = "has" if self.notes == 1 else "have", 100 * self.with_cues // max(1, self.notes)
        return f"{self.with_cues:,} of {counted(self.notes, 'note')} {verb} cues ({percent}%)"


def cue_coverage(library: Library) -> CueCoverage:
    live = library.live()
    with_cues = sum(bool(note.all_cues) for note in live)
    step = "to write cues and triggers for the rest, run /memory-recall:enrich in Claude Code"
    return CueCoverage(len(live), with_cues, step if with_cues < len(live) else "")


def needing_enrichment(library: Library) -> list[Note]:
    """Live notes that need cues, or that have no trigger and have not been considered for one in their present text."""
    return [
        note
        for note in library.live()
        if needs_cues(library, note)
        or not (note.sets_triggers or library.annotation(note).get("triggers_for") == note.digest)
    ]


def needs_cues(library: Library, note: Note) -> bool:
    """True if it has none, or has those that a model wrote for an earlier text. An author's own are enough."""
    if note.cues and note.cues_for in ("", note.digest):
        return False
    return library.annotation(note).get("cues_for") != note.digest


def text_for_model(library: Library, note: Note) -> str:
    mark = "" if needs_cues(library, note) else "(has cues)\n"
    return mark + head_and_tail(redact(f"{note.name}\n{note.text}".strip()), NOTE_CHARS)


def batches(notes: Sequence[Note]) -> list[Sequence[Note]]:
    return [notes[start : start + BATCH_SIZE] for start in range(0, len(notes), BATCH_SIZE)]


def enrich_batch(
    library: Library, batch: Sequence[Note], model: Model, *, unattended: bool = False
) -> dict[str, Outcome]:
    """One call. A bad reply fails these notes. Any other ModelError is raised, since the next call would fail too."""
    sections = {f"note_{n}": f"id: {note.id}\n{text_for_model(library, note)}" for n, note in enumerate(batch)}
    try:
        reply = find_object(model(Request(_SYSTEM, fenced(**sections), 200 + 400 * len(batch))).text, "cues", dict)
    except ModelError as error:
        if not error.is_about_the_reply:
            raise
        return {note.id: Outcome(str(error)) for note in batch}
    triggers = reply["triggers"] if isinstance(reply.get("triggers"), dict) else {}
    outcomes = {}
    with library.batch:
        for note in batch:
            cues = texts_in(reply["cues"].get(note.id))[:_MAX_CUES_IN_A_REPLY] if needs_cues(library, note) else []
            outcomes[note.id] = _save(library, note, cues, triggers.get(note.id), unattended=unattended)
    return outcomes


def enrich_unattended(library: Library, model: Model, most_calls: int) -> Iterator[Outcome]:
    """A text is sent twice at most: in a batch, and then alone. The hook later names the commands that are blocked."""

    def failures(note: Note) -> int:
        return int(library.annotation(note).get("cue_failures", {}).get(note.digest, 0))

    told = set()
    waiting = needing_enrichment(library)
    alone = [[note] for note in waiting if failures(note) == 1]
    for batch in [*batches([note for note in waiting if failures(note) == 0]), *alone][:most_calls]:
        outcomes = enrich_batch(library, batch, model, unattended=True)
        # After each batch, since the run may be killed.
        for line in _blocks_notice(outcomes):
            if line not in told:
                told.add(line)
                leave_notice(library.project.main_root, line)
        failed = [note for note in batch if outcomes[note.id].failure]
        library.annotate_all([(note, {"cue_failures": {note.digest: failures(note) + 1}}) for note in failed])
        yield from outcomes.values()


def save_enrichment(library: Library, cues: Mapping[str, object], triggers: Mapping[str, object]) -> dict[str, Outcome]:
    """Save what a model wrote for the notes named by id or path. Returns the outcome for each name."""
    outcomes = {}
    with library.batch:
        for name in {**cues, **triggers}:
            try:
                outcomes[name] = _save(library, library.find(name), texts_in(cues.get(name)), triggers.get(name))
            except UserError as error:
                outcomes[name] = Outcome(str(error))
    return outcomes


def summary(library: Library, outcomes: Mapping[str, Outcome]) -> list[str]:
    """The lines that report a run, apart from its failures."""
    saved, left = sum(not outcome.failure for outcome in outcomes.values()), len(needing_enrichment(library))
    refused = [f"{name}: left out {phrase}" for name, outcome in outcomes.items() for phrase in outcome.refused]
    total = f"Enriched {saved:,} of {counted(len(outcomes), 'note')}; {left:,} left."
    return [total, *_blocks_notice(outcomes), *refused]


def marks_of(cues: Sequence[str]) -> str:
    """The value of `model_cues`: each cue's checksum. A cue that the user edits no longer counts as a model's."""
    return " ".join(map(checksum, cues))


def _blocks_notice(outcomes: Mapping[str, Outcome]) -> list[str]:
    commands = ", ".join(f"`{command}` ({name})" for name, outcome in outcomes.items() for command in outcome.blocks)
    about = "A block makes Claude read the note first. To stop one, ask Claude or run `memory edit ID --clear before`"
    return [f"Now blocked once: {commands}", about] if commands else []


def _save(library: Library, note: Note, cues: list[str], triggers: object, *, unattended: bool = False) -> Outcome:
    """A trigger field that the model gives replaces what a model gave for it earlier."""
    if not (cues or triggers) and needs_cues(library, note):
        return Outcome("it needs cues, as a list of strings")
    try:
        cue_fields = _save_cues(library, note, cues, unattended) if cues else {}
    except (UserError, OSError) as error:
        return Outcome(str(error))
    accepted, refused = _checked_triggers(library, note, triggers or {})
    by_model = {**library.annotation(note).get("model_triggers", {}), **accepted}
    library.annotate(note, model_triggers=by_model or None, triggers_for=note.digest, **cue_fields)
    return Outcome("", [command for command in accepted.get("before", []) if command not in note.before], refused)


def _checked_triggers(library: Library, note: Note, triggers: object) -> tuple[dict[str, list[str]], list[str]]:
    """Those that a model may set, by field, and a phrase for each that it may not."""
    if not isinstance(triggers, dict):
        return {}, ['its triggers: they must be an object such as {"before": ["git push"]}']
    accepted: dict[str, list[str]] = {}
    refused = []
    for field, written in triggers.items():
        if reason := _why_not_writable(note, field):
            refused += [f"`{one_line(field, 20)}`: {reason}"] if written else []
            continue
        values = [one_line(redact(visible(text)), 500) for text in texts_in(written)]
        accepted[field] = []
        for value in dict.fromkeys(split_patterns(values) if field == "files" else values):
            if (
                REDACTED in value
                or is_too_broad(field, value)
                or (field == "files" and _covers_most(value, library.project))
            ):
                refused.append(
                    f"`{field}: {value}`: it would fire on unrelated work, or never; `edit` can still set it"
                )
            elif len(accepted[field]) == _MAX_VALUES_OF_A_FIELD:
                refused.append(f"`{field}: {value}`: a field takes {_MAX_VALUES_OF_A_FIELD} values at most")
            else:
                accepted[field].append(value)
    return accepted, refused


def _why_not_writable(note: Note, field: str) -> str:
    """Why a model may not set this field of the note, or ""."""
    if field not in _MODEL_FIELDS:
        return "a model may set only `before`, `files` and `errors`"
    if note.is_log:
        return "a log's triggers go on its entries"
    if field in note.cleared_triggers or (getattr(note, field) and field not in note.model_triggers):
        return "the user has set it"
    return "it would narrow the note's `avoid`" if field == "files" and note.avoid else ""


def _covers_most(pattern: str, project: Project) -> bool:
    files = _sample_of_files(project)
    return len(files) >= _MIN_FILES_SAMPLED and 2 * sum(covers([pattern], path) for path in files) > len(files)


@lru_cache(maxsize=1)
def _sample_of_files(project: Project) -> list[str]:
    files = sorted(path for path in project_files(project) if not path.startswith("."))
    return files[:: len(files) // _MAX_FILES_SAMPLED + 1]


def _save_cues(library: Library, note: Note, written: list[str], unattended: bool) -> dict[str, Any]:
    """Returns the annotation's new fields. Unattended work never changes a repository's file."""
    new = [one_line(redact(visible(cue)), _CUE_CHARS) for cue in written]
    annotation = library.annotation(note)
    annotated, own_annotated = annotation.get("cues", []), annotation.get("own_cues", [])
    current = annotated if annotation.get("cues_for") == note.digest else own_annotated
    has_authors_cues = note.cues and not note.cues_for
    if not library.may_edit(note) or has_authors_cues or (unattended and note.store.from_repository):
        return {"cues": _within_limit(current, [cue for cue in new if cue not in note.cues]), "cues_for": note.digest}
    own = [cue for cue in note.cues if checksum(cue) not in note.model_cues.split()]
    cues = _within_limit(note.cues if note.cues_for == note.digest else own, new)
    model_cues = marks_of([cue for cue in cues if cue not in own])
    library.edit(note, {"cues": cues, "cues_for": note.digest, "model_cues": model_cues})
    return {"cues": [cue for cue in current if cue not in cues or cue in own_annotated] or None}


def _within_limit(earlier: Sequence[str], new: Sequence[str]) -> tuple[str, ...]:
    cues = joined(earlier, new)
    if len(cues) > MAX_CUES:
        raise UserError(f"it would have more than the limit of {MAX_CUES} cues")
    return cues
