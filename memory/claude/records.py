# forwarding
# ruff: noqa
from memory.claude.transcript import Turn as Turn, joined as joined, parse_record as parse_record, turn_in as turn_in
from memory.claude.transcript import blocks_in as blocks_in, is_compaction as is_compaction
from memory.claude.events import text_of as text_of
