# forwarding
# ruff: noqa
from memory.config import setting_problem as fault_in
