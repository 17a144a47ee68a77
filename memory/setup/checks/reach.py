"""How well the notes can be reached: found from other words through cues, and opened from a hint."""

from __future__ import annotations

from collections.abc import Iterator

from memory.claude.permissions import ASKS, INSTALLED_SERVER, PLUGIN_SERVER, way_to_open
from memory.curate.cue_coverage import cue_coverage
from memory.doctor import OK, Check
from memory.library import Library


def examine(library: Library) -> Iterator[Check]:
    coverage = cue_coverage(library)
    if coverage.notes:
        yield Check("cues", OK, str(coverage), coverage.next_step)
    scopes = {
        store.scope
        for store in {entry.store for entry in library.live()}
        if way_to_open(store.path, store.scope, library.project, "default") == ASKS
    }
    if scopes and library.config["retrieval.max_hints"]:
        yield Check(
            "hints",
            OK,
            f"from here Claude must ask to open {' or '.join(sorted(scopes))} notes, so it goes by their hints",
            f'to let it, add "{PLUGIN_SERVER}__read" to permissions.allow in your settings.json'
            f' ("{INSTALLED_SERVER}__read" without the plugin)',
        )
