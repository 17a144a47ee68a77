"""Changing settings in the user's config file, and keeping all the others."""

from __future__ import annotations

import json
from typing import Any

from memory.config import user_config_path
from memory.config.checking import fault_in, flatten
from memory.config.keys import DEFAULTS
from memory.errors import UserError
from memory.system.atomic import exclusively, write_atomically
from memory.system.reading import parse_json, read_json_object


def save_setting(key: str, text: str) -> str:
    """Set `key` to the value typed as `text`, and return the file's path."""
    key = key.lower()
    value = _typed_value(key, text)
    fault = fault_in(key, value)
    if fault:
        raise UserError(fault)
    return change_settings({key: value})


def unset_setting(key: str) -> str:
    """Also takes a misspelt key out of the file. Returns the file's path."""
    key = key.lower()
    if key not in DEFAULTS and key not in own_settings():
        is_section = any(known.startswith(key + ".") for known in DEFAULTS)
        raise UserError(f"{key} is a section; name one of its settings" if is_section else fault_in(key, None))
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
