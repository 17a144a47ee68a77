# forwarding
# ruff: noqa
from memory.files import ChangedMeanwhile
from memory.files import exclusively
from memory.files import write_atomically
