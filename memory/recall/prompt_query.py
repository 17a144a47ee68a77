# forwarding
# ruff: noqa
from memory.recall.search import query_for_words as weighted_query
