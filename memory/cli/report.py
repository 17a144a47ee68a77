"""memory report"""

from __future__ import annotations

import os

from memory.cli.common import Args, Commands, add_command, emit, open_library
from memory.cli.report_facts import gather_facts
from memory.cli.report_page import render_page
from memory.files import write_atomically
from memory.state import make_private_folder, state_path


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", _report)
    parser.add_argument("--output", metavar="FILE", help="default: report.html in the state folder")


def _report(args: Args) -> None:
    """Write an HTML page on what has been recalled in this project."""
    facts = gather_facts(open_library())
    make_private_folder(state_path())
    path = os.path.abspath(args.output or state_path("report.html"))
    write_atomically(path, render_page(facts), private=True)
    emit(args.json, {"path": path, "facts": facts}, [f"Wrote {path}"])
