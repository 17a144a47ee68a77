# forwarding
# ruff: noqa
from memory.llm.prompting import FENCE_RULE as FENCE_RULE
from memory.llm.prompting import OBJECTION_RULE as OBJECTION_RULE
from memory.llm.prompting import fenced as fenced
