# forwarding
# ruff: noqa
from memory.curate.edit import add_own_cues as add_own_cues
from memory.curate.enrich import marks_of as marks_of
