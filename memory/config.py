"""Settings: the defaults, then the user's file, then the repository's. A mistake never lifts a restriction."""

from __future__ import annotations

import json
import os

from memory.config_keys import BOUNDS, SECTIONS, intended_key
from memory.config_keys import DEFAULTS as DEFAULTS
from memory.config_keys import TRANSPORTS as TRANSPORTS
from memory.config_keys import setting_problem as setting_problem
from memory.errors import UserError
from memory.files import exclusively, is_absent, is_number, parse_json, read_json_object, unique_dict, write_atomically
from memory.project import PROJECT_STORE, Project
from memory.state import state_path
from memory.text.globs import split_patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

# Each with its name for `memory enable`.
MODEL_SWITCHES = {
    "retrieval.judge.enabled": "judge",
    "curation.auto_capture": "capture",
    "curation.auto_enrich": "enrich",
}
USER_ONLY = (
    "retrieval.announce",
    "retrieval.judge.transport",
    "retrieval.judge.model",
    "retrieval.judge.base_url",
    "retrieval.judge.daily_call_limit",
    "curation.transport",
    "curation.daily_client_calls",
    "curation.panel",
    "models",
)
_VARIABLES = (("MEMORY_RECALL_DEBUG", "debug", True), ("MEMORY_RECALL_DISABLE", "retrieval.enabled", False))
# After a mistake in one of these, a call could go somewhere, or cost something, that the user did not intend.
_CALL_LIMITS = (
    "retrieval.judge",
    "retrieval.judge.base_url",
    "retrieval.judge.transport",
    "retrieval.judge.daily_call_limit",
    "curation.transport",
    "curation.daily_client_calls",
    # Without its entry there, a named model's calls would go to the default endpoint.
    "retrieval.judge.model",
    "models",
)
# The claude-memory plugin's stock file raises limits and names a model, so only these refusals are reported.
_REPORTED_FOR_CLAUDE_MEMORY = (*MODEL_SWITCHES, "retrieval.stores", "retrieval.announce")
# So that a repository's file cannot stall a prompt.
MAX_REPOSITORY_BYTES = 64_000
MAX_REPOSITORY_KEYS = 100
MAX_REPOSITORY_GLOBS = 32


class Problem(str):
    """One line for the user, made of a cause and its fix. `doctor` shows the two apart."""

    cause: str
    fix: str
    # Notes are withheld until it is fixed, so every session is told.
    stops_recall: bool

    def __new__(cls, cause: str, fix: str, stops_recall: bool = False) -> Problem:
        problem = super().__new__(cls, f"{cause}. To fix it, {fix}")
        problem.cause, problem.fix, problem.stops_recall = cause, fix, stops_recall
        return problem


