"""The checks behind `memory doctor`. `checks.run_checks` runs them all."""

from __future__ import annotations

from dataclasses import dataclass

# Only FAIL means that recall does not work.
OK, WARN, FAIL = "ok", "warn", "fail"


@dataclass(frozen=True)
class Check:
    """A WARN or FAIL always has a `fix`. With OK, a `fix` is an optional tip."""

    name: str
    status: str
    detail: str
    fix: str = ""
