# forwarding
# ruff: noqa
from memory.activity import open_activity as Activity
