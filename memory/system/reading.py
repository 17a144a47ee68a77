# forwarding
# ruff: noqa
from memory.files import MAX_FILE_BYTES
from memory.files import InUse
from memory.files import decode
from memory.files import is_number
from memory.files import parse_json
from memory.files import read_json_object
from memory.files import read_text
