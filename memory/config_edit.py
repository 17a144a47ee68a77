"""Changing the user's config file."""

from __future__ import annotations

import json

from memory.config import DEFAULTS, SECTIONS, keys_under, read_config, setting_problem, user_config_path
from memory.errors import UserError
from memory.files import exclusively, parse_json, write_atomically
from memory.text.globs import split_patterns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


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
    keys = [key] if key in (*DEFAULTS, *SECTIONS) else keys_under(key, own)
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
        return read_config(user_config_path())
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
