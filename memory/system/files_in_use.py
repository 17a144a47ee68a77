# forwarding
# ruff: noqa
from memory.files import retry_if_locked
