# forwarding
# ruff: noqa
from memory.llm.limits import with_retries as with_retries