class Config:
    """Values by dotted key. `sources` gives each one's file, its environment variable, or "default"."""

    def __init__(
        self, files: Sequence[tuple[str, str, Project]] = (), variables: Sequence[tuple[str, str, bool]] = ()
    ) -> None:
        self.values = dict(DEFAULTS)
        self.sources = dict.fromkeys(DEFAULTS, "default")
        self.problems: list[Problem] = []
        # retrieval.exclude, split by who set it: the user (None) or a repository. Patterns of None mean that the
        # file could not be read, so it may exclude anything.
        self.exclusions: list[tuple[Project | None, list[str] | None]] = []
        # The user's file may name an endpoint that could not be read, and the default must not be used in its place.
        self.is_endpoint_in_doubt = False
        self._has_two_projects = len({project.main_root for _, _, project in files}) > 1
        for path, author, project in files:
            if not is_absent(path):
                self._merge(path, author, None if author == "user" else project)
        for variable, key, value in variables:
            if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
                self._set(key, value, variable)

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def replace(self, values: dict[str, Any], source: str) -> Config:
        """A copy with these values."""
        return self._copy(values=self.values | values, sources=self.sources | dict.fromkeys(values, source))

    def with_problems(self, problems: list[Problem]) -> Config:
        """A copy that also reports these, such as a store that was refused."""
        return self._copy(problems=self.problems + problems)

    def _copy(self, **changes: object) -> Config:
        copy = Config.__new__(Config)
        vars(copy).update(vars(self), **changes)
        return copy

    def _set(self, key: str, value: object, source: str) -> None:
        self.values[key], self.sources[key] = value, source

    def _merge(self, path: str, author: str, repository: Project | None) -> None:
        try:
            settings = _read_repository_file(path, author, repository) if repository else _read_settings(path)
        except UserError as error:
            effect = f"{self._withhold_notes(repository)} and {self._stop_calls(path, repository)}"
            fix = "correct that file, which must be plain JSON (no comments, no trailing comma), or delete it"
            self.problems.append(Problem(f"{path}: {error}, so {effect}", fix, stops_recall=True))
            return
        mistakes = {key: problem for key, value in settings.items() if (problem := setting_problem(key, value))}
        for key, value in settings.items():
            refusal = "" if key in mistakes else self._apply(key, value, path, repository)
            if refusal and (author != "claude-memory" or key in _REPORTED_FOR_CLAUDE_MEMORY):
                own = f", or run `memory enable {MODEL_SWITCHES[key]}` if you want it" if key in MODEL_SWITCHES else ""
                cause = f"{path}: {key} is ignored, since a repository {refusal}"
                self.problems.append(Problem(cause, "remove it from that file" + own))
        # Last, so that no valid setting undoes the safe reading.
        for key, problem in mistakes.items():
            before = len(self.exclusions), self["retrieval.enabled"]
            effect = self._fail_safe(key, settings[key], path, repository)
            stops_recall = before != (len(self.exclusions), self["retrieval.enabled"])
            cause = f"{path}: {problem}" + (effect and f", so {effect}")
            self.problems.append(Problem(cause, "correct it in that file, or remove it", stops_recall))

    def _apply(self, key: str, value: Any, path: str, repository: Project | None) -> str:
        """Set a valid value, or return what a repository may not do."""
        if key in BOUNDS:
            value = type(DEFAULTS[key])(value)
        if key == "retrieval.exclude":
            return self._add_exclusions(value, path, repository)
        if key == "retrieval.stores":
            return self._add_stores(value, path, repository)
        if not repository:
            self._set(key, value, path)
        elif value != self[key]:
            if key in USER_ONLY:
                return "may not set it"
            if not self._is_stricter(key, value):
                return "may only switch things off and tighten limits"
            self._set(key, value, path)
        return ""

    def _add_exclusions(self, patterns: list[str], path: str, repository: Project | None) -> str:
        if patterns:
            self.exclusions.append((repository, patterns))
        if patterns or not repository:
            self._set("retrieval.exclude", self["retrieval.exclude"] + patterns, path)
        leads_out = any(pattern.lstrip("!").startswith(("~", "../")) for pattern in patterns)
        return "may only exclude its own files (its other globs apply)" if repository and leads_out else ""

    def _add_stores(self, names: list[str], path: str, repository: Project | None) -> str:
        if negated := [name[1:] for name in names if name.startswith("!")]:
            self.exclusions.append((repository, negated))
        if not repository:
            self._set("retrieval.stores", names, path)
            return ""
        names = [name for name in names if not name.startswith("!")]
        inside = [name for name in names[:MAX_REPOSITORY_GLOBS] if _is_in_repository(name, repository)]
        # A relative name would also be looked for in the other project.
        anchored = [os.path.join(repository.root, os.path.expanduser(name)) for name in inside]
        self._set("retrieval.stores", self["retrieval.stores"] + (anchored if self._has_two_projects else inside), path)
        refusal = f"may only list up to {MAX_REPOSITORY_GLOBS} places inside itself (those are read)"
        return "" if inside == names else refusal

    def _fail_safe(self, key: str, value: Any, path: str, repository: Project | None) -> str:
        """Take the safest reading of a bad value or an unknown key, and describe its effect."""
        meant = intended_key(key)
        if not meant or (value in (None, []) and meant in (*SECTIONS, "retrieval.exclude", "models")):
            return ""
        if meant in ("retrieval", "retrieval.exclude"):
            return self._withhold_notes(repository)
        if meant in _CALL_LIMITS and not repository:
            return self._stop_calls(path, repository)
        if meant in BOUNDS and (number := _number_in(value)) is not None:
            low, high = BOUNDS[meant]
            number = type(DEFAULTS[meant])(min(max(number, low), high))
            if (meant == key or self._is_stricter(meant, number)) and not self._apply(meant, number, path, repository):
                return f"it counts as {number}"
        # A key that only resembles a switch counts only if it says false.
        elif meant == key or value is False:
            switches = [name for name in _keys_under(meant, DEFAULTS) if isinstance(DEFAULTS[name], bool)]
            if [name for name in switches if not self._apply(name, False, path, repository)]:
                return "it counts as off"
        return ""

    def _is_stricter(self, key: str, value: float) -> bool:
        return bool(value > self[key] if key == "retrieval.min_confidence" else value < self[key])

    def _withhold_notes(self, repository: Project | None) -> str:
        self.exclusions.append((repository, None))
        return "this repository's notes are not used" if repository else "no notes are used"

    def _stop_calls(self, path: str, repository: Project | None) -> str:
        self.is_endpoint_in_doubt |= not repository
        for key in MODEL_SWITCHES:
            if self[key]:
                self._set(key, False, path)
        return "no model is called"


def load_config(project: Project) -> Config:
    return Config(config_files(project), _VARIABLES)


def repository_config(project: Project) -> Config:
    """Without the user's file or environment."""
    return Config(config_files(project)[1:])


def user_config_path() -> str:
    return state_path("config.json")


def user_config_changed_at() -> float:
    """What failed before this time may have been fixed since."""
    return os.path.getmtime(user_config_path()) if os.path.exists(user_config_path()) else 0.0


def config_files(project: Project) -> list[tuple[str, str, Project]]:
    """Each path, whether or not it exists, with its author and its project. The one that wins is last.

    The author is "user", "repository", or "claude-memory" for that plugin's file in a repository.
    """
    files = [(user_config_path(), "user", project)]
    for owner in reversed(project.with_launch):
        for author, *parts in (
            ("claude-memory", ".claude", "memory", "memory-config.json"),
            ("repository", PROJECT_STORE, "config.json"),
        ):
            own, main = os.path.join(owner.root, *parts), os.path.join(owner.main_root, *parts)
            # A worktree with no file of its own follows the main checkout's.
            files.append((main if own != main and is_absent(own) else own, author, owner))
    return files


