"""Whether a key and a value are ones that a config file may hold."""

from __future__ import annotations

from memory.config.keys import BOUNDS, DEFAULTS, MODEL_APIS, TRANSPORTS
from memory.system.reading import is_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

_SECTIONS = frozenset(key.rpartition(".")[0] for key in DEFAULTS) - {""}
_MODEL_FIELDS = ("model", "base_url", "api", "api_key_env", "temperature")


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


def fault_in(key: str, value: object) -> str:
    """What is wrong with this setting, or "". It never quotes the value, which could be a misplaced secret."""
    if key in _SECTIONS:
        return f"{key} must be an object"
    if key not in DEFAULTS:
        from memory.text.strings import visible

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
