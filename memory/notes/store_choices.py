# forwarding
# ruff: noqa
from memory.notes.stores import Choices
