"""What `memory doctor` examines: one file for each subject."""

from __future__ import annotations

from dataclasses import dataclass

# Only FAIL means that recall does not work.
OK, WARN, FAIL = "ok", "warn", "fail"


@dataclass(frozen=True)
class Check:
    name: str
    status: str
    detail: str
    fix: str = ""
