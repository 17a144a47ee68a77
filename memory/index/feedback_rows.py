# forwarding
# ruff: noqa
from memory.index.feedback import WRONG as WRONG
from memory.index.feedback import MISSED as MISSED
from memory.index.feedback import opening_of as opening_of
