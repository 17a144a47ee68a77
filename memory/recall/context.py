# forwarding
# ruff: noqa
from memory.recall.session import Session as Context
