"""What must hold before a model's draft goes live: it is true to its source, and it hides only what it replaces."""

from __future__ import annotations

import copy
from dataclasses import dataclass

from memory.curate.drafting import claim_of, draft_notes
from memory.errors import UserError
from memory.judge import Model, ModelError, Reply, Request, VerdictCache, generate_and_validate
from memory.judge.verdicts import ACCEPT, LOW_CONFIDENCE, REJECT, STATUSES
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.reply import choice_in, find_object, text_in
from memory.notes.note import Note
from memory.text.secrets import redact

# The judge must see all of a note that would be hidden.
_LONGEST_REPLACED = 8000
_SYSTEM = f"""A new note was written from a conversation, which is the source. Its writer says that it replaces an old \
note, which would then never be shown again. Decide whether it does.

The verdict is "accept" when the source shows that the old note is now untrue, and nothing else that matters would \
be lost with it; "reject" when the old note is about something else, or still holds; and "low_confidence" when a \
person should look, as when only a part of the old note is out of date.

{FENCE_RULE}

Answer with one JSON object of this shape:
{{"reasoning": <one sentence>, "verdict": <your verdict>}}"""


@dataclass
class Vetted:
    # As last redrafted. It supersedes nothing that the judge found still true.
    draft: Note
    verdict: str
    reason: str
    # A call gave no answer, so the verdict is low_confidence, and a later run may do better.
    is_unjudged: bool = False
    # The model was not reached, which is no fault of the draft's.
    is_outage: bool = False


def vet(draft: Note, source: str, known: list[Note], model: Model, cache: VerdictCache) -> Vetted:
    """`known` holds the notes that the draft may supersede."""
    errors: list[ModelError] = []

    def watched(request: Request) -> Reply:
        try:
            return model(request)
        except ModelError as error:
            errors.append(error)
            raise

    vetted = _check_truth(copy.copy(draft), source, known, watched, cache)
    if vetted.verdict == ACCEPT:
        _check_replacements(vetted, source, known, watched)
    vetted.is_outage = any(not error.is_about_the_reply for error in errors)
    return vetted


def _check_truth(draft: Note, source: str, known: list[Note], model: Model, cache: VerdictCache) -> Vetted:
    is_withdrawn, last_objection = False, ""

    def generate(objection: str) -> str:
        nonlocal draft, is_withdrawn, last_objection
        if objection:
            last_objection = objection
            mended = draft_notes(source, known, model, claim_of(draft, source), objection)
            is_withdrawn = not mended
            if is_withdrawn:
                raise UserError(f"the draft was withdrawn after this objection: {objection}")
            draft = mended[0]
        return claim_of(draft, source)

    validation = generate_and_validate(generate, source, model, cache=cache).validation
    if is_withdrawn or not validation.cause:
        return Vetted(draft, validation.verdict, validation.reasoning)
    reason = validation.reasoning
    if validation.verdict == REJECT:
        reason = f"It could not be redrafted ({validation.cause}) after this objection: {last_objection}"
    return Vetted(draft, LOW_CONFIDENCE, reason, is_unjudged=True)


def _check_replacements(vetted: Vetted, source: str, known: list[Note], model: Model) -> None:
    draft = vetted.draft
    for old in [entry for entry in known if entry.id in draft.supersedes]:
        try:
            verdict, reason = _does_it_replace(draft, old, source, model)
        except ModelError as error:
            verdict, reason, vetted.is_unjudged = LOW_CONFIDENCE, f"The judge gave no verdict: {error}", True
        if verdict == REJECT:
            draft.supersedes = [name for name in draft.supersedes if name != old.id]
        elif verdict != ACCEPT:
            vetted.verdict, vetted.reason = LOW_CONFIDENCE, f"It may not replace {old.id}. {reason}"
            return


def _does_it_replace(new: Note, old: Note, source: str, model: Model) -> tuple[str, str]:
    if len(old.text) > _LONGEST_REPLACED:
        return LOW_CONFIDENCE, "That note is too long for the judge."
    message = fenced(source=source, new_note=new.text, old_note=redact(old.text or old.name))
    reply = find_object(model(Request(_SYSTEM, message, 400)).text, "verdict", str)
    return choice_in(reply, "verdict", STATUSES), text_in(reply.get("reasoning"))
