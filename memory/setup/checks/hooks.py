"""Whether Claude Code will run the hooks."""

from __future__ import annotations

import os
import shutil
import subprocess
import time
from collections.abc import Iterator

from memory.client.folders import settings_files
from memory.errors import UserError
from memory.library import Library
from memory.recall.history import History
from memory.setup.checks import FAIL, OK, WARN, Check
from memory.setup.registration import registered_hooks
from memory.system.launching import PACKAGE_PARENT
from memory.system.reading import read_json_object

_PROBE = "import sqlite3, sys; assert sys.version_info >= (3, 9); sqlite3.connect('').execute(sys.argv[1])"
_REGISTER = "install the plugin, or run `memory install`"


def examine(library: Library) -> Iterator[Check]:
    plugins: dict[str, object] = {}
    hooks, switched_off_in = [], ""
    for path in reversed(settings_files(library.project)):
        try:
            settings = read_json_object(path)
            hooks += registered_hooks(settings, "UserPromptSubmit")
        except UserError as error:
            yield Check("hook", WARN, f"{path}: {error}", "mend it; Claude Code may be ignoring the whole file")
            continue
        plugins.update(settings["enabledPlugins"] if isinstance(settings.get("enabledPlugins"), dict) else {})
        if "disableAllHooks" in settings:
            switched_off_in = path if settings["disableAllHooks"] else ""
    if switched_off_in:
        yield Check("hook", FAIL, "Claude Code's hooks are off", f"remove disableAllHooks from {switched_off_in}")
    routes = [_settings_route(hook) for hook in hooks]
    if any(name.startswith("memory-recall@") and is_on for name, is_on in plugins.items()):
        routes.append(_plugin_route())
    working = [route for route in routes if route.status == OK]
    yield from (Check("hook", WARN, r.detail, r.fix) if working and r.status == FAIL else r for r in routes)
    if len(working) > 1:
        yield Check("hook", WARN, "registered twice: nothing is doubled, but it runs twice", "run `memory uninstall`")
    if not routes:
        yield _unregistered(History(library.project).last_run())


def _settings_route(hook: dict[str, object]) -> Check:
    args = hook["args"] if isinstance(hook["args"], list) else []
    has_package = any(os.path.isfile(os.path.join(str(arg), "memory", "entry.py")) for arg in args[-2:])
    if has_package and _can_run(str(hook.get("command"))):
        return Check("hook", OK, f"registered in settings.json, with {hook['command']}")
    return Check("hook", FAIL, "the registered Python or package is gone", "run `memory install` again")


def _plugin_route() -> Check:
    if _can_run("python3"):
        return Check("hook", OK, f"registered by the plugin, with {shutil.which('python3')}")
    detail = "the plugin needs a `python3` on PATH that is 3.9 or later, with FTS5"
    return Check("hook", FAIL, detail, "install one, or run `memory install` with a Python that is")


def _unregistered(last_run: float) -> Check:
    if time.time() - last_run < 600:
        return Check("hook", OK, "in no settings file, but it has just run, so --plugin-dir must be loading it")
    if os.path.exists(os.path.join(PACKAGE_PARENT, "hooks.json")):
        return Check("hook", WARN, f"not registered; it runs only with --plugin-dir {PACKAGE_PARENT}", _REGISTER)
    return Check("hook", FAIL, "not registered with Claude Code", _REGISTER)


def _can_run(python: str) -> bool:
    argv = [python, "-I", "-S", "-c", _PROBE, "CREATE VIRTUAL TABLE probe USING fts5 (text)"]
    try:
        return subprocess.run(argv, capture_output=True, timeout=20).returncode == 0
    except (OSError, subprocess.TimeoutExpired):
        return False
