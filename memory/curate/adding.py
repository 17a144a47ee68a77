# forwarding
# ruff: noqa
from memory.curate.edit import save_note as save_note
from memory.curate.edit import share as share
from memory.curate.edit import without_secrets as without_secrets
