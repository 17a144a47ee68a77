"""The one tokeniser, for notes and prompts alike. No term can be FTS5 syntax."""

from __future__ import annotations

import re

from memory.text.stem import stem
from memory.text.words import STOP_WORDS

MAX_TERM_LENGTH = 48
_MOST_CACHED = 80_000
_PUNCTUATION = '"`*()[]{}<>.,:;!?'
_NOT_IN_IDENTIFIERS = "".join(char if char.isalnum() or char in "_.-" else " " for char in map(chr, range(128)))
_JOINERS = str.maketrans("_.-", "   ")
# Compiled on first use, since most prompts need neither.
_LANGUAGE = r"(?<![A-Za-z0-9])[A-Za-z](?:\+\+|#)(?![A-Za-z_])"
_PART = r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z0-9]+"


def tokenize(text: str) -> list[str]:
    """Stems in order. An identifier gives its parts, then itself with the separators left out."""
    return token_line(text).split()


def token_line(text: str) -> str:
    """The terms of `text`, each after a space."""
    return "".join(map(_TERMS.__getitem__, text.split()))


class _TermCache(dict[str, str]):
    """The terms of each run of text between spaces. Indexing would spend most of its time here without it."""

    def __missing__(self, chunk: str) -> str:
        if len(self) >= _MOST_CACHED:
            self.clear()
        terms = self[chunk] = _chunk_terms(chunk)
        return terms


_TERMS = _TermCache()


def _chunk_terms(chunk: str) -> str:
    if chunk.isascii() and chunk.isalnum() and (chunk.islower() or chunk.isdigit()):
        return " " + stem(chunk) if 1 < len(chunk) <= MAX_TERM_LENGTH and chunk not in STOP_WORDS else ""
    bare = chunk.replace("'", "").replace("\u2019", "").strip(_PUNCTUATION)
    if bare != chunk and len(bare) < 200:
        return _TERMS[bare]
    if bare.isascii() and bare.isalpha() and bare.istitle():
        return _TERMS[bare.lower()]
    foreign: list[str] = []
    if not bare.isascii():
        from memory.text.scripts import split_scripts

        bare, foreign = split_scripts(bare)
    spaced = bare.translate(_NOT_IN_IDENTIFIERS)
    terms = [" " + name.lower() for name in re.findall(_LANGUAGE, bare)] if "++" in bare or "#" in bare else []
    terms += map(_identifier_terms, spaced.split())
    return "".join(terms + [" " + term for term in foreign if len(term) <= MAX_TERM_LENGTH])


def _identifier_terms(identifier: str) -> str:
    words: list[str] = []
    for piece in identifier.translate(_JOINERS).split():
        has_one_case = piece.lower() == piece or (piece.isalpha() and (piece.isupper() or piece.istitle()))
        words += [piece] if has_one_case else re.findall(_PART, piece)
    if len(words) > 1:
        words.append("".join(words))
    return "".join(_TERMS[word.lower()] for word in words)
