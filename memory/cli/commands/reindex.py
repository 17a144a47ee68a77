"""memory reindex"""

from __future__ import annotations

import time

from memory.cli.arguments import Args, open_library
from memory.cli.output import emit, tell
from memory.index.lookup import skipped_paths
from memory.text.strings import counted


def run(args: Args) -> None:
    """Build the index afresh.

    It follows the files by itself, so this is rarely needed.
    """
    library, started = open_library(), time.monotonic()
    library.index.rebuild()
    skipped, seconds = skipped_paths(library.index), round(time.monotonic() - started, 2)
    for path, problem in skipped:
        tell(f"{path} is skipped: {problem}")
    [(count, hidden)] = library.index.rows("SELECT count(*), count(nullif(hidden, '')) FROM notes")
    data = {"notes": count, "hidden": hidden, "skipped": len(skipped), "seconds": seconds, "path": library.index.path}
    emit(args.json, data, [f"Indexed {counted(count, 'note')} ({hidden:,} hidden) in {seconds} s."])
