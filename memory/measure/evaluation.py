# forwarding
# ruff: noqa
from memory.cli.eval import Case as Case
from memory.cli.eval import Result as Result
from memory.cli.eval import parse_cases as parse_cases
from memory.cli.eval import run_case as run_case
from memory.cli.eval import summarise as summarise
