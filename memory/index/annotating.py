# forwarding
# ruff: noqa
from memory.notes.overlay import annotated as annotated
