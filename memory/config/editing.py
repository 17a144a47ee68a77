# forwarding
# ruff: noqa
from memory.config import change_settings
from memory.config import nest
from memory.config import own_settings
from memory.config import save_setting
from memory.config import unset_setting
