# forwarding
# ruff: noqa
from memory.curate.edit import forget as forget
from memory.curate.edit import replace_with as replace_with
from memory.curate.edit import require_as_judged as require_as_judged
from memory.curate.edit import line_in_memory_index as line_in_memory_index
from memory.curate.edit import restore as restore
