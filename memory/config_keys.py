"""Every setting, with its default and the values that it accepts."""

from __future__ import annotations

from memory.files import is_number
from memory.text.globs import pattern_problem
from memory.text.strings import visible

TYPE_CHECKING = False
if TYPE_CHECKING:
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


def setting_problem(key: str, value: object) -> str:
    """What is wrong with this setting, or "". It never quotes the value, which could be a misplaced secret."""
    if key in SECTIONS:
        return f"{key} must be an object"
    if key not in DEFAULTS:
        guess = intended_key(key)
        return f"{visible(key[:80])} is not a setting" + (guess and f" (did you mean {guess}?)")
    expected = _unmet_expectation(key, value)
    return expected and f"{key} must be {expected}"


def intended_key(key: str) -> str:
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
        return "" if key == "curation.panel" else _unmet_by_globs(value)
    if key == "models":
        return _unmet_by_models(value)
    if key.endswith("transport"):
        return "" if value in TRANSPORTS else " or ".join(f'"{name}"' for name in TRANSPORTS)
    if key.endswith("base_url"):
        return "" if _is_url(value) else "an http:// or https:// address"
    return "" if _is_text(value) else "a string"


def _unmet_by_globs(patterns: list[str]) -> str:
    return next((f"a list of globs, but one {problem}" for problem in map(pattern_problem, patterns) if problem), "")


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
