# forwarding
# ruff: noqa
from memory.notes.write import Fields as Fields
from memory.notes.write import WRITTEN_FIELDS as WRITTEN_FIELDS
from memory.notes.write import compose as compose
from memory.notes.write import create_note as create_note
from memory.notes.write import edit_fields as edit_fields
from memory.notes.write import with_fields as with_fields
