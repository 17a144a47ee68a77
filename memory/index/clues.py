# TRANSITION
# ruff: noqa
# mypy: ignore-errors
FILES, BEFORE, PINNED = "files", "before", "pinned"
