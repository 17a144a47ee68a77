"""How many notes have cues, and the one step that raises it."""

from __future__ import annotations

from dataclasses import dataclass

from memory.library import Library
from memory.text.strings import counted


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
