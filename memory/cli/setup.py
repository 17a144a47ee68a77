"""The commands that set things up: doctor, enable, disable, config, install, uninstall and mcp."""

from __future__ import annotations

import json
import os
import shlex
import shutil
import subprocess
import sys
from glob import escape, glob

from memory import doctor
from memory.claude import install
from memory.claude.settings import settings_path
from memory.cli.common import Args, Commands, add_command, emit, open_library, table, tell
from memory.config import TRANSPORTS, setting_problem
from memory.config_edit import save_setting, unset_setting
from memory.curate import switches
from memory.entry import PACKAGE_PARENT, PYTHON_OPTIONS, hook_settings
from memory.errors import UserError
from memory.files import read_json_object
from memory.judge import VerdictCache
from memory.library import Library
from memory.llm.features import FEATURES, route_for
from memory.mcp.server import serve
from memory.project import find_project
from memory.state import state_path

# What `uninstall` deletes from the state folder. A database's `*` covers its journal and any damaged copy.
_HISTORY_AND_CACHES = ("activity.db*", "backlog.db*", "cache", "last-automatic-run.json", "report.html")


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "doctor", _doctor)
    parser.add_argument("--call", action="store_true", help="also make one real call to the relevance judge's model")

    parser = add_command(commands, "enable", _enable)
    parser.add_argument("feature", choices=list(FEATURES))
    routes = "how to reach the model: client is through Claude Code, on your plan; api is with your own API key"
    parser.add_argument("--transport", choices=TRANSPORTS, help=f"{routes}; auto (the default) prefers your key")

    parser = add_command(commands, "disable", _disable)
    parser.add_argument("feature", choices=list(FEATURES))

    parser = add_command(commands, "config", _config)
    parser.add_argument("action", nargs="?", choices=("show", "get", "set", "unset"), default="show")
    parser.add_argument("key", nargs="?", help="such as retrieval.judge.enabled")
    parser.add_argument("value", nargs="?", help="for set: true, false, a number, text, or JSON")

    add_command(commands, "install", _install)

    parser = add_command(commands, "uninstall", _uninstall)
    parser.add_argument("--keep-history", action="store_true", help="only undo `memory install`")

    add_command(commands, "mcp", _mcp)


def _doctor(args: Args) -> int:
    """Check the installation, and give a fix for each problem.

    It exits 0 when recall works.
    """
    checks = doctor.run_checks(Library(os.getcwd()), call_judge=args.call)
    emit(args.json, {"ok": doctor.works(checks), "checks": checks}, doctor.describe(checks))
    return 0 if doctor.works(checks) else 1


def _enable(args: Args) -> None:
    """Turn on a feature that calls a model, and say what it sends."""
    feature = FEATURES[args.feature]
    route, lines, warnings = switches.enable(feature, find_project(os.getcwd()), args.transport or "")
    facts = {"transport": route.transport, "sends": feature.sends, "to": route.destination, "cost": route.cost}
    emit(args.json, {"feature": feature.name, "enabled": True, **facts}, lines)
    for warning in warnings:
        tell(warning)


def _disable(args: Args) -> None:
    """Turn off a feature that calls a model."""
    line = switches.disable(FEATURES[args.feature], find_project(os.getcwd()))
    emit(args.json, {"feature": args.feature, "enabled": False}, [line])


def _config(args: Args) -> None:
    """Show the settings, or set or unset one of your own."""
    if (args.action == "set") != (args.value is not None) or (args.action != "show" and not args.key):
        raise UserError("use `memory config`, or `memory config` with `get KEY`, `set KEY VALUE` or `unset KEY`")
    saved_in = save_setting(args.key, args.value) if args.action == "set" else ""
    unset_in = unset_setting(args.key) if args.action == "unset" else ""
    library = open_library()
    config = library.config
    keys = [key for key in config.values if not args.key or f"{key}.".startswith(f"{args.key.lower()}.")]
    if not keys and unset_in:
        emit(args.json, {}, [f"Removed {args.key}, which is not a setting, from {unset_in}."])
        return
    if not keys:
        raise UserError(setting_problem(args.key.lower(), None))
    if saved_in:
        _tell_of_effects(keys[0], saved_in, library)
    data = {key: {"value": config[key], "source": config.sources[key]} for key in keys}
    rows = [(key, json.dumps(config[key], ensure_ascii=False), config.sources[key]) for key in keys]
    emit(args.json, data, table(("key", "value", "from"), rows))