def _read_settings(path: str) -> dict[str, Any]:
    return unique_dict(_flatten(read_json_object(path, unique_keys=True)))


def _read_repository_file(path: str, author: str, project: Project) -> dict[str, Any]:
    if not project.may_name(path):
        raise UserError("it links out of the repository")
    settings = unique_dict(_flatten(read_json_object(path, MAX_REPOSITORY_BYTES, unique_keys=True)))
    if author == "claude-memory":
        settings = {key: value for key, value in settings.items() if key in DEFAULTS and key.startswith("retrieval.")}
    if len(settings) > MAX_REPOSITORY_KEYS:
        raise UserError(f"it has more than {MAX_REPOSITORY_KEYS} keys")
    excluded, stores = (settings.get(key) for key in ("retrieval.exclude", "retrieval.stores"))
    count = len(excluded) if isinstance(excluded, list) else 0
    count += sum(str(name).startswith("!") for name in stores) if isinstance(stores, list) else 0
    if count > MAX_REPOSITORY_GLOBS:
        raise UserError(f"it excludes more than {MAX_REPOSITORY_GLOBS} globs")
    return settings


def _flatten(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys in lower case, with their values. A misspelt section is opened too, to see what it restricts."""
    for name, value in document.items():
        key = prefix + name.strip().lower()
        if isinstance(value, dict) and (key in SECTIONS or (value and key not in DEFAULTS and key.count(".") < 3)):
            yield from _flatten(value, key + ".")
        elif key == "models" and isinstance(value, dict):
            yield key, {alias: _with_lower_keys(model) for alias, model in value.items()}
        else:
            yield key, value


def _with_lower_keys(model: object) -> object:
    return unique_dict((field.lower(), value) for field, value in model.items()) if isinstance(model, dict) else model


def _is_in_repository(store: str, project: Project) -> bool:
    # Where ".." leads after a wildcard cannot be told from the text.
    if ".." in store and any(mark in store for mark in "*?[{"):
        return False
    return project.may_name(os.path.join(project.root, os.path.expanduser(store)))


def _keys_under(key: str, settings: dict[str, Any]) -> list[str]:
    return [name for name in settings if f"{name}.".startswith(f"{key}.")]


def _number_in(value: object) -> float | None:
    """Also for a number in quotes."""
    try:
        number: Any = parse_json(value) if isinstance(value, str) else value
    except UserError:
        return None
    return number if is_number(number) else None


def save_setting(key: str, text: str) -> str:
    """Set `key` in the user's file to the value typed as `text`, and return the file's path."""
    key = key.lower()
    value = _typed_value(key, text)
    if problem := setting_problem(key, value):
        raise UserError(problem)
    return change_settings({key: value})


def unset_setting(key: str) -> str:
    """Also takes a misspelt key or section out of the file. Returns the file's path."""
    key, own = key.lower(), own_settings()
    if key in SECTIONS and key not in own:
        raise UserError(f"{key} is a section; name one of its settings")
    keys = [key] if key in (*DEFAULTS, *SECTIONS) else _keys_under(key, own)
    if not keys:
        raise UserError(setting_problem(key, None))
    return change_settings(dict.fromkeys(keys))


def change_settings(changes: dict[str, object]) -> str:
    """Change the user's file in one write, where None removes a key. Returns the file's path."""
    path = user_config_path()
    with exclusively("config"):
        before = own_settings()
        after = {key: value for key, value in (before | changes).items() if value is not None or key not in changes}
        # As text, since 1 == True.
        if json.dumps(after) != json.dumps(before):
            write_atomically(path, json.dumps(nest(after), indent=2) + "\n")
    return path


def own_settings() -> dict[str, Any]:
    """What the user's file says, by dotted key."""
    try:
        return _read_settings(user_config_path())
    except UserError as error:
        raise UserError(f"{user_config_path()} was left alone: {error}. Correct or delete that file first") from None


def nest(settings: dict[str, Any]) -> dict[str, Any]:
    """Dotted keys as the objects within objects that a config file contains."""
    document: dict[str, Any] = {}
    for key, value in settings.items():
        *sections, name = key.split(".")
        parent = document
        for section in sections:
            if not isinstance(parent.get(section), dict):
                parent[section] = {}
            parent = parent[section]
        parent[name] = value
    return document


def _typed_value(key: str, text: str) -> object:
    default = DEFAULTS.get(key, "")
    if isinstance(default, str):
        return text.strip().strip('"')
    if isinstance(default, bool):
        return {"true": True, "on": True, "false": False, "off": False}.get(text.lower(), text)
    if isinstance(default, list) and not text.replace(" ", "").startswith(('["', "['", "[]")):
        return split_patterns(text)
    try:
        return parse_json(text, unique_keys=True)
    except UserError:
        return text
