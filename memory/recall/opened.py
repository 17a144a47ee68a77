"""The notes that Claude opens or saves by itself, which then need no injecting."""

from __future__ import annotations

import os
import re

from memory.errors import UserError
from memory.recall.session import DONE, Subject
from memory.recall.triggers import files_read
from memory.state import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.claude.events import Call, Event
    from memory.library import Library
    from memory.notes.note import Note
    from memory.recall.session import Seen

    # The call, the note, and whether Claude now has all of its text.
    Opened = tuple[Call, Note, bool]

_REQUEST_FOR_CUES = (
    "To have the memory that you just saved recalled when it matters, add to its front matter `cues`: a list of five"
    " short lines that the user might type then, in other words than its own. Only where they fit, also add `before`"
    " (commands that it should precede, such as git push), `files` (globs that it is about) or `errors` (exact text"
    " of an error that it explains). Then carry on."
)


def opened_notes(event: Event, library: Library) -> list[Opened]:
    opened = []
    for call in (call for call in event.calls if not call.was_denied):
        paths = [os.path.join(event.folder, call.path)] if call.path else files_read(event, call)
        notes = [note for path in paths for note in library.in_file(path)] + _read_with_our_tool(call, library)
        if not notes:
            continue
        # Read numbers its lines.
        shown = " ".join(re.sub(r"(?m)^ *\d+[\t→]", "", f"{call.output}\n{call.edit[1]}").split())
        is_whole_file = call.tool == "Read" and call.output.lstrip()[:1] == "1" and "limit" not in call.input
        for note in notes:
            has_text = " ".join((note.body or note.description or note.name).split()) in shown
            has_all = has_text or (is_whole_file and not note.anchor and "offset" not in call.input)
            # Of identical copies, Claude may have opened one that is not the one recalled.
            is_copy = note.hidden and note.hidden.kind == "copy"
            opened.append((call, library.find(note.hidden.detail) if note.hidden and is_copy else note, has_all))
    return opened


def remember_opened(opened: list[Opened], seen: Seen) -> int:
    """Returns how many hints Claude has followed."""
    followed = sum(seen.open_hint(note) for call, note, has_all in opened if has_all or not note.anchor)
    for _, note, has_all in opened:
        if has_all:
            seen.add(note)
    return followed


def request_for_cues(opened: list[Opened], seen: Seen) -> str:
    """Claude is asked once for the cues of an auto memory that it has saved, while it still knows why it did."""
    for call, note, _ in opened:
        subject = Subject(checksum(note.path), "cues")
        is_new_memory = call.tool == "Write" and note.store.scope == "auto" and not (note.anchor or note.is_log)
        if is_new_memory and not (note.all_cues or note.hidden or seen.state(subject)):
            seen.set(subject, DONE)
            return _REQUEST_FOR_CUES
    return ""


def _read_with_our_tool(call: Call, library: Library) -> list[Note]:
    if not ("memory-recall" in call.tool and call.tool.endswith("__read")):
        return []
    try:
        return [library.find(str(call.input.get("id")))]
    except UserError:
        return []
