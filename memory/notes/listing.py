# forwarding
# ruff: noqa
from memory.notes.scan import Listing
