"""The checks behind `memory doctor` and the `status` tool."""

from __future__ import annotations

import os
import shlex
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from glob import escape, glob

from memory.activity import open_activity
from memory.claude import install
from memory.claude.backlog import Backlog
from memory.claude.install import Hooks, Settings
from memory.claude.settings import USER, read_settings, settings_files, settings_path
from memory.config import user_config_changed_at, user_config_path
from memory.curate.background import last_run
from memory.curate.check import findings
from memory.curate.enrich import cue_coverage
from memory.curate.stores import as_typed, unused_places
from memory.db import require_fts5
from memory.entry import PACKAGE_PARENT, PYTHON_OPTIONS, hook_settings
from memory.errors import UserError
from memory.files import find_program
from memory.library import Library
from memory.llm.connect import CLIENT, connect
from memory.llm.features import CAPTURE, ENRICH, JUDGE, Route, route_for
from memory.llm.limits import calls_today
from memory.llm.model import ModelError, Request
from memory.recall.consent import is_done_asking
from memory.recall.history import EventRecord, History
from memory.recall.hook import try_start
from memory.recall.result import FULL
from memory.state import state_path
from memory.text.strings import counted, one_line

# Only FAIL means that recall does not work.
OK, WARN, FAIL = "ok", "warn", "fail"
_PYTHON_PROBE = (
    "import sqlite3, sys; assert sys.version_info >= (3, 9);"
    " sqlite3.connect('').execute('CREATE VIRTUAL TABLE probe USING fts5 (text)')"
)
_RECENT_PROMPTS = 20
_JUDGE_ANSWERS = ("kept", "none kept")
# One is usual: through Claude Code, a session is captured during the next one.
_TOO_MANY_UNCAPTURED = 3
# By the kind of a model's failure.
_FIXES = {
    "daily limit": "wait until tomorrow, or raise that limit with `memory config set`",
    "no client": "use the plugin in a current Claude Code, or set MEMORY_RECALL_API_KEY",
    "HTTP 401": "set MEMORY_RECALL_API_KEY, or the plugin's api_key option, to a valid key, and start a session",
    "HTTP 404": "correct retrieval.judge.model or retrieval.judge.base_url with `memory config set`",
}


@dataclass(frozen=True)
class Check:
    """A WARN or FAIL always has a `fix`. With OK, a `fix` is an optional tip."""

    name: str
    status: str
    detail: str
    fix: str = ""


def run_checks(library: Library, *, call_judge: bool = False) -> list[Check]:
    checks = [Check("python", OK, f"{sys.version.split()[0]} at {sys.executable}")]
    try:
        require_fts5()
    except UserError as error:
        return [*checks, Check("fts5", FAIL, str(error), "use a Python from python.org, Homebrew or your distribution")]
    checks.append(Check("fts5", OK, f"SQLite {sqlite3.sqlite_version}"))
    for examine in (_hooks, _claude_code, _config, _stores, _notes, _index, _pinned, _judge, _background):
        try:
            checks.extend(examine(library))
        except (UserError, OSError, sqlite3.Error) as error:
            fix = f"make sure that you can read and write that file, and {state_path()}"
            checks.append(Check("state", WARN if examine in (_judge, _background) else FAIL, str(error), fix))
    return [*checks, _trial_call(library)] if call_judge else checks


def works(checks: list[Check]) -> bool:
    return all(check.status != FAIL for check in checks)


def describe(checks: list[Check]) -> list[str]:
    """The lines that `memory doctor` prints."""
    lines = []
    for check in checks:
        name = "version" if check.name == "client" else check.name
        lines.append(f"{check.status:4}  {name:9} {check.detail}")
        if check.fix:
            lines.append(f"{'':16}{'tip' if check.status == OK else 'fix'}: {check.fix}")
    if not works(checks):
        return [*lines, "", "Recall does not work."]
    has_warnings = any(check.status == WARN for check in checks)
    return [*lines, "", "Nothing failed; see the warnings." if has_warnings else "All is well."]


def _hooks(library: Library) -> Iterator[Check]:
    """Whether Claude Code will run the hooks, and run them once."""
    merged: Settings = {}
    plugins: dict[str, object] = {}
    # For each registration: how to remove it, and its check.
    in_settings: dict[str, Check] = {}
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
            in_settings[_how_to_remove_hooks(path)] = _installed_hooks(hooks, path, is_trusted=author == USER)
        if "disableAllHooks" in settings:
            disabled_in = path if settings["disableAllHooks"] else ""
    if disabled_in:
        yield Check("hook", FAIL, "Claude Code's hooks are off", f"remove disableAllHooks from {disabled_in}")
    # Checking a plugin starts a Python, and a repository's settings could name thousands.
    enabled = [name for name, is_enabled in plugins.items() if is_enabled][:5]
    registrations = {f"run `claude plugin disable {shlex.quote(name)}`": _plugin(name, merged) for name in enabled}
    registrations.update(in_settings)
    best_first = sorted(registrations, key=lambda removal: (OK, WARN, FAIL).index(registrations[removal].status))
    yield registrations[best_first[0]] if registrations else _unregistered()
    for removal in best_first[1:]:
        yield Check("hook", WARN, "registered twice, so each hook runs twice", removal)


