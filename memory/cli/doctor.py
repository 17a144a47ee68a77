"""memory doctor"""

from __future__ import annotations

import os

from memory.cli.common import Args, Commands, add_command, emit
from memory.doctor.checks import describe, run_checks, works
from memory.library import Library


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "doctor", _doctor)
    parser.add_argument("--call", action="store_true", help="also make one real call to the relevance judge's model")


def _doctor(args: Args) -> int:
    """Check the installation, and give a fix for each problem.

    It exits 0 when recall works.
    """
    checks = run_checks(Library(os.getcwd()), call_judge=args.call)
    emit(args.json, {"ok": works(checks), "checks": checks}, describe(checks))
    return 0 if works(checks) else 1
