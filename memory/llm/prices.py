# forwarding
# ruff: noqa
from memory.llm.model import dollars as dollars
