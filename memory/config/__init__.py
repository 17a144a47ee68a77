"""Settings: the defaults, then the user's file, then the repository's."""

from __future__ import annotations

import json
import os

from memory.errors import UserError
from memory.files import exclusively, is_number, parse_json, read_json_object, write_atomically
from memory.project import PROJECT_STORE, Project
from memory.state import state_path
from memory.text.strings import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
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
MODEL_SWITCHES = ("retrieval.judge.enabled", "curation.auto_capture", "curation.auto_enrich")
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
_SWITCHES = (("MEMORY_RECALL_DEBUG", "debug", True), ("MEMORY_RECALL_DISABLE", "retrieval.enabled", False))
_SECTIONS = frozenset(key.rpartition(".")[0] for key in DEFAULTS) - {""}
_MODEL_FIELDS = ("model", "base_url", "api", "api_key_env", "temperature", "max_tokens_field")
# With one of these in doubt, a call could go somewhere, or cost something, that the user did not mean.
_GUARDS_CALLS = (
    "retrieval.judge.base_url",
    "retrieval.judge.transport",
    "retrieval.judge.daily_call_limit",
    "curation.transport",
    "curation.daily_client_calls",
)
# So that a repository's file cannot stall a prompt.
MAX_REPOSITORY_BYTES = 64_000
MAX_REPOSITORY_KEYS = 100
MAX_REPOSITORY_STORES = 32
_LONGEST_PATH = 500


class Config:
    """Values by dotted key, where each came from, and what was wrong with the files."""

    def __init__(self) -> None:
        self.values = dict(DEFAULTS)
        self.sources = dict.fromkeys(DEFAULTS, "default")
        # The keys that the user has set, whether or not a repository has since tightened them.
        self.chosen: set[str] = set()
        self.problems: list[str] = []
        # The globs at the end of retrieval.exclude that a repository added, each list with that repository's roots.
        self.repository_exclusions: list[tuple[list[str], list[str]]] = []
        # The user's file may name an endpoint that could not be read; the default must not stand in for it.
        self.is_endpoint_in_doubt = False

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def set(self, key: str, value: object, source: str) -> None:
        self.values[key], self.sources[key] = value, source


def user_config_path() -> str:
    return state_path("config.json")


def user_config_changed_at() -> float:
    """What failed before this moment may have been mended since."""
    return os.path.getmtime(user_config_path()) if os.path.exists(user_config_path()) else 0.0


def config_files(project: Project) -> list[tuple[str, str, Project]]:
    """Each path, whether or not it exists, with its author and its project. The one that wins is last."""
    files = [(user_config_path(), "user", project)]
    for each in reversed(project.with_launch):
        files.append((os.path.join(each.root, ".claude", "memory", "memory-config.json"), "claude-memory", each))
        own, main = (os.path.join(root, PROJECT_STORE, "config.json") for root in (each.root, each.main_root))
        # A worktree with no file of its own follows the main checkout's.
        follows_main = own != main and not os.path.exists(own)
        files.append((main if follows_main else own, "repository", each))
    return files


def load_config(project: Project) -> Config:
    config = Config()
    for path, author, owner in config_files(project):
        if os.path.exists(path):
            merge_file(config, path, author, owner, project.with_launch)
    for variable, key, value in _SWITCHES:
        if os.environ.get(variable, "").lower() in ("1", "true", "yes", "on"):
            config.set(key, value, variable)
    return config


