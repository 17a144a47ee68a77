# forwarding
# ruff: noqa
from memory.recall.hook import recall as gather
