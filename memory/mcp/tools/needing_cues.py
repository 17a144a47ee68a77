from __future__ import annotations

from memory.curate.enrich import GUIDANCE, needing_cues, text_for_cues
from memory.library import Library
from memory.mcp.quoting import CAUTION, bytes_as_characters, quoted
from memory.text.strings import head_and_tail

# A full batch then stays well within what the client passes on whole.
_NOTE_BYTES = 1200


def run(library: Library, limit: int = 25) -> str:
    needy = needing_cues(library)
    if not needy:
        return "Every note has cues."
    notes = [quoted(entry, _shortened(text_for_cues(entry))) for entry in needy[:limit]]
    opening = f"{len(needy):,} of the notes need cues; here are {len(notes)}. {GUIDANCE} Save all in one call."
    return "\n".join([opening, CAUTION, *notes])


def _shortened(text: str) -> str:
    return head_and_tail(text, bytes_as_characters(text, _NOTE_BYTES))
