"""Laying one config file over the settings so far. A mistake never turns anything on."""

from __future__ import annotations

import os

from memory.config.checking import fault_in, flatten, intended_key
from memory.config.keys import BOUNDS, DEFAULTS, MODEL_SWITCHES, USER_ONLY
from memory.errors import UserError
from memory.system.reading import is_number, read_json_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from memory.config.keys import Config
    from memory.project import Project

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
        fault = fault_in(key, value)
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
