# forwarding
# ruff: noqa
from memory.doctor import OK as OK
from memory.doctor import WARN as WARN
from memory.doctor import FAIL as FAIL
from memory.doctor import Check as Check
