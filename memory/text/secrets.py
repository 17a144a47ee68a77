"""Removing tokens and passwords from text.

This runs on every prompt, so it holds only cheap signs of a secret. Rules are imported when their sign shows.
"""

from __future__ import annotations

import os

REDACTED = "[redacted]"
KEY_VARIABLES = ("MEMORY_RECALL_API_KEY", "CLAUDE_PLUGIN_OPTION_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

_NAME_SIGNS = "pass pw psk secret token key auth cred _pat -pat salt sess jwt hmac bearer".split()
_PROTOCOL_SIGNS = ("://", "@", "authorization", "bearer ", "cookie", "sig=", "signature", "hook", "auth=(", "auth(")
_COMMAND_SIGNS = ("identified ", "requirepass", "masterauth", "chpasswd", "_password ", "auth ", "vault ", "rabbitmq")
_LINKING_WORDS = ("is", "is:", "was", "to", "for")
_LONG_WORD = 16
# Removing one secret can bring the words around it close enough to show another.
_MOST_PASSES = 4


def redact(text: str) -> str:
    for variable in KEY_VARIABLES:
        key = os.environ.get(variable, "").strip()
        if len(key) >= 8:
            text = text.replace(key, REDACTED)
    for _ in range(_MOST_PASSES):
        spans = _secret_spans(text)
        if not spans:
            break
        text = _without(text, spans)
    return text


def _secret_spans(text: str) -> list[tuple[int, int]]:
    lowered = text.lower()
    spans: list[tuple[int, int]] = []
    if "PRIVATE KEY" in text or "Private-Lines" in text or any(map(_may_be_token, text.split())):
        from memory.text.secret_shapes import shaped_secrets

        spans += shaped_secrets(text)
    if any(sign in lowered for sign in _PROTOCOL_SIGNS):
        from memory.text.secret_protocols import protocol_secrets

        spans += protocol_secrets(text)
    if _may_hold_command(lowered):
        from memory.text.secret_commands import command_secrets

        spans += command_secrets(text)
    if _may_hold_field(lowered):
        from memory.text.secret_fields import field_secrets

        spans += field_secrets(text)
    return spans


def _may_be_token(word: str) -> bool:
    return len(word) >= _LONG_WORD and (not word.islower() or any(map(str.isdigit, word)))


def _may_hold_command(lowered: str) -> bool:
    has_option = any(word.startswith("-") and word.strip("->") for word in lowered.split())
    has_login = "password" in lowered and ("login " in lowered or "machine " in lowered)
    return has_option or has_login or any(sign in lowered for sign in _COMMAND_SIGNS)


def _may_hold_field(lowered: str) -> bool:
    """Whether a word that may name a secret is, or is followed by, something other than a plain word."""
    signs = [sign for sign in _NAME_SIGNS if sign in lowered]
    words = lowered.split()
    for place in (place for sign in signs for place, word in enumerate(words) if sign in word):
        is_linked = any(word in _LINKING_WORDS for word in words[place + 1 : place + 2])
        if not all(map(_is_plain, words[place : place + (5 if is_linked else 2)])):
            return True
    return False


def _is_plain(word: str) -> bool:
    return len(word) < _LONG_WORD and word.strip(".,;?!()").isalpha()


def _without(text: str, spans: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    kept_from = 0
    for start, end in sorted(spans):
        if not pieces or start > kept_from:
            pieces += [text[kept_from:start], REDACTED]
        kept_from = max(kept_from, end)
    return "".join(pieces) + text[kept_from:]
