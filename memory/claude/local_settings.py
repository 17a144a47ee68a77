# forwarding
# ruff: noqa
from memory.claude.settings import is_uncommitted
