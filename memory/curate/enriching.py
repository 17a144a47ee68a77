# forwarding
# ruff: noqa
from memory.curate.enrich import text_for_cues as text_for_cues
from memory.curate.enrich import enrich as enrich
from memory.curate.enrich import enrich_unattended as enrich_unattended
from memory.curate.enrich import BATCH_SIZE as BATCH_SIZE
from memory.curate.enrich import NOTE_CHARS as NOTE_CHARS
from memory.curate.enrich import GUIDANCE as GUIDANCE
