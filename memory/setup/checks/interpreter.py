"""Whether the Python that the hooks are started with works, and starts quickly."""

from __future__ import annotations

import os
import subprocess
import sys
import time

from memory.doctor import FAIL, OK, WARN, Check
from memory.system.launching import PYTHON_OPTIONS, find_program

_PROBE = (
    "import sqlite3, sys; assert sys.version_info >= (3, 9);"
    " sqlite3.connect('').execute('CREATE VIRTUAL TABLE probe USING fts5 (text)'); print(sys.executable)"
)
# A version manager's shim is a shell script that looks for the real Python on every start.
_SLOW_SHIM_SECONDS = 0.03


def check_python3() -> Check:
    found = find_program("python3", _path_of_the_shell())
    # The client starts a hook without a shell, which a batch file needs.
    real = "" if found.endswith(".cmd") else working_python(found)
    if not real:
        detail = "the plugin needs a `python3` on PATH that is 3.9 or later, with FTS5"
        fix = f"install one; or disable the plugin, and run `memory install` with this one, {sys.executable}"
        return Check("hook", FAIL, detail, fix)
    is_shim = os.path.realpath(found) != os.path.realpath(real)
    delay = _start_seconds(found) - _start_seconds(real) if is_shim else 0.0
    if delay > _SLOW_SHIM_SECONDS:
        detail = f"registered by the plugin, but {found} is a slow shim: it adds {delay * 1000:.0f} ms to every hook"
        return Check("hook", WARN, detail, f"put {os.path.dirname(real)} before it on the PATH that Claude Code gets")
    return Check("hook", OK, f"registered by the plugin, with {found}")


def working_python(command: str) -> str:
    """The interpreter that a command ends up in; "" if that cannot run the hooks."""
    try:
        run = subprocess.run([command, *PYTHON_OPTIONS, "-c", _PROBE], capture_output=True, timeout=20)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return run.stdout.decode(errors="replace").strip() if run.returncode == 0 else ""


def _path_of_the_shell() -> list[str]:
    """When pyenv's shim has started this command, it has put the real Python first, for this command alone."""
    folders = os.get_exec_path()
    versions = os.path.join(os.environ.get("PYENV_ROOT", ""), "versions", "")
    return folders[1:] if "PYENV_DIR" in os.environ and folders[0].startswith(versions) else folders


def _start_seconds(command: str) -> float:
    """The best of a few, since a busy machine only ever adds."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        subprocess.run([command, *PYTHON_OPTIONS, "-c", ""], capture_output=True)
        times.append(time.perf_counter() - started)
    return min(times)
