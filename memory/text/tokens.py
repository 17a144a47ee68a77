"""The one tokeniser, for notes and prompts alike. No term can be FTS5 syntax."""

from __future__ import annotations

import re
from functools import lru_cache

from memory.text.stem import stem
from memory.text.words import STOP_WORDS

MAX_TERM_LENGTH = 48

_IDENTIFIER = re.compile(r"[A-Za-z](?:\+\+|#)(?!\w)|[A-Za-z0-9]+(?:[_.-]+[A-Za-z0-9]+)*")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z0-9]+")


def tokenize(text: str) -> list[str]:
    """Stems in order. An identifier gives its parts, then itself with the separators left out."""
    return token_line(text).split()


def token_line(text: str) -> str:
    """The terms of `text`, each after a space."""
    return "".join(map(_chunk_terms, text.split()))


@lru_cache(maxsize=30_000)
def _chunk_terms(chunk: str) -> str:
    chunk = chunk.replace("'", "").replace("\u2019", "")
    foreign: list[str] = []
    if not chunk.isascii():
        from memory.text.scripts import split_scripts

        chunk, foreign = split_scripts(chunk)
    terms = [term for identifier in _IDENTIFIER.findall(chunk) for term in _identifier_terms(identifier)]
    return "".join(" " + term for term in terms + foreign if len(term) <= MAX_TERM_LENGTH)


def _identifier_terms(identifier: str) -> list[str]:
    if identifier[-1] in "+#":
        return [identifier.lower()]
    words = [part.lower() for part in _PART.findall(identifier)]
    if len(words) > 1:
        words.append("".join(words))
    return [stem(word) for word in words if len(word) > 1 and word not in STOP_WORDS]