def _how_to_remove_hooks(path: str) -> str:
    # `memory install` and `memory uninstall` edit only the user's own settings.
    is_own = path == settings_path()
    return "run `memory uninstall --keep-history`" if is_own else f"remove memory-recall's hooks from {path}"


def _installed_hooks(hooks: Hooks, path: str, *, is_trusted: bool) -> Check:
    fix = ("" if path == settings_path() else f"{_how_to_remove_hooks(path)}, and ") + "run `memory install`"
    first = next(iter(hooks.values()))[0]["hooks"][0]
    python = str(first.get("command"))
    packages = [arg for arg in map(str, first["args"]) if os.path.isfile(os.path.join(arg, "memory", "entry.py"))]
    # A program that a repository names is never started.
    if not packages or (is_trusted and not _can_run_hooks(python)):
        return Check("hook", FAIL, f"the Python or the package that {path} names no longer works", fix)
    if _commands(hooks) != _commands(hook_settings(python, packages[0])):
        # Hooks that run another copy of the package may still suit that copy.
        status = FAIL if packages[0] == PACKAGE_PARENT else WARN
        return Check("hook", status, f"the hooks in {path} are outdated: another release registered them", fix)
    return Check("hook", OK, f"registered in {path}, with {python}")


def _commands(hooks: Hooks) -> dict[str, list[object]]:
    """What runs on which event. Leaves out what a user may tune, such as timeouts."""
    return {
        event: [(group.get("matcher"), hook["args"]) for group in groups for hook in group["hooks"]]
        for event, groups in hooks.items()
    }


def _plugin(name: str, settings: Settings) -> Check:
    folders = install.plugin_folders(name, settings)
    if folders == []:
        fix = "run `claude plugin install memory-recall --marketplace URL`, with the URL in extraKnownMarketplaces"
        return Check("hook", FAIL, "no hook runs, since the plugin is enabled but not installed for you", fix)
    if folders and not any(os.path.isfile(os.path.join(folder, "hooks.json")) for folder in folders):
        marketplace = shlex.quote(name.partition("@")[2])
        fix = f"move it back, or run `claude plugin marketplace remove {marketplace}` and install it again"
        return Check("hook", FAIL, f"no hook runs, since the plugin has been moved or deleted: {folders[0]}", fix)
    return _python3("the plugin")


def _unregistered() -> Check:
    # Claude Code sets this for the plugin's own MCP server. --plugin-dir leaves no other sign.
    if os.environ.get("CLAUDE_PLUGIN_ROOT"):
        return _python3("--plugin-dir")
    if os.path.exists(os.path.join(PACKAGE_PARENT, "hooks.json")):
        fix = f"run `claude plugin install memory-recall --marketplace {shlex.quote(PACKAGE_PARENT)}`"
        return Check("hook", WARN, f"not registered; it runs only with --plugin-dir {PACKAGE_PARENT}", fix)
    return Check("hook", FAIL, "not registered with Claude Code", "run `memory install`, or install the plugin")


def _python3(registered_by: str) -> Check:
    """Check the `python3` with which the plugin starts its hooks."""
    python = find_program("python3")
    # Claude Code starts a hook without a shell, so it cannot run a batch file.
    if python.endswith(".cmd") or not _can_run_hooks(python):
        fix = f"install one; or disable the plugin and run `memory install`, which uses {sys.executable}"
        return Check("hook", FAIL, "the plugin needs a `python3` on PATH that is 3.9 or later, with FTS5", fix)
    return Check("hook", OK, f"registered by {registered_by}, with {python}")


def _can_run_hooks(python: str) -> bool:
    try:
        subprocess.run([python, *PYTHON_OPTIONS, "-c", _PYTHON_PROBE], capture_output=True, timeout=20, check=True)
    except (OSError, ValueError, subprocess.SubprocessError):
        return False
    return True


def _claude_code(_library: Library) -> Iterator[Check]:
    managed, version = install.managed_settings(), install.version_on_path()
    is_managed = any(install.our_plugins(managed).values()) or install.our_hooks(managed)
    if install.allows_only_managed_hooks() and not is_managed:
        fix = "ask your administrator to enable the plugin in the managed settings"
        yield Check("hook", FAIL, "no hook runs, since the managed settings have allowManagedHooksOnly", fix)
    if version and version < install.OLDEST_VERSION:
        found, needed = install.dotted(version), install.dotted(install.OLDEST_VERSION)
        yield Check("client", FAIL, f"Claude Code {found} is too old; the hooks need {needed}", "run `claude update`")


