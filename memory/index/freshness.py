# forwarding
# ruff: noqa
from memory.notes.note import today as today
from memory.state import signature as signature
from memory.index.index import annotations_path as annotations_path
