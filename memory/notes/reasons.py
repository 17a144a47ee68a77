# forwarding
# ruff: noqa
from memory.notes.note import HIDDEN_STATUSES as HIDDEN_STATUSES
from memory.notes.note import PENDING as PENDING
from memory.notes.note import SHADOWED as SHADOWED
from memory.notes.note import SPLIT as SPLIT
from memory.notes.note import Reason as Reason
