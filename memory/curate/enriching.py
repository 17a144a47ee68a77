# forwarding
# ruff: noqa
from memory.curate.enrich import enrich_unattended as enrich_unattended
