"""Whether the settings are sound, and let anything be recalled."""

from __future__ import annotations

import os
from collections.abc import Iterator

from memory.config import user_config_path
from memory.doctor import FAIL, OK, WARN, Check
from memory.library import Library


def examine(library: Library) -> Iterator[Check]:
    config = library.config
    for problem in config.problems:
        yield Check("config", WARN, problem, "edit that file; `memory config` lists the settings")
    blockers = [key for key in ("retrieval.enabled", "retrieval.max_inject", "retrieval.max_chars") if not config[key]]
    for key in blockers:
        yield Check("config", FAIL, f"recall is off, through {key}", f"change or remove it in {config.sources[key]}")
    if not config.problems and not blockers:
        yield Check("config", OK, user_config_path() if os.path.exists(user_config_path()) else "the defaults")
