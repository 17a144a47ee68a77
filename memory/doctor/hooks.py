"""Whether Claude Code will run the hooks, and run them once."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from memory.claude import install
from memory.claude.install import Hooks, Settings
from memory.claude.settings import USER, read_settings, settings_files, settings_path
from memory.doctor import FAIL, OK, WARN, Check
from memory.entry import PACKAGE_PARENT, PYTHON_OPTIONS, hook_settings
from memory.errors import UserError
from memory.files import find_program, read_json_object
from memory.library import Library
from memory.state import claude_dir

_PROBE = (
    "import sqlite3, sys; assert sys.version_info >= (3, 9);"
    " sqlite3.connect('').execute('CREATE VIRTUAL TABLE probe USING fts5 (text)'); print(sys.executable)"
)
# Checking a plugin starts a Python, and a repository's settings could name thousands.
_MAX_PLUGINS = 5


class _Registration(NamedTuple):
    """One way in which Claude Code is told to run the hooks."""

    name: str
    check: Check
    how_to_remove: str


def examine(library: Library) -> Iterator[Check]:
    merged: Settings = {}
    plugins: dict[str, object] = {}
    in_settings: list[_Registration] = []
    disabled_in = ""
    for path, author in reversed(settings_files(library.project).items()):
        try:
            settings = read_settings(path, author, library.project)
        except UserError as error:
            yield Check("hook", WARN, f"{path}: {error}", "correct that file; Claude Code may be ignoring all of it")
            continue
        merged.update(settings)
        plugins.update(install.our_plugins(settings))
        if hooks := install.our_hooks(settings):
            in_settings.append(_settings_registration(hooks, path, is_trusted=author == USER))
        if "disableAllHooks" in settings:
            disabled_in = path if settings["disableAllHooks"] else ""
    if disabled_in:
        yield Check("hook", FAIL, "Claude Code's hooks are off", f"remove disableAllHooks from {disabled_in}")
    yield from _managed_settings()
    enabled = [name for name, is_enabled in plugins.items() if is_enabled][:_MAX_PLUGINS]
    yield from _exactly_one([*(_plugin_registration(name, merged) for name in enabled), *in_settings])
    yield from _claude_code_version()


def _exactly_one(registrations: list[_Registration]) -> Iterator[Check]:
    if not registrations:
        yield _unregistered()
        return
    best = min(registrations, key=lambda registration: (OK, WARN, FAIL).index(registration.check.status))
    yield best.check
    for other in registrations:
        if other is not best:
            yield Check("hook", WARN, f"registered twice: by {best.name}, and by {other.name}", other.how_to_remove)


def _unregistered() -> Check:
    # Claude Code sets this for the plugin's own MCP server. --plugin-dir leaves no other sign.
    if os.environ.get("CLAUDE_PLUGIN_ROOT"):
        return _python3("--plugin-dir")
    if os.path.exists(os.path.join(PACKAGE_PARENT, "hooks.json")):
        fix = f"run `claude plugin install memory-recall --marketplace {shlex.quote(PACKAGE_PARENT)}`"
        return Check("hook", WARN, f"not registered; it runs only with --plugin-dir {PACKAGE_PARENT}", fix)
    return Check("hook", FAIL, "not registered with Claude Code", "run `memory install`, or install the plugin")


def _managed_settings() -> Iterator[Check]:
    if not install.allows_only_managed_hooks():
        return
    managed = install.managed_settings()
    if not any(install.our_plugins(managed).values()) and not install.our_hooks(managed):
        detail = "no hook runs, since the managed settings have allowManagedHooksOnly"
        yield Check("hook", FAIL, detail, "ask your administrator to enable the plugin in the managed settings")


def _claude_code_version() -> Iterator[Check]:
    version = install.version_on_path()
    if () < version < install.OLDEST_VERSION:
        found, needed = install.dotted(version), install.dotted(install.OLDEST_VERSION)
        detail = f"Claude Code {found} is too old to run the hooks, which need {needed} or later"
        yield Check("client", FAIL, detail, "run `claude update`")


def _settings_registration(hooks: Hooks, path: str, *, is_trusted: bool) -> _Registration:
    # `memory install` and `memory uninstall` edit only the user's own settings.
    if path == settings_path():
        remove, renew = "run `memory uninstall --keep-history`", "run `memory install`"
    else:
        remove = f"remove memory-recall's hooks from {path}"
        renew = f"{remove}, and run `memory install`"
    first = next(iter(hooks.values()))[0]["hooks"][0]
    python, package = str(first.get("command")), _package_of(first)
    # A program that a repository names is never started.
    if not package or (is_trusted and not _real_python(python)):
        check = Check("hook", FAIL, f"the Python or the package that {path} names no longer works", renew)
    elif _commands(hooks) != _commands(hook_settings(python, package)):
        # Hooks that run another copy of the package may still suit that copy.
        status = FAIL if package == PACKAGE_PARENT else WARN
        check = Check("hook", status, f"the hooks in {path} are outdated: another release registered them", renew)
    else:
        check = Check("hook", OK, f"registered in {path}, with {python}", _server_tip())
    return _Registration(path, check, remove)


def _server_tip() -> str:
    try:
        is_registered = bool(install.registered_server())
    except UserError as error:
        return f"the MCP tools may be missing; correct {error}"
    return "" if is_registered else "for the MCP tools too, run `memory install` with the `claude` command on PATH"


def _package_of(hook: dict[str, Any]) -> str:
    """The argument that names the folder with our package in it, or "" if that is gone."""
    folders = map(str, hook["args"])
    return next((folder for folder in folders if os.path.isfile(os.path.join(folder, "memory", "entry.py"))), "")


def _commands(hooks: Hooks) -> dict[str, list[object]]:
    """What runs on which event. Leaves out what a user may tune, such as timeouts."""
    return {
        event: [(group.get("matcher"), hook["args"]) for group in groups for hook in group["hooks"]]
        for event, groups in hooks.items()
    }


def _plugin_registration(name: str, settings: Settings) -> _Registration:
    marketplace = name.partition("@")[2]
    source = _lookup(_plugins_file("known_marketplaces.json"), marketplace, "source")
    source = source or _lookup(settings, "extraKnownMarketplaces", marketplace, "source")
    installs = _lookup(_plugins_file("installed_plugins.json"), "plugins", name)
    if _lookup(source, "source") == "directory":
        folders = [_lookup(source, "path")]
    else:
        folders = [_lookup(entry, "installPath") for entry in installs] if isinstance(installs, list) else []

    if source and not folders:
        # A repository's settings can enable a plugin from a remote marketplace, but each user has to install it.
        fix = "run `claude plugin install memory-recall --marketplace URL`, with the URL in extraKnownMarketplaces"
        check = Check("hook", FAIL, "no hook runs, since the plugin is enabled but not installed for you", fix)
    elif folders and not any(os.path.isfile(os.path.join(str(folder), "hooks.json")) for folder in folders):
        detail = f"no hook runs, since the plugin's folder has been moved or deleted: {folders[0]}"
        fix = f"move it back, or run `claude plugin marketplace remove {shlex.quote(marketplace)}` and install it again"
        check = Check("hook", FAIL, detail, fix)
    else:
        check = _python3("the plugin")
    return _Registration(f"the plugin {name}", check, f"run `claude plugin disable {shlex.quote(name)}`")


def _plugins_file(name: str) -> dict[str, Any]:
    try:
        return read_json_object(os.path.join(claude_dir(), "plugins", name))
    except UserError:
        return {}


def _lookup(document: Any, *keys: str) -> Any:
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def _python3(registered_by: str) -> Check:
    """Check the `python3` with which the plugin starts its hooks."""
    found = find_program("python3")
    # Claude Code starts a hook without a shell, so it cannot run a batch file.
    real = "" if found.endswith(".cmd") else _real_python(found)
    if not real:
        detail = "the plugin needs a `python3` on PATH that is 3.9 or later, with FTS5"
        fix = f"install one; or disable the plugin and run `memory install`, which uses {sys.executable}"
        return Check("hook", FAIL, detail, fix)
    tip = ""
    if os.path.realpath(found) != os.path.realpath(real):
        tip = f"that is a shim; hooks start sooner with {os.path.dirname(real)} before it on Claude Code's PATH"
    return Check("hook", OK, f"registered by {registered_by}, with {found}", tip)


def _real_python(command: str) -> str:
    """The interpreter that this command starts, or "" if that cannot run the hooks."""
    try:
        run = subprocess.run([command, *PYTHON_OPTIONS, "-c", _PROBE], capture_output=True, timeout=20)
    except (OSError, ValueError, subprocess.TimeoutExpired):
        return ""
    return run.stdout.decode(errors="replace").strip() if run.returncode == 0 else ""
