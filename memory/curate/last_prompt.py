# forwarding
# ruff: noqa
from memory.curate.feedback import last_prompt as last_prompt