def merge_file(config: Config, path: str, author: str, project: Project, in_use: list[Project]) -> None:
    """`author` is "user", "repository", or "claude-memory" for that plugin's file in the repository `project`."""
    try:
        settings = list(flatten(read_json_object(path))) if author == "user" else _untrusted(path, author, project)
    except UserError as error:
        config.problems.append(f"{path} is ignored, and no model is called: {error}")
        _switch_models_off(config, path, author)
        return
    is_in_doubt = False
    for key, value in settings:
        fault = setting_problem(key, value)
        if fault:
            stops_calls = author == "user" and intended_key(key) in _GUARDS_CALLS
            config.problems.append(f"{path}: {fault}" + ", so no model is called" * stops_calls)
            is_in_doubt |= stops_calls
            value = _safe_stand_in(key, value)
        if key == "retrieval.stores" and value and author != "user" and len(in_use) > 1:
            # They are from this repository's root, and not from the other's.
            value = [os.path.join(project.root, os.path.expanduser(store)) for store in value]
        if value is not None:
            refusal = _apply(config, key, value, path, None if author == "user" else project)
            # That plugin's stock file raises limits and names a model; its users have done nothing wrong.
            if refusal and (
                author != "claude-memory" or key in (*MODEL_SWITCHES, "retrieval.stores", "retrieval.announce")
            ):
                config.problems.append(f"{path}: {key} is ignored, since a repository {refusal}")
    if is_in_doubt:
        _switch_models_off(config, path, author)


def _untrusted(path: str, author: str, project: Project) -> list[tuple[str, Any]]:
    if not project.may_name(path):
        raise UserError("it links out of the repository")
    settings = list(flatten(read_json_object(path, MAX_REPOSITORY_BYTES)))
    if author == "claude-memory":
        return [(key, value) for key, value in settings if key in DEFAULTS and key.startswith("retrieval.")]
    if len(settings) > MAX_REPOSITORY_KEYS:
        raise UserError(f"it has more than {MAX_REPOSITORY_KEYS} keys")
    return settings


def _safe_stand_in(key: str, value: Any) -> object:
    if isinstance(DEFAULTS.get(key), bool):
        return False
    return BOUNDS[key][1] if key in BOUNDS and is_number(value) and value > BOUNDS[key][1] else None


def _apply(config: Config, key: str, value: Any, path: str, repository: Project | None) -> str:
    """Set the value, or return what a repository may not do."""
    if key in BOUNDS:
        value = type(DEFAULTS[key])(value)
    if repository is None:
        config.set(key, value, path)
        config.chosen.add(key)
        return ""
    if key == "retrieval.stores":
        inside = [store for store in value[:MAX_REPOSITORY_STORES] if _is_in_repository(store, repository)]
        config.set(key, config[key] + inside, path)
        return (
            ""
            if inside == value
            else f"may only list up to {MAX_REPOSITORY_STORES} places inside itself (the others are left out)"
        )
    if key == "retrieval.exclude":
        return _add_exclusions(config, value, path, repository)
    if value == config[key]:
        return ""
    if key in USER_ONLY:
        return "may not set it"
    is_stricter = value > config[key] if key == "retrieval.min_confidence" else value < config[key]
    if not is_stricter:
        return "may only switch things off and tighten limits"
    config.set(key, value, path)
    return ""


def _add_exclusions(config: Config, patterns: list[str], path: str, repository: Project) -> str:
    inside = [
        pattern
        for pattern in patterns[:MAX_REPOSITORY_STORES]
        if len(pattern) <= _LONGEST_PATH and not pattern.startswith("~") and ".." not in pattern
    ]
    if inside:
        config.set("retrieval.exclude", config["retrieval.exclude"] + inside, path)
        config.repository_exclusions.append((sorted({repository.root, repository.main_root}), inside))
    return "" if inside == patterns else f"may only exclude up to {MAX_REPOSITORY_STORES} globs inside itself"


def _is_in_repository(store: str, project: Project) -> bool:
    # Where ".." leads after a wildcard cannot be told from the text.
    if ".." in store and any(mark in store for mark in "*?[{"):
        return False
    return len(store) <= _LONGEST_PATH and project.may_name(os.path.join(project.root, os.path.expanduser(store)))


def _switch_models_off(config: Config, source: str, author: str) -> None:
    config.is_endpoint_in_doubt |= author == "user"
    for key in MODEL_SWITCHES:
        if config[key]:
            config.set(key, False, source)


