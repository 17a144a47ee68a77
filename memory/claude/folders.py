# forwarding
# ruff: noqa
from memory.claude.settings import LOCAL
from memory.claude.settings import SHARED
from memory.claude.settings import USER
from memory.claude.settings import auto_memory
from memory.claude.settings import loaded_lines
from memory.claude.settings import managed_files
from memory.claude.settings import project_folder
from memory.claude.settings import read_settings
from memory.claude.settings import settings_files
from memory.claude.settings import settings_path
