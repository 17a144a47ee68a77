# forwarding
# ruff: noqa
from memory.config import merge_file
