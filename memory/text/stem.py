"""A light English stemmer: inflections, then one derivational suffix."""

from __future__ import annotations

_VOWELS = frozenset("aeiouy")
# Longest first, as (suffix, replacement, fewest letters that must remain).
_DERIVATIONS = (
    ("ification", "ifi", 3),
    ("ization", "", 4),
    ("isation", "", 4),
    ("ability", "", 4),
    ("ation", "", 4),
    ("ator", "", 4),
    ("ment", "", 5),
    ("ness", "", 4),
    ("ency", "", 5),
    ("ence", "", 5),
    ("able", "", 4),
    ("tion", "t", 4),
    ("sion", "s", 4),
    ("ure", "", 4),
    ("ur", "", 4),
    ("ent", "", 5),
    ("ate", "", 4),
    ("ize", "", 4),
    ("ise", "", 4),
    ("at", "", 4),
    ("iz", "", 4),
    ("is", "", 4),
    ("ly", "", 4),
    ("er", "", 4),
    ("al", "", 5),
)
_SUFFIXES = tuple(suffix for suffix, _, _ in _DERIVATIONS)


def stem(word: str) -> str:
    """The form that a lower-case word shares with its relatives. It need not be a word."""
    if len(word) < 3 or not (word.isascii() and word.isalpha()):
        return word
    word = _underived(_uninflected(word))
    if len(word) > 3 and word[-1] == "e" and not _is_short_syllable(word[:-1]):
        word = word[:-1]
    if len(word) > 2 and word[-1] == "y" and word[-2] not in _VOWELS:
        return word[:-1] + "i"
    return word[:-1] if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "sf" else word


def _uninflected(word: str) -> str:
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word[-1] == "s" and word[-2] not in "su" and len(word) > 3:
        word = word[:-1]
    for suffix in ("ing", "ed"):
        base = word[: -len(suffix)]
        if word.endswith(suffix) and not word.endswith("eed") and not _VOWELS.isdisjoint(base) and len(base) > 1:
            return base + "e" if _is_short_syllable(base) else base
    return word


def _underived(word: str) -> str:
    if word.endswith(_SUFFIXES):
        for suffix, replacement, fewest in _DERIVATIONS:
            if word.endswith(suffix) and len(word) - len(suffix) >= fewest:
                base = word[: -len(suffix)] + replacement
                return base + "e" if _is_short_syllable(base) else base
    return word


def _is_short_syllable(word: str) -> bool:
    """One vowel, then one consonant: here a final e makes another word, as in plan and plane."""
    return len(word) > 1 and word[-2] in _VOWELS and word[-1] not in "aeiouwxy" and _VOWELS.isdisjoint(word[:-2])
