"""Every setting, with its default and its bounds, and the values that a project ends up with."""

from __future__ import annotations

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
    "retrieval.judge.transport": "api",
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
    "curation.transport": "api",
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

TRANSPORTS = ("api", "client")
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
