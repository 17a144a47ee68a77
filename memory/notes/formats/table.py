# forwarding
# ruff: noqa
from memory.notes.parse import may_hold_notes as may_hold_notes
from memory.notes.parse import read_notes as read_notes
