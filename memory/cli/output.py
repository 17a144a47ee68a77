# forwarding
# ruff: noqa
from memory.cli.common import emit as emit
from memory.cli.common import tell as tell
from memory.cli.common import table as table
from memory.cli.common import indented as indented
from memory.cli.common import as_dict as as_dict
from memory.cli.common import note_json as note_json
from memory.cli.common import tell_of_redaction as tell_of_redaction
