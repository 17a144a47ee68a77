"""The stores, the index, and damaged state."""

from __future__ import annotations

import os
from collections.abc import Iterator
from glob import escape, glob

from memory.curate.stores import as_typed, unused_places
from memory.doctor import OK, WARN, Check
from memory.index.lookup import skipped_paths
from memory.library import Library
from memory.state import state_path
from memory.text.strings import counted


def examine(library: Library) -> Iterator[Check]:
    index = library.index
    entries, skipped = library.entries(), skipped_paths(index)
    for store in library.stores:
        hidden = [bool(entry.hidden) for entry in entries if entry.store is store]
        if os.path.exists(store.path):
            counts = f"{hidden.count(False)} live" + (f", {hidden.count(True)} hidden" if any(hidden) else "")
            yield Check("store", OK, f"{store.scope}: {counts}, in {store.place}")
        elif store.scope == "other" and not store.path.endswith(os.path.join(".claude", "memory")):
            yield Check(
                "store",
                WARN,
                f"{store.path} does not exist",
                "correct it in retrieval.stores, or use `memory stores remove`",
            )
    for path, problem in skipped:
        yield Check("store", WARN, f"{path} is skipped: {problem}", "mend it, or move it out of the store")
    for store, kind, files in unused_places(library):
        name = as_typed(store.named_as, library.project)
        fix = f"to read it: `memory stores add {name}`"
        yield Check("found", OK, f"{name} is not read ({kind}, {counted(files, 'file')})", fix)
    if all(entry.hidden for entry in entries):
        yield Check("store", WARN, "there are no live notes yet", 'save one: `memory add "..."`')
    if index.is_in_memory:
        yield Check("index", WARN, "it cannot be saved, so each prompt builds it", f"make {index.path} writable")
    else:
        megabytes = os.path.getsize(index.path) / 1e6
        yield Check("index", OK, f"{counted(len(entries), 'note')}, {megabytes:.1f} MB, at {index.path}")
    for path in glob(os.path.join(escape(state_path()), "*.damaged-*")):
        yield Check("state", WARN, f"{path} was set aside as damaged", "try sqlite3's .recover on it, or delete it")
