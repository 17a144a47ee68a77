# forwarding
# ruff: noqa
from memory.recall.relevance import judge_with as judge_with
from memory.llm.limits import Allowance as allowance_for
