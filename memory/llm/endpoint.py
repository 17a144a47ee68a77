# forwarding
# ruff: noqa
from memory.llm.http import Endpoint as Endpoint
from memory.llm.http import find_endpoint as find_endpoint
