# forwarding
# ruff: noqa
from memory.llm.limits import Meter as Meter
