# forwarding
# ruff: noqa
from memory.curate.enrich import needing_cues as needing_cues
from memory.curate.enrich import save_cues as save_cues
from memory.curate.enrich import save_cues_of as save_cues_of
from memory.curate.enrich import add_own_cues as add_own_cues
from memory.curate.enrich import marks_of as marks_of
from memory.curate.enrich import MAX_CUES as MAX_CUES
