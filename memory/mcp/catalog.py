# forwarding
# ruff: noqa
from memory.mcp.tools import TOOLS as TOOLS
