# TRANSITION
# ruff: noqa
# mypy: ignore-errors
INNER = EVERYWHERE = range(1, 2)
OUTER, FIRST_OWN_ROW = range(3, 4), 2
