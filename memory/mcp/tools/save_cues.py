from __future__ import annotations

from memory.curate.enrich import needing_cues, save_cues
from memory.errors import UserError
from memory.library import Library
from memory.mcp.quoting import as_text
from memory.text.strings import counted, one_line

_FAILURES_SHOWN = 25


def run(library: Library, cues: dict[str, object]) -> str:
    failures = [one_line(f"{name}: {failure}", 300) for name, failure in save_cues(library, cues).items() if failure]
    saved = len(cues) - len(failures)
    left = len(needing_cues(library))
    summary = f"Saved cues for {saved:,} of {counted(len(cues), 'note')}; {left:,} still need{'s' * (left == 1)} them."
    text = "\n".join([summary, *failures[:_FAILURES_SHOWN]])
    if not saved:
        raise UserError(text)
    return as_text(text)
