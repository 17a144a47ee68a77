"""Turning totals into places."""

from __future__ import annotations

from collections.abc import Sequence


def places(totals: Sequence[float | None]) -> list[int | None]:
    """1 for the highest. Equal totals share a place, and an entrant with no total has none."""
    known = [total for total in totals if total is not None]
    return [None if total is None else 1 + sum(other > total for other in known) for total in totals]
