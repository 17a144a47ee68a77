"""Checking each thing that recall depends on, and saying how to mend it."""

from __future__ import annotations

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from glob import escape, glob

from memory.config import user_config_path
from memory.curate.automatic import last_run
from memory.errors import UserError
from memory.llm.endpoint import find_endpoint
from memory.llm.model import ModelError, Request
from memory.notes.stores import client_settings_paths
from memory.project import is_inside
from memory.recall.history import History
from memory.recall.judging import api_model
from memory.search.index import require_fts5
from memory.setup.registration import registered_hooks
from memory.system.launching import PACKAGE_PARENT
from memory.system.reading import read_json_object
from memory.system.state import state_path
from memory.workspace import Workspace

# Only FAIL means that recall does not work.
OK, WARN, FAIL = "ok", "warn", "fail"
_PROBE = "import sqlite3, sys; assert sys.version_info >= (3, 9); sqlite3.connect('').execute(sys.argv[1])"
_REGISTER = "install the plugin, or run `memory install`"


@dataclass(frozen=True)
class Check:
    name: str
    status: str
    detail: str
    fix: str = ""


def examine(workspace: Workspace, *, call_judge: bool) -> list[Check]:
    checks = [Check("python", OK, f"{sys.version.split()[0]} at {sys.executable}")]
    examinations: list[tuple[str, str, Callable[[Workspace], Iterator[Check]]]] = [
        ("fts5", "use a Python from python.org, Homebrew or your distribution", _fts5),
        ("hook", "mend that file", _registration),
        ("config", "mend that file", _config),
        ("index", f"make {state_path()} writable", _stores),
        ("judge", f"make {state_path()} writable", lambda workspace: _judge(workspace, call_judge)),
    ]
    for name, fix, examination in examinations:
        try:
            checks.extend(examination(workspace))
        except (UserError, OSError, sqlite3.Error) as error:
            checks.append(Check(name, WARN if name == "judge" else FAIL, str(error), fix))
    return checks


def _fts5(workspace: Workspace) -> Iterator[Check]:
    require_fts5()
    yield Check("fts5", OK, f"SQLite {sqlite3.sqlite_version}")


def _registration(workspace: Workspace) -> Iterator[Check]:
    plugins: dict[str, object] = {}
    hooks, switched_off_in = [], ""
    for path in reversed(client_settings_paths(workspace.project)):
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
        yield _unregistered(History(workspace.project).last_run())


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


def _config(workspace: Workspace) -> Iterator[Check]:
    config = workspace.config
    for problem in config.problems:
        yield Check("config", WARN, problem, "edit that file; `memory config` lists the settings")
    blockers = [key for key in ("retrieval.enabled", "retrieval.max_inject", "retrieval.max_chars") if not config[key]]
    for key in blockers:
        yield Check("config", FAIL, f"recall is off, through {key}", f"change or remove it in {config.sources[key]}")
    if not config.problems and not blockers:
        yield Check("config", OK, user_config_path() if os.path.exists(user_config_path()) else "the defaults")


def _stores(workspace: Workspace) -> Iterator[Check]:
    index = workspace.index
    entries, skipped = index.entries(), index.skipped()
    for store in index.stores:
        hidden = [bool(entry.hidden) for entry in entries if entry.store is store]
        if os.path.exists(store.path):
            counts = f"{hidden.count(False)} live, {hidden.count(True)} hidden"
            yield Check("store", OK, f"{store.scope}: {counts}, in {store.path}")
        elif store.scope == "other" and not store.path.endswith(os.path.join(".claude", "memory")):
            yield Check("store", WARN, f"{store.path} does not exist", "correct it in retrieval.stores")
        for path, problem in skipped:
            if is_inside(path, store.path):
                yield Check("store", WARN, f"{path} is skipped: {problem}", "mend it, or move it out of the store")
    if all(entry.hidden for entry in entries):
        yield Check("store", WARN, "there are no live notes yet", 'save one: `memory add "..."`')
    if index.is_in_memory:
        yield Check("index", WARN, "it cannot be saved, so each prompt builds it", f"make {index.path} writable")
    else:
        yield Check("index", OK, f"{len(entries)} notes, {os.path.getsize(index.path) / 1e6:.1f} MB, at {index.path}")
    for path in glob(os.path.join(escape(state_path()), "*.damaged-*")):
        yield Check("state", WARN, f"{path} was set aside as damaged", "try sqlite3's .recover on it, or delete it")


def _judge(workspace: Workspace, call_judge: bool) -> Iterator[Check]:
    config, history = workspace.config, History(workspace.project)
    calls = f"{history.calls_today()} of {config['retrieval.judge.daily_call_limit']} calls today"
    if not config["retrieval.judge.enabled"]:
        yield Check("judge", OK, f"off ({config.sources['retrieval.judge.enabled']}), so BM25 and the gate decide")
    elif config["retrieval.judge.transport"] == "client":
        yield Check("judge", OK, f"on, through Claude Code and on your plan; {calls}")
    else:
        yield _key_check(workspace, history, calls)
    for count, cause in history.unmended_failures(time.time() - 86400) if config["retrieval.judge.enabled"] else []:
        fix = "mend that cause, or run `memory config set retrieval.judge.enabled false`"
        yield Check("judge", WARN, f"{count} failed in a row, the last with: {cause}", fix)
    if call_judge:
        yield _trial_call(workspace)
    run = last_run()
    if run and (config["curation.auto_capture"] or config["curation.auto_enrich"]):
        done = ", ".join(f"{count} {what}" for what, count in run["results"].items()) or "nothing saved"
        detail = f"last ran at {run['at']}: {done}" + (run["failure"] and f"; stopped by: {run['failure']}")
        yield Check("automatic", WARN if run["failure"] else OK, detail, run["failure"] and "then run `memory capture`")


def _key_check(workspace: Workspace, history: History, calls: str) -> Check:
    try:
        endpoint = find_endpoint(workspace.config)
    except ModelError as error:
        if error.kind != "no key":
            return Check("judge", WARN, str(error), "see the config's problems above")
        outcomes = [prompt.judge for prompt in history.prompts() if prompt.judge]
        if outcomes and outcomes[-1] != "no key":
            return Check("judge", OK, f"on, with a key that only the hook sees, such as the plugin's option; {calls}")
        fix = "set the plugin's api_key option or MEMORY_RECALL_API_KEY, or use the client transport"
        return Check("judge", WARN, "on, but no key is in sight (the plugin's shows once the hook has used it)", fix)
    key = f"the key in {endpoint.key_variable}" if endpoint.key_variable else "no key"
    return Check("judge", OK, f"on: {endpoint.model} at {endpoint.host}, with {key}; {calls}")


def _trial_call(workspace: Workspace) -> Check:
    started = time.monotonic()
    try:
        api_model(workspace.config)(Request("Answer with the JSON that you are sent.", '{"keep": []}', 200))
    except ModelError as error:
        return Check("judge", WARN, f"a trial call failed: {error}", "check the key, the model and base_url")
    return Check("judge", OK, f"a trial call was answered in {time.monotonic() - started:.1f} s")
