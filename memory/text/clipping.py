"""Making text fit."""

from __future__ import annotations


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: max(0, limit - 1)].rstrip() + "…"


def head_and_tail(text: str, limit: int) -> str:
    """People put what they want before or after what they paste, so the middle goes."""
    if len(text) <= limit:
        return text
    half = (limit - 3) // 2
    return text[:half] + "\n…\n" + text[len(text) - half :]


def well_formed(text: str) -> str:
    """Without lone surrogates, which JSON can carry but SQLite, terminals and the API refuse."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")


def utf16_length(text: str) -> int:
    """The length that Claude Code sees."""
    return len(text) if text.isascii() else len(text.encode("utf-16", "replace")) // 2 - 1
