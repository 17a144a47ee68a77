"""Having a model draft notes from a stretch of conversation."""

from __future__ import annotations

from typing import Any

from memory.curate.adding import without_secrets
from memory.curate.cues import marks_of
from memory.curate.occasions import commands_in
from memory.llm.fence import FENCE_RULE, OBJECTION_RULE, fenced
from memory.llm.model import Model, Request
from memory.llm.reply import find_object, objects_in, text_in, texts_in, unreadable
from memory.notes.note import Note
from memory.text.secrets import redact
from memory.text.strings import one_line

MAX_DRAFTS = 5

_TASK = """You read part of a conversation between a developer and a coding assistant, and write down what the \
assistant should still know in a month. Most conversations hold nothing of the kind, and an empty list is then the \
right answer.

Worth a note: a decision and its reason; a correction that the developer made; the cause and cure of a problem that \
will come back; a constraint of the project. Not worth one: progress on the task, plans, guesses, general knowledge, \
what the code plainly shows, any credential, and anything that the saved notes already say.

A note holds one fact, makes sense without the conversation, and claims no more than was said. Write it in the \
developer's language, and copy commands and paths exactly, in backticks. \
Suppose the developer said "no, thumbnails stay PNG, the kiosk's browser can't show WebP".
- Good: "Keep thumbnails as PNG, because the kiosk's browser cannot show WebP." It has the rule and its reason.
- Bad: "Changed the images back as asked." It reports progress, and means nothing a month later.
- Bad: "Never use WebP." It claims more than was said, and drops the reason.

Give each note five cues: short lines that the developer might type when the note would help, in other words than the \
note's. Here "pictures are blank on the lobby screen" is a good one, and "thumbnails PNG" a bad one. If it makes one \
of the saved notes untrue, list the id that opens that note's line under "supersedes".

Three fields make a note interrupt the assistant's work. Set one only when the developer's own words ask for it, and \
never on the assistant's word. Most notes have none.
- "files": paths or globs, when they said that it applies whenever those files are touched. Use only paths that the \
conversation has.
- "before": the first words of a shell command, when they said that it applies before that command is run. \
"Before you push" is "git push".
- "pinned": true when they said that it always applies, whatever the task."""
_SHAPE = """Answer with one JSON object of this shape:
{"notes": [{"name": <a few words>, "description": <the fact in one line>, "type": <"decision", "correction", "fix" \
or "constraint">, "body": <the fact, why, and when it applies>, "cues": <list of strings>, "supersedes": <list of \
ids>, "files": <list of strings>, "before": <list of strings>, "pinned": <boolean>}]}"""
_SYSTEM = f"{_TASK}\n\nWrite at most {MAX_DRAFTS} notes.\n\n{FENCE_RULE}\n\n{_SHAPE}"
_REDRAFT_SYSTEM = f"""{_TASK}

This time, write one note at most. A checker rejected the draft in the section "rejected_draft". Answer with that note \
mended, with all its fields, or with an empty list if the conversation does not support it.

{FENCE_RULE} {OBJECTION_RULE}

{_SHAPE}"""


def draft_notes(excerpt: str, known: list[Note], model: Model, rejected: str = "", objection: str = "") -> list[Note]:
    """One call. A draft may supersede only the notes in `known`, which the model is shown."""
    saved = "\n".join(f"{entry.id}: {one_line(redact(entry.text), 400)}" for entry in known)
    message = fenced(saved_notes=saved, conversation=excerpt, rejected_draft=rejected, objection=objection)
    system = _REDRAFT_SYSTEM if objection else _SYSTEM
    listed = find_object(model(Request(system, message, 3000)).text, "notes", list)["notes"]
    ids = {entry.id for entry in known}
    drafts = [draft for item in objects_in(listed)[:MAX_DRAFTS] if (draft := _draft(item, ids)).body]
    if listed and not drafts:
        raise unreadable("none of its notes has any text")
    return drafts


def claim_of(note: Note, source: str = "") -> str:
    """What the judge has to find supported. What is in backticks must also be in the source, letter for letter."""
    claims = [note.text]
    if note.files:
        files = ", ".join(map(_quoted_path, note.files))
        claims.append(f"The developer said that this applies whenever these files are touched: {files}")
    if note.before:
        # "Before you push" names git push, though not letter for letter.
        implied = [command for command in commands_in(" ".join(source.split())) if command not in source]
        commands = ", ".join(command if command in implied else f"`{command}`" for command in note.before)
        claims.append(f"The developer said that this applies before these commands are run: {commands}")
    if note.pinned:
        claims.append("The developer said that this always applies, whatever the task.")
    return "\n\n".join(claims)


def _quoted_path(pattern: str) -> str:
    """People name a folder, and a model writes its glob."""
    folder = pattern.removesuffix("/**").removesuffix("/")
    return f"`{pattern}`" if folder == pattern else f"all under `{folder}`"


def _draft(item: dict[str, Any], known_ids: set[str]) -> Note:
    note = Note("", text_in(item.get("body")) or text_in(item.get("description")))
    note.name, note.description, note.type = (text_in(item.get(key)) for key in ("name", "description", "type"))
    note.cues, note.files, note.before = (texts_in(item.get(key))[:10] for key in ("cues", "files", "before"))
    note.pinned = item.get("pinned") is True
    note.supersedes = [name for name in dict.fromkeys(texts_in(item.get("supersedes"))) if name in known_ids]
    note = without_secrets(note)
    if note.cues and note.description:
        note.cues_for, note.model_cues = note.digest, marks_of(note.cues)
    return note
