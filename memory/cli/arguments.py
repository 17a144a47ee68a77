# forwarding
# ruff: noqa
from memory.cli.common import add_command as add_command
from memory.cli.common import positive as positive
from memory.cli.common import open_library as open_library
from memory.cli.common import open_stores as open_stores
from memory.cli.common import file_text as file_text
from memory.cli.common import typed_text as typed_text
from memory.cli.common import person as person
from memory.cli.common import Args as Args
from memory.cli.common import Commands as Commands
