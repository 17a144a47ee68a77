# forwarding
# ruff: noqa
from memory.curate.similar import near_duplicates as near_duplicates
