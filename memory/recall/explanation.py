# forwarding
# ruff: noqa
from memory.recall.explain import explain as explain, result_of as result_of, summary as summary