def _tell_of_effects(key: str, saved_in: str, library: Library) -> None:
    """Say if a new setting is overridden, or if it turns on or redirects calls to a model."""
    config = library.config
    if config.sources[key] != saved_in:
        tell(f"saved in {saved_in}, but {config.sources[key]} overrides it here")
    for feature in FEATURES.values():
        if key == feature.transport_key or (key == feature.switch and config[key]):
            route = route_for(feature, config, library.project)
            tell(f"while {feature.title} is on, it sends {feature.sends}")
            tell(f"it goes to {route.destination}. {route.cost}")


def _install(args: Args) -> None:
    """Set up Claude Code without the plugin.

    It registers the hooks and the MCP server to run with this Python, and replaces any earlier registration.
    """
    server = [sys.executable, *PYTHON_OPTIONS, os.path.join(PACKAGE_PARENT, "memory", "__main__.py"), "mcp"]
    hooks_changed = install.register_hooks(hook_settings(sys.executable, PACKAGE_PARENT))
    changed = _register_server(server) or hooks_changed
    line = f"Registered in {settings_path()}. Restart Claude Code." if changed else "Nothing had to change."
    emit(args.json, {"path": settings_path(), "servers_path": install.servers_path(), "changed": changed}, [line])
    for name in _enabled_plugins():
        tell(f"the plugin is enabled too, so each hook would run twice; run `claude plugin disable {name}`")


def _uninstall(args: Args) -> None:
    """Delete the history and caches, and undo `memory install`.

    Your notes, settings, feedback and other decisions are kept. If you use the plugin, remove that too.
    """
    deleted = [] if args.keep_history else _delete_history()
    hooks_changed = install.register_hooks({})
    changed = _register_server([]) or hooks_changed
    lines = ["Undid `memory install`. Restart Claude Code."] if changed else []
    if deleted:
        lines.append(f"Deleted the history and caches. Your notes and settings are still in {state_path()}.")
    data = {"path": settings_path(), "servers_path": install.servers_path(), "changed": changed, "deleted": deleted}
    emit(args.json, data, lines or ["There was nothing to remove."])
    for name in [] if args.keep_history else _enabled_plugins():
        tell(f"the plugin still runs, and will start a new history; to remove it, run `claude plugin uninstall {name}`")


def _register_server(command: list[str]) -> bool:
    """Returns whether anything changed. The hooks work without the server, so a failure is only reported."""
    changes: list[list[str]] = []
    try:
        changes = install.server_changes(command)
        for args in changes:
            install.run_claude(args)
    except UserError as error:
        tell(f"the MCP server was not {'registered' if command else 'removed'}: {error}")
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        for args in changes:
            tell(f"to finish, run: claude {join(args)}")
        return False
    return bool(changes)


def _delete_history() -> list[str]:
    paths = [path for pattern in _HISTORY_AND_CACHES for path in glob(os.path.join(escape(state_path()), pattern))]
    for path in paths:
        if os.path.isdir(path) and not os.path.islink(path):
            shutil.rmtree(path)
        else:
            os.unlink(path)
    # These two files also hold the user's decisions, so only parts of them go.
    open_library().annotations.drop_excerpts()
    VerdictCache().clear()
    return sorted(paths)


def _enabled_plugins() -> list[str]:
    return [name for name, is_enabled in install.our_plugins(read_json_object(settings_path())).items() if is_enabled]


def _mcp(args: Args) -> None:
    """Serve the notes as MCP tools. Claude Code starts this itself."""
    serve()
