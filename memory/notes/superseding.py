# forwarding
# ruff: noqa
from memory.notes.visibility import superseders as superseders
