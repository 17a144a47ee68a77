"""Which language a text is in. The languages' data is read only for text that does not look English."""

from __future__ import annotations

import re
from functools import lru_cache

from memory.text.words import FOREIGN_WORDS, STOP_WORDS

# The start of a text tells its language as well as the whole does.
_SAMPLE_LENGTH = 800
_FOREIGN_LETTER = "[\u00df-\u04ff]"
_PUNCTUATION = "\"'*()[],.:;!?¿¡«»"
_ENGLISH = STOP_WORDS - frozenset("a all also am an as but do for has he her im in me no on or so was will".split())
# Letters and endings that English words seldom have.
_SIGNS = {
    "de": ("äöüß", tuple("ung ungen keit heit lich liche lichen ieren iert ierte ierten ische ischen".split())),
    "es": ("áéíóúñ", tuple("ción cion ciones dad dades ado ados ada adas ando iendo amos miento".split())),
    "fr": ("àâçéèêëîôùûœ", tuple("eur eurs eux aux ez aient ée ées és ique iques".split())),
    "pt": ("áàâãçéêíóôõú", tuple("ão ões cao coes dade dades ado ados ada adas ando amos agem agens".split())),
}
_ENDINGS = tuple(ending for _, endings in _SIGNS.values() for ending in endings)
# English has these spellings too, so they only choose between languages that share their filler (de, la, un, que).
_SPELLINGS = {
    "es": r"ue|ie|ll|ch[aeo]|[ao]s?$|[ae]n$|ar$|ión",
    "fr": r"ou|ai|eu|oi|au|([fmnpst])\1|tion|[^aeiou]es?$|[ert]s?$|é",
    "pt": r"[nl]h|ss|ei|ou|[ao]s?$|[ae]m$|ar$|vel$",
}
_SPELLING_EVIDENCE = 0.25
# Evidence is counted in filler words. One alone may be a name or a locale's code, unless a whole sentence has no other.
_WORDS_IN_A_SENTENCE = 5
_LEAST_EVIDENCE = 1.5
_LEAST_EVIDENCE_PER_WORD = 0.08
_WEAK_EVIDENCE = 0.5
# A store uses the same words again and again, and weighing each anew would be much of the time that indexing takes.
_WORDS_REMEMBERED = 30_000


def language_of(text: str) -> str:
    """One of de, es, fr, pt and ru, or "" for English and for text that gives too little to go by."""
    sample = text[:_SAMPLE_LENGTH].lower()
    chunks = set(sample.split())
    english = len(chunks & _ENGLISH)
    if english > 2 and english >= len(chunks & FOREIGN_WORDS) and not re.search(_FOREIGN_LETTER, sample):
        return ""
    words = {chunk.strip(_PUNCTUATION) for chunk in chunks}
    if sum(map(_looks_foreign, words)) <= english:
        return ""
    by_word = [_evidence_by_language(word) for word in words]
    evidence = {language: sum(each[language] for each in by_word) for language in _SIGNS}
    evidence["ru"] = _LEAST_EVIDENCE * sum(map(_is_cyrillic, words))
    least = _LEAST_EVIDENCE if english or len(words) < _WORDS_IN_A_SENTENCE else 1
    needed = max(least, english + _WEAK_EVIDENCE, _LEAST_EVIDENCE_PER_WORD * len(words))
    likely = [language for language in evidence if evidence[language] >= needed]
    return max(likely, key=lambda language: evidence[language] + _spelling_evidence(words, language), default="")


def _is_cyrillic(word: str) -> bool:
    return "\u0400" <= word[:1] <= "\u04ff"


def _looks_foreign(word: str) -> bool:
    if word.isascii():
        return word in FOREIGN_WORDS or (word.isalpha() and word.endswith(_ENDINGS))
    return bool(re.search(_FOREIGN_LETTER, word))


def _spelling_evidence(words: set[str], language: str) -> float:
    if language not in _SPELLINGS:
        return 0
    return _SPELLING_EVIDENCE * sum(len(re.findall(_SPELLINGS[language], word)) for word in words - FOREIGN_WORDS)


@lru_cache(_WORDS_REMEMBERED)
def _evidence_by_language(word: str) -> dict[str, float]:
    return {language: _evidence(word, language) for language in _SIGNS}


def _evidence(typed: str, language: str) -> float:
    import unicodedata

    from memory.text.languages.grammar import grammar_of
    from memory.text.scripts import without_accents

    grammar = grammar_of(language)
    letters, endings = _SIGNS[language]
    word = grammar.detached(unicodedata.normalize("NFC", typed))
    of_letters = _WEAK_EVIDENCE if any(letter in word for letter in letters) else 0
    if grammar.is_filler(without_accents(word)):
        is_weak = word in grammar.also_english or len(word) == 1
        return of_letters + (_WEAK_EVIDENCE if is_weak and word not in FOREIGN_WORDS else 1)
    is_elided = "'" in typed.replace("\u2019", "'") and len(word) < len(typed)
    return of_letters + (1 if word.endswith(endings) or is_elided else 0)