def _config(library: Library) -> Iterator[Check]:
    config = library.config
    for problem in config.problems:
        yield Check("config", FAIL if problem.stops_recall else WARN, problem.cause, problem.fix)
    if _config_stops_recall(library):
        return
    off = [key for key in ("retrieval.enabled", "retrieval.max_inject", "retrieval.max_chars") if not config[key]]
    for key in off:
        yield Check("config", FAIL, f"recall is turned off by {key}", _how_to_unset(key, config.sources[key]))
    if not config.problems and not off:
        yield Check("config", OK, user_config_path() if os.path.exists(user_config_path()) else "the defaults")


def _config_stops_recall(library: Library) -> bool:
    """If so, that problem is reported alone, without its symptoms."""
    return any(problem.stops_recall for problem in library.config.problems)


def _how_to_unset(key: str, source: str) -> str:
    if source == user_config_path():
        return f"run `memory config unset {key}`"
    return f"remove {key} from {source}" if os.path.isabs(source) else f"unset the environment variable {source}"


def _stores(library: Library) -> Iterator[Check]:
    live = library.live()
    for store in library.stores:
        if os.path.exists(store.path):
            count = sum(note.store is store for note in live)
            yield Check("store", OK, f"{store.scope}: {count:,} live, in {store.place}")
        # The one default among the "other" stores need not exist.
        elif store.scope == "other" and not store.path.endswith(os.path.join(".claude", "memory")):
            fix = f"create it, or run `memory stores remove {shlex.quote(as_typed(store.place, library.project))}`"
            yield Check("store", WARN, f"{store.path} does not exist", fix)
    for store, kind, files in unused_places(library):
        name = as_typed(store.named_as, library.project)
        tip = f"to read it, run `memory stores add {shlex.quote(name)}`"
        yield Check("found", OK, f"{name} is not read ({kind}, {counted(files, 'file')})", tip)


def _notes(library: Library) -> Iterator[Check]:
    for finding in findings(library, ("unreadable", "conflict")):
        yield Check("store", WARN, f"{finding.path} is skipped: {finding.problem}", finding.fix)
    for finding in findings(library, ("trigger",)):
        yield Check("trigger", WARN, f"{finding.path}: {finding.problem}", finding.fix)
    if waiting := findings(library, ("pending", "contradiction")):
        yield Check("review", OK, f"{counted(len(waiting), 'note')} to review", "run `memory review`")
    coverage = cue_coverage(library)
    if coverage.notes:
        yield Check("cues", OK, str(coverage), coverage.next_step)
    elif not _config_stops_recall(library):
        fix = 'run /memory-recall:setup in Claude Code, or save one with `memory add "..."`'
        yield Check("store", WARN, "there are no notes yet", fix)


def _index(library: Library) -> Iterator[Check]:
    path = library.index_path
    if library.is_in_memory:
        fix = f"make {state_path('cache')} writable"
        yield Check("index", WARN, "it cannot be saved, so each prompt rebuilds it", fix)
    else:
        yield Check("index", OK, f"{counted(library.count(), 'note')}, {os.path.getsize(path) / 1e6:.1f} MB, at {path}")
    for damaged in sorted(glob(os.path.join(escape(state_path()), "*.damaged-*"))):
        fix = "delete it, after saving what you need with the sqlite3 shell's .recover"
        yield Check("state", WARN, f"{damaged} is damaged, and was replaced by an empty database", fix)


def _pinned(library: Library) -> Iterator[Check]:
    choices = try_start(library).choices
    if left_out := ", ".join(choice.note.id for choice in choices if choice.outcome != FULL):
        detail = f"these do not fit in retrieval.max_chars, so Claude gets only hints: {one_line(left_out, 1000)}"
        yield Check("pinned", WARN, detail, "shorten some, or unpin them with `memory edit ID --no-pinned`")
    elif names := ", ".join(choice.note.id for choice in choices):
        yield Check("pinned", OK, f"injected at the start of each session: {names}")


