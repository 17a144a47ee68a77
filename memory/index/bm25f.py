# forwarding
# ruff: noqa
from memory.index.rank import Match as Match
from memory.index.rank import Scorer as Scorer
from memory.index.rank import rarity as rarity
