"""Whether Claude Code will run the hooks."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from memory.claude import installation
from memory.claude.settings import USER, read_settings, settings_files
from memory.doctor import FAIL, OK, WARN, Check
from memory.errors import UserError
from memory.library import Library
from memory.recall.history import History
from memory.setup.checks.interpreter import check_python3, working_python
from memory.setup.registration import EVENTS, Settings, registered_hooks
from memory.system.launching import PACKAGE_PARENT, is_plugin_folder

_REGISTER = "install the plugin, or run `memory install`"


def examine(library: Library) -> Iterator[Check]:
    merged: Settings = {}
    plugins: dict[str, object] = {}
    routes: list[Check] = []
    switched_off_in = ""
    for path, author in reversed(settings_files(library.project).items()):
        try:
            settings = read_settings(path, author, library.project)
            routes += _settings_routes(settings, path, may_run=author == USER)
        except UserError as error:
            yield Check("hook", WARN, f"{path}: {error}", "mend it; Claude Code may be ignoring the whole file")
            continue
        merged.update(settings)
        plugins.update(installation.our_plugins(settings))
        if "disableAllHooks" in settings:
            switched_off_in = path if settings["disableAllHooks"] else ""
    if switched_off_in:
        yield Check("hook", FAIL, "Claude Code's hooks are off", f"remove disableAllHooks from {switched_off_in}")
    yield from _managed_refusal()
    enabled = [name for name, is_on in plugins.items() if is_on]
    routes += [_plugin_route(name, merged) for name in enabled[:5]]
    working = [route for route in routes if route.status != FAIL]
    yield from (Check("hook", WARN, r.detail, r.fix) if working and r.status == FAIL else r for r in routes)
    if len(working) > 1:
        yield Check("hook", WARN, "registered twice: nothing is doubled, but it runs twice", "run `memory uninstall`")
    if not routes:
        yield _unregistered(History(library.project).last_run_as_a_plugin())
    yield from _client_version(library)


def _managed_refusal() -> Iterator[Check]:
    managed = installation.managed_settings()
    is_managed = any(installation.our_plugins(managed).values()) or registered_hooks(managed, "UserPromptSubmit")
    if installation.allows_only_managed_hooks() and not is_managed:
        detail = "no hook runs, since the managed settings have allowManagedHooksOnly"
        yield Check("hook", FAIL, detail, "ask their owner to enable the plugin there")


def _settings_routes(settings: Settings, path: str, *, may_run: bool) -> Iterator[Check]:
    """A program that a repository names is never started."""
    for hook in registered_hooks(settings, "UserPromptSubmit"):
        args = hook["args"] if isinstance(hook["args"], list) else []
        has_package = any(os.path.isfile(os.path.join(str(arg), "memory", "entry.py")) for arg in args[-2:])
        missing = ", ".join(event for event in EVENTS if not registered_hooks(settings, event))
        if not has_package or (may_run and not working_python(str(hook.get("command")))):
            yield Check("hook", FAIL, "the registered Python or package is gone", "run `memory install` again")
        elif missing:
            detail = f"registered by an earlier release, so nothing is recalled on {missing}"
            yield Check("hook", WARN, detail, "run `memory install` again")
        else:
            yield Check("hook", OK, f"registered in {path}, with {hook['command']}")


def _plugin_route(name: str, settings: Settings) -> Check:
    if installation.awaits_installing(name, settings):
        fix = "run `claude plugin install memory-recall --marketplace URL`, with the URL in extraKnownMarketplaces"
        return Check("hook", FAIL, "no hook runs, since the plugin is enabled but not installed for you", fix)
    gone = installation.missing_plugin_folder(name, settings)
    if gone:
        fix = f"move it back, or run `claude plugin marketplace remove {name.partition('@')[2]}` and install it again"
        return Check("hook", FAIL, f"no hook runs, since the plugin's folder has been moved or deleted: {gone}", fix)
    return check_python3()


def _unregistered(last_run: float) -> Check:
    # Only inside a conversation does a recent run show that the plugin is loaded still.
    if os.environ.get("CLAUDECODE") and time.time() - last_run < 600:
        return Check("hook", OK, "in no settings file, but it has just run, so --plugin-dir must be loading it")
    if is_plugin_folder():
        return Check("hook", WARN, f"not registered; it runs only with --plugin-dir {PACKAGE_PARENT}", _REGISTER)
    return Check("hook", FAIL, "not registered with Claude Code", _REGISTER)


def _client_version(library: Library) -> Iterator[Check]:
    on_path = installation.version_on_path()
    version = on_path or installation.version_last_used(library.project)
    if () < version < installation.OLDEST_VERSION:
        have, need = map(installation.dotted, (version, installation.OLDEST_VERSION))
        which = "on PATH" if on_path else "of your last conversation here"
        detail = f"Claude Code {have}, {which}, is too old to pass a hook its args, so it recalls nothing"
        yield Check("client", FAIL if on_path else WARN, detail, f"update it to {need} or later: `claude update`")
