# forwarding
# ruff: noqa
from memory.doctor.models import examine as examine