def flatten(document: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys in lower case, with their values."""
    for name, value in document.items():
        key = prefix + name.strip().lower()
        if key in _SECTIONS and isinstance(value, dict):
            yield from flatten(value, key + ".")
        elif key == "models" and isinstance(value, dict):
            yield key, {alias: _with_lower_keys(entry) for alias, entry in value.items()}
        else:
            yield key, value


def setting_problem(key: str, value: object) -> str:
    """What is wrong with this setting, or "". It never quotes the value, which could be a misplaced secret."""
    if key in _SECTIONS:
        return f"{key} must be an object"
    if key not in DEFAULTS:
        guess = intended_key(key)
        return f"{visible(key[:80])} is not a setting" + (guess and f" (did you mean {guess}?)")
    expected = _unmet_expectation(key, value)
    return expected and f"{key} must be {expected}"


def intended_key(key: str) -> str:
    """The setting that was most likely meant, or ""."""
    from difflib import get_close_matches

    misplaced = [known for known in DEFAULTS if f".{known}".endswith(f".{key}")]
    return "".join(misplaced[:1] or get_close_matches(key[:80], DEFAULTS, 1))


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
        return "" if isinstance(value, list) and all(map(_is_text, value)) else "a list of strings"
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
    for name, entry in models.items():
        if not isinstance(entry, dict) or not set(entry) <= set(_MODEL_FIELDS):
            return f"objects with only {', '.join(_MODEL_FIELDS)}, which {name!r} is not"
        checks = {
            "model": _is_text(entry.get("model", name)),
            "api": entry.get("api", "messages") in MODEL_APIS,
            "base_url": _is_url(entry["base_url"]) if "base_url" in entry else entry.get("api") != "openai",
            "api_key_env": _is_text(variable := entry.get("api_key_env", "_")) and variable.isidentifier(),
            "temperature": is_number(temperature := entry.get("temperature", 0)) and 0 <= temperature <= 2,
            "max_tokens_field": entry.get("max_tokens_field", "max_tokens") in ("max_tokens", "max_completion_tokens"),
        }
        for field, is_valid in checks.items():
            if not is_valid:
                return f"valid, but {name!r} has a bad or missing {field}"
    return ""


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.isprintable()


def _is_url(value: Any) -> bool:
    return _is_text(value) and value.lower().startswith(("http://", "https://")) and " " not in value


def _with_lower_keys(entry: object) -> object:
    return {field.lower(): value for field, value in entry.items()} if isinstance(entry, dict) else entry


def save_setting(key: str, text: str) -> str:
    """Set `key` to the value typed as `text`, and return the file's path."""
    key = key.lower()
    value = _typed_value(key, text)
    fault = setting_problem(key, value)
    if fault:
        raise UserError(fault)
    return change_settings({key: value})


def unset_setting(key: str) -> str:
    """Also takes a misspelt key out of the file. Returns the file's path."""
    key = key.lower()
    if key not in DEFAULTS and key not in own_settings():
        is_section = any(known.startswith(key + ".") for known in DEFAULTS)
        raise UserError(f"{key} is a section; name one of its settings" if is_section else setting_problem(key, None))
    return change_settings({key: None})


def change_settings(changes: dict[str, object]) -> str:
    """All in one write, where None removes a key. Returns the file's path."""
    path = user_config_path()
    with exclusively("config"):
        before = own_settings()
        merged = {**before, **changes}
        after = {key: value for key, value in merged.items() if value is not None or key not in changes}
        # As text, since 1 == True.
        if json.dumps(after) != json.dumps(before):
            write_atomically(path, json.dumps(nest(after), indent=2) + "\n")
    return path


def own_settings() -> dict[str, Any]:
    """What the user's file says, by dotted key."""
    try:
        return dict(flatten(read_json_object(user_config_path())))
    except UserError as error:
        raise UserError(f"{user_config_path()} was left alone: {error}") from None


def nest(settings: dict[str, Any]) -> dict[str, Any]:
    """Dotted keys as the objects within objects that a config file holds."""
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
    if isinstance(default, list) and not text.lstrip().startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        return parse_json(text)
    except UserError:
        return text
