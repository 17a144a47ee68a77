# forwarding
# ruff: noqa
from memory.recall.hook import try_prompt as try_prompt
