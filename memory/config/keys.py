# forwarding
# ruff: noqa
from memory.config import BOUNDS
from memory.config import DEFAULTS
from memory.config import MODEL_SWITCHES
from memory.config import TRANSPORTS
from memory.config import USER_ONLY
from memory.config import Config
