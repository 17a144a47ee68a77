# forwarding
# ruff: noqa
from memory.curate.enrich import CueCoverage as CueCoverage
from memory.curate.enrich import cue_coverage as cue_coverage
