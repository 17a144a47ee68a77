"""Text beyond ASCII: accents, other alphabets, and scripts written without spaces."""

from __future__ import annotations

import unicodedata
from itertools import groupby

# Letters that Unicode does not decompose, but that people type as ASCII.
_PLAIN_LETTERS = str.maketrans(dict(zip("đĐłŁøØı", "dDlLoOi"), ß="ss", æ="ae", Æ="Ae", œ="oe", Œ="Oe"))
# Only these marks are accents. The vowel signs of Indic scripts are part of the word.
_PLAIN_LETTERS.update(dict.fromkeys(range(0x300, 0x370), ""))
_UNSPACED_RANGES = (
    ("\u0e00", "\u0eff"),  # Thai, Lao
    ("\u3005", "\u30ff"),  # kana
    ("\u3400", "\u9fff"),  # Han
    ("\uac00", "\ud7af"),  # Hangul, whose particles are joined to the word
    ("\U00020000", "\U0003ffff"),  # rare Han
)


def split_scripts(chunk: str) -> tuple[str, list[str]]:
    """The chunk's Latin text without its accents, and the terms of everything else."""
    latin, terms = [], []
    for script, chars in groupby(without_accents(chunk), _script):
        run = "".join(chars)
        if script == "ascii":
            latin.append(run)
        elif script == "unspaced":
            terms += [run[start : start + 2] for start in range(max(1, len(run) - 1))]
        elif script == "spaced" and len(run) > 1:
            terms.append(run.casefold())
    return " ".join(latin), terms


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).translate(_PLAIN_LETTERS))


def is_unspaced(term: str) -> bool:
    return _script(term[0]) == "unspaced"


def _script(char: str) -> str:
    if char.isascii():
        return "ascii"
    if unicodedata.category(char)[0] not in "LMN" or "\ufe00" <= char <= "\ufe0f":
        return "symbol"
    return "unspaced" if any(first <= char <= last for first, last in _UNSPACED_RANGES) else "spaced"
