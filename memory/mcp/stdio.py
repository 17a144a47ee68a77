# forwarding
# ruff: noqa
from memory.mcp.server import serve as serve
