# forwarding
# ruff: noqa
from memory.recall.render import escape_tags as escape_tags, tag as tag