def _judge(library: Library) -> Iterator[Check]:
    config = library.config
    if not config[JUDGE.switch]:
        source = config.sources[JUDGE.switch]
        tip = "with `memory enable judge`, Haiku picks the notes for each prompt, in place of matching words"
        yield Check("judge", OK, f"off ({source})", tip if source == "default" and not is_done_asking() else "")
        return
    history = History(library.project)
    # The daily limit is checked by itself, since it is lifted overnight.
    asked = [prompt for prompt in history.prompts() if prompt.judge not in ("", "daily limit")]
    calls, limit = open_activity(wait=10).run(calls_today), config["retrieval.judge.daily_call_limit"]
    if calls >= limit:
        detail = f"on, but its {limit:,} calls a day (retrieval.judge.daily_call_limit) are used up, so BM25 answers"
        yield Check("judge", WARN, detail, _FIXES["daily limit"])
    else:
        route, has_a_key = route_for(JUDGE, config, library.project), bool(asked) and _used_a_key(asked[-1])
        yield _route("judge", f"on ({calls:,} of {limit:,} calls today)", route, hook_has_a_key=has_a_key)

    changed_at = user_config_changed_at()
    recent = [prompt for prompt in asked if prompt.at >= changed_at][-_RECENT_PROMPTS:]
    if not recent:
        yield Check("judge", OK, "not asked in this project since your settings last changed; send a prompt to try it")
        return
    last, answered = recent[-1], sum(prompt.judge in _JUDGE_ANSWERS for prompt in recent)
    detail = f"answered {answered} of the last {counted(len(recent), 'prompt')} that it was asked about"
    if last.judge in _JUDGE_ANSWERS:
        yield Check("judge", OK, detail)
        return
    # A prompt's record has only the kind of failure. Its trace, while that is kept, has the whole message.
    verdict = next((trace.get("judge") for trace in history.traces() if trace["at"] == last.at), None) or {}
    fixes = {**_FIXES, "timeout": "raise retrieval.judge.timeout_per_call with `memory config set`"}
    fix = fixes.get(last.judge, "your next prompt tries again; to stop trying, run `memory disable judge`")
    yield Check("judge", WARN, f"{detail}; BM25 answered the last one: {verdict.get('failure') or last.judge}", fix)


def _used_a_key(prompt: EventRecord) -> bool:
    return (prompt.judge in _JUDGE_ANSWERS and not prompt.model.endswith("(client)")) or prompt.judge.startswith("HTTP")


def _route(name: str, status: str, route: Route, *, hook_has_a_key: bool) -> Check:
    """Whether a feature that is on has a model to call."""
    if hook_has_a_key and (route.problem or route.transport == CLIENT):
        return Check(name, OK, f"{status}, last with a key that this command cannot see, such as the plugin's api_key")
    if route.problem:
        return Check(name, WARN, f"{status}, but it cannot call a model: {route.problem}", route.fix)
    way = "Claude Code and on your plan" if route.transport == CLIENT else route.destination
    return Check(name, OK, f"{status}, through {way}")


def _trial_call(library: Library) -> Check:
    started = time.monotonic()
    try:
        connect(library.config)(Request("Answer with the JSON that you are sent.", '{"keep": []}', 200))
    except ModelError as error:
        fix = _FIXES.get(error.kind, "check the key, the model and base_url")
        if error.kind == "no key":
            fix = "to try it without one, send a prompt in Claude Code, and then run `memory doctor`"
        return Check("judge", WARN, f"a trial call failed: {error}", fix)
    return Check("judge", OK, f"a trial call to the API was answered in {time.monotonic() - started:.1f} s")


def _background(library: Library) -> Iterator[Check]:
    """Whether capture and enrichment run in the background, and how the last run went."""
    config, run = library.config, last_run()
    names = [feature.name for feature in (CAPTURE, ENRICH) if config[feature.switch]]
    if not names:
        return
    # Both features share one transport.
    route = route_for(CAPTURE, config, library.project)
    used_a_key = route.transport != CLIENT and run is not None and run.is_current and not run.failure
    yield _route("automatic", f"on: {' and '.join(names)}", route, hook_has_a_key=used_a_key)
    if route.transport == CLIENT and config[CAPTURE.switch] and not (run and run.failure):
        waiting = len(Backlog(library.project).ended())
        if waiting >= _TOO_MANY_UNCAPTURED:
            fix = "start `claude` in this project and leave it open for a minute; `claude -p` exits too soon"
            yield Check("automatic", WARN, f"{waiting} sessions are waiting for capture", fix)
    if not run:
        return
    done = ", ".join(f"{count} {result}" for result, count in run.results.items()) or "nothing saved"
    detail = f"last ran at {run.at}: {done}" + (run.failure and f"; stopped by: {run.failure}")
    # A missing key has its own check above, and a daily limit ends with its day.
    is_todays = run.at.startswith(time.strftime("%Y-%m-%d"))
    is_over = run.failure_kind == "no key" or (run.failure_kind == "daily limit" and not is_todays)
    if run.failure and run.is_current and not is_over:
        fix = f"your next session tries again; to stop trying, run `memory disable {names[0]}`"
        yield Check("automatic", WARN, detail, _FIXES.get(run.failure_kind, fix))
    else:
        yield Check("automatic", OK, detail)
