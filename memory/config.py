"""Settings: the defaults, then the user's file, then the repository's. A mistake never lifts a restriction."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.files import MAX_FILE_BYTES, is_absent, is_number, parse_json, read_json_object, unique_dict
from memory.project import PROJECT_STORE, Project
from memory.state import state_path
from memory.text.strings import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

DEFAULTS: dict[str, Any] = {
    "debug": False,
    "retrieval.enabled": True,
    "retrieval.announce": True,
    "retrieval.max_inject": 3,
    "retrieval.max_hints": 2,
    "retrieval.max_chars": 6000,
    "retrieval.min_confidence": 0.5,
    "retrieval.stores": [],
    "retrieval.exclude": [],
    "retrieval.moments.failure": True,
    "retrieval.moments.file": True,
    "retrieval.moments.command": True,
    "retrieval.moments.pinned": True,
    "retrieval.moments.subagent": True,
    "retrieval.judge.enabled": False,
    "retrieval.judge.transport": "auto",
    "retrieval.judge.model": "claude-haiku-5-5",
    "retrieval.judge.base_url": "https://api.anthropic.com",
    "retrieval.judge.timeout_per_call": 3.0,
    "retrieval.judge.candidate_pool_size": 15,
    "retrieval.judge.fallback_top_k": 2,
    "retrieval.judge.include_conversation_context": True,
    "retrieval.judge.context_turns": 5,
    "retrieval.judge.daily_call_limit": 1000,
    "curation.auto_capture": False,
    "curation.auto_enrich": False,
    "curation.ask_for_cues": True,
    "curation.transport": "auto",
    "curation.daily_client_calls": 100,
    "curation.panel": [],
    "models": {},
}

BOUNDS = {
    "retrieval.max_inject": (0, 20),
    "retrieval.max_hints": (0, 10),
    # Claude Code replaces anything longer with a preview.
    "retrieval.max_chars": (0, 10_000),
    "retrieval.min_confidence": (0, 10),
    # The hook as a whole has 15 seconds.
    "retrieval.judge.timeout_per_call": (0.05, 12),
    "retrieval.judge.candidate_pool_size": (1, 40),
    "retrieval.judge.fallback_top_k": (0, 20),
    "retrieval.judge.context_turns": (0, 20),
    "retrieval.judge.daily_call_limit": (0, 1_000_000),
    "curation.daily_client_calls": (0, 1_000_000),
}

TRANSPORTS = ("auto", "api", "client")
MODEL_APIS = ("messages", "openai")
SECTIONS = ("retrieval", "retrieval.moments", "retrieval.judge", "curation")
_MODEL_FIELDS = ("model", "base_url", "api", "api_key_env", "temperature", "max_tokens_field")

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

    def _set(self, key: str, value: object, source: str) -> None:
        self.values[key], self.sources[key] = value, source

    def _merge(self, path: str, author: str, repository: Project | None) -> None:
        try:
            settings = _read_repository_file(path, author, repository) if repository else read_config(path)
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
                part = "part of " if key in ("retrieval.stores", "retrieval.exclude") else ""
                cause = f"{path}: {part}{key} is ignored, since a repository {refusal}"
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
            self.exclusions.append((repository, _globs_in(patterns)))
        if patterns or not repository:
            self._set("retrieval.exclude", self["retrieval.exclude"] + patterns, path)
        leads_out = any(pattern.lstrip("!").startswith(("~", "../")) for pattern in patterns)
        return "may only exclude its own files" if repository and leads_out else ""

    def _add_stores(self, names: list[str], path: str, repository: Project | None) -> str:
        names = [name.strip() for name in names]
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
        return "" if inside == names else f"may only list up to {MAX_REPOSITORY_GLOBS} places, all inside itself"

    def _fail_safe(self, key: str, value: Any, path: str, repository: Project | None) -> str:
        """Take the safest reading of a bad value or an unknown key, and describe its effect."""
        meant = _intended_key(key)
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
            switches = [name for name in keys_under(meant, DEFAULTS) if isinstance(DEFAULTS[name], bool)]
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


def read_config(path: str, limit: int = MAX_FILE_BYTES) -> dict[str, Any]:
    return unique_dict(_flatten(read_json_object(path, limit, unique_keys=True)))


def _read_repository_file(path: str, author: str, project: Project) -> dict[str, Any]:
    if not project.may_name(path):
        raise UserError("it links out of the repository")
    settings = read_config(path, MAX_REPOSITORY_BYTES)
    if author == "claude-memory":
        settings = {key: value for key, value in settings.items() if key in DEFAULTS and key.startswith("retrieval.")}
    if len(settings) > MAX_REPOSITORY_KEYS:
        raise UserError(f"it has more than {MAX_REPOSITORY_KEYS} keys")
    excluded, stores = (settings.get(key) for key in ("retrieval.exclude", "retrieval.stores"))
    count = len(_globs_in(list(map(str, excluded)))) if isinstance(excluded, list) else 0
    count += sum(str(name).strip().startswith("!") for name in stores) if isinstance(stores, list) else 0
    if count > MAX_REPOSITORY_GLOBS:
        raise UserError(f"it excludes more than {MAX_REPOSITORY_GLOBS} globs")
    return settings


def _globs_in(patterns: list[str]) -> list[str]:
    """A comma may separate two globs, or be part of a name. Both readings are excluded."""
    from memory.text.globs import split_patterns  # Few configs have a glob.

    return [glob for text in patterns for glob in dict.fromkeys([text.strip(), *split_patterns(text)])]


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


def keys_under(key: str, settings: dict[str, Any]) -> list[str]:
    return [name for name in settings if f"{name}.".startswith(f"{key}.")]


def _number_in(value: object) -> float | None:
    """Also for a number in quotes."""
    try:
        number: Any = parse_json(value) if isinstance(value, str) else value
    except UserError:
        return None
    return number if is_number(number) else None


def setting_problem(key: str, value: object) -> str:
    """What is wrong with this setting, or "". It never quotes the value, which could be a misplaced secret."""
    if key in SECTIONS:
        return f"{key} must be an object"
    if key not in DEFAULTS:
        guess = _intended_key(key)
        return f"{visible(key[:80])} is not a setting" + (guess and f" (did you mean {guess}?)")
    expected = _unmet_expectation(key, value)
    return expected and f"{key} must be {expected}"


def _intended_key(key: str) -> str:
    """The setting or section that was most likely meant, or ""."""
    known = [*DEFAULTS, *SECTIONS]
    misplaced = [name for name in known if f".{name}".endswith(f".{key}")]
    if misplaced:
        return misplaced[0]
    from difflib import get_close_matches  # Slow to import, and only needed after a mistake.

    # The last part decides first, or any key in a section would resemble all the others there.
    last = key.rpartition(".")[2][:80]
    closest = get_close_matches(last, {name.rpartition(".")[2] for name in known}, 1, 0.66)
    candidates = [name for name in known if name.rpartition(".")[2] in closest]
    return "".join(get_close_matches(key[:80], candidates, 1, 0))


def _unmet_expectation(key: str, value: Any) -> str:
    default = DEFAULTS[key]
    if isinstance(default, bool):
        return "" if isinstance(value, bool) else "true or false, without quotes"
    if key in BOUNDS:
        low, high = BOUNDS[key]
        is_whole = isinstance(default, int)
        fits = is_number(value) and low <= value <= high and not (is_whole and value % 1)
        return "" if fits else f"a {'whole ' * is_whole}number from {low} to {high}"
    if isinstance(default, list):
        if not (isinstance(value, list) and all(map(_is_text, value))):
            return 'a list of strings, such as ["a", "b"]'
        if key == "curation.panel" or not value:
            return ""
        if any(text.count("{") > text.count("}") + text.count("\\{") for text in value):
            return "a list of globs, but one has a brace that is not closed"
        from memory.text.globs import pattern_problem  # Few configs have a glob.

        return next((f"a list of globs, but one {problem}" for problem in map(pattern_problem, value) if problem), "")
    if key == "models":
        return _unmet_by_models(value)
    if key.endswith("transport"):
        return "" if value in TRANSPORTS else " or ".join(f'"{name}"' for name in TRANSPORTS)
    if key.endswith("base_url"):
        return "" if _is_url(value) else "an http:// or https:// address"
    return "" if _is_text(value) else "a string"


def _unmet_by_models(models: object) -> str:
    if not isinstance(models, dict):
        return "an object that maps names to models"
    for name, model in models.items():
        if not isinstance(model, dict) or not set(model) <= set(_MODEL_FIELDS):
            return f"objects with only {', '.join(_MODEL_FIELDS)}, which {name!r} is not"
        checks = {
            "model": _is_text(model.get("model", name)),
            "api": model.get("api", "messages") in MODEL_APIS,
            "base_url": _is_url(model["base_url"]) if "base_url" in model else model.get("api") != "openai",
            "api_key_env": _is_text(variable := model.get("api_key_env", "_")) and variable.isidentifier(),
            "temperature": is_number(temperature := model.get("temperature", 0)) and 0 <= temperature <= 2,
            "max_tokens_field": model.get("max_tokens_field", "max_tokens") in ("max_tokens", "max_completion_tokens"),
        }
        for field, is_valid in checks.items():
            if not is_valid:
                return f"valid, but {name!r} has a bad or missing {field}"
    return ""


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.isprintable()


def _is_url(value: Any) -> bool:
    return _is_text(value) and value.lower().startswith(("http://", "https://")) and " " not in value
