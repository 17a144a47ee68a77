# forwarding
# ruff: noqa
from memory.index.sync import MAX_FILES as MAX_FILES
from memory.index.sync import MAX_FOLDERS_IN_A_STORE as MAX_FOLDERS_IN_A_STORE
