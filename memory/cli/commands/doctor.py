"""memory doctor"""

from __future__ import annotations

import os
from argparse import ArgumentParser

from memory.cli.arguments import Args
from memory.cli.output import emit
from memory.library import Library
from memory.setup.checks import FAIL, OK
from memory.setup.doctor import examine


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--call", action="store_true", help="also make one real call to the judge's model")


def run(args: Args) -> int:
    """Check that recall works, and give the fix if it does not.

    It exits 0 when recall works.
    """
    checks = examine(Library(os.getcwd()), call_judge=args.call)
    works = all(check.status != FAIL for check in checks)
    lines = []
    for check in checks:
        lines.append(f"{check.status:4}  {check.name:9} {check.detail}")
        if check.fix:
            lines.append(f"{'':16}{'tip' if check.status == OK else 'fix'}: {check.fix}")
    verdict = "All is well." if all(check.status == OK for check in checks) else "Nothing failed; see the warnings."
    emit(args.json, {"ok": works, "checks": checks}, [*lines, "", verdict if works else "Recall does not work."])
    return 0 if works else 1
