# forwarding
# ruff: noqa
from memory.cli.common import add_model_options as add_model_options
from memory.cli.common import add_cap_option as add_cap_option
from memory.cli.common import add_curating_options as add_curating_options
from memory.cli.common import ModelRun as ModelRun
from memory.cli.common import DEFAULT_CAP as DEFAULT_CAP
