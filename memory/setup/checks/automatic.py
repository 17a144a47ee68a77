# forwarding
# ruff: noqa
from memory.doctor.background import examine as examine
