"""Text beyond English: accents, other scripts, and the grammar of German, Spanish, French, Portuguese and Russian.

A language's data file, read only for text that does not look English, is words under headings. `a{b,c}` stands for
`ab ac`, and `a>b` says that `a` becomes `b`. Accents do not count.

    [filler]                        words that give no term
    [filler that is also English]   the same, but a prompt that may be English keeps them
    [elided], [attached]            words joined to the next by an apostrophe, and to the last by a hyphen
    [spelling]                      other ways to type a letter
    [words]                         forms that the rules cannot reach, each with its stem
    [prefixes N], [final N]         cut once from the start or the end, if N letters remain
    [suffixes N]                    cut again and again, longest first, while N letters remain
    [roots]                         stems that only seem to have a suffix or a prefix

Cutting until nothing fits may cut into the root, but does so in every form alike, so the forms still meet.
"""

from __future__ import annotations

import os
import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby

from memory.text.words import FOREIGN_WORDS, STOP_WORDS
from memory.text.words import stem as english_stem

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

# An affix, with its replacement and the fewest letters that must remain.
Rules = dict[str, tuple[str, int]]
_LONGEST_AFFIX = 12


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


def language_of(text: str) -> str:
    """One of de, es, fr, pt and ru, or "" for English and for text that gives too little to go by."""
    sample = text[:_SAMPLE_LENGTH].lower()
    chunks = set(sample.split())
    english = len(chunks & _ENGLISH)
    has_foreign_letter = not sample.isascii() and re.search(_FOREIGN_LETTER, sample)
    if english > 2 and english >= len(chunks & FOREIGN_WORDS) and not has_foreign_letter:
        return ""
    words = {chunk.strip(_PUNCTUATION) for chunk in chunks}
    if sum(map(_looks_foreign, words)) <= english:
        return ""
    evidence: dict[str, float] = dict(zip(_SIGNS, map(sum, zip(*map(_evidence_by_language, words)))))
    evidence["ru"] = _LEAST_EVIDENCE * sum(map(_is_cyrillic, words)) if has_foreign_letter else 0
    least = _LEAST_EVIDENCE if english or len(words) < _WORDS_IN_A_SENTENCE else 1
    needed = max(least, english + _WEAK_EVIDENCE, _LEAST_EVIDENCE_PER_WORD * len(words))
    likely = [language for language in evidence if evidence[language] >= needed]
    return max(likely, key=lambda language: evidence[language] + _spelling_evidence(words, language), default="")


def _is_cyrillic(word: str) -> bool:
    return "\u0400" <= word[:1] <= "\u04ff"


@lru_cache(_WORDS_REMEMBERED)
def _looks_foreign(word: str) -> bool:
    if word.isascii():
        return word in FOREIGN_WORDS or (word.isalpha() and word.endswith(_ENDINGS))
    return bool(re.search(_FOREIGN_LETTER, word))


def _spelling_evidence(words: set[str], language: str) -> float:
    if language not in _SPELLINGS:
        return 0
    return _SPELLING_EVIDENCE * sum(len(re.findall(_SPELLINGS[language], word)) for word in words - FOREIGN_WORDS)


@lru_cache(_WORDS_REMEMBERED)
def _evidence_by_language(word: str) -> list[float]:
    return [_evidence(word, language) for language in _SIGNS]


def _evidence(typed: str, language: str) -> float:
    grammar = grammar_of(language)
    letters, endings = _SIGNS[language]
    word = grammar.detached(unicodedata.normalize("NFC", typed))
    of_letters = _WEAK_EVIDENCE if any(letter in word for letter in letters) else 0
    if grammar.is_filler(without_accents(word)):
        is_weak = word in grammar.also_english or len(word) == 1
        return of_letters + (_WEAK_EVIDENCE if is_weak and word not in FOREIGN_WORDS else 1)
    is_elided = "'" in typed.replace("\u2019", "'") and len(word) < len(typed)
    return of_letters + (1 if word.endswith(endings) or is_elided else 0)


def filler_among(words: dict[str, str], languages: set[str]) -> set[str]:
    """The terms whose words are filler in one of these languages, and cannot be English."""
    return {
        term
        for grammar in map(grammar_of, languages)
        for term, word in words.items()
        if grammar.is_filler(word) and word not in grammar.also_english
    }


@cache
def grammar_of(language: str) -> Grammar:
    with open(os.path.join(os.path.dirname(__file__), language + ".txt"), encoding="utf-8") as file:
        return Grammar(file.read())


class Grammar:
    def __init__(self, data: str) -> None:
        self._sections = _sections(without_accents(data))
        self.also_english = self._words("filler that is also English")
        self.filler = self._words("filler") | self.also_english
        self._elided, self._attached = self._words("elided"), self._words("attached")
        self._roots = self._words("roots")
        self._spelling, self._whole_words = self._rules("spelling"), self._rules("words")
        self._prefixes, self._final, self._suffixes = map(self._rules, ("prefixes", "final", "suffixes"))

    def is_filler(self, word: str) -> bool:
        """`word` is in lower case and has no accents, here and in `stem`."""
        # Respelling would make filler of short English words, such as due.
        return word in self.filler or (len(word) > 3 and self._respelt(word) in self.filler)

    def stem(self, word: str) -> str:
        stem = self._own_stem(self._respelt(word))
        # The English stemmer comes last, for the English terms that developers' notes are full of.
        return stem if stem in self._roots else english_stem(stem)

    def _own_stem(self, word: str) -> str:
        if word in self._whole_words:
            word = self._whole_words[word][0]
        stem = self._without_suffixes(word)
        if self._prefixes and stem not in self._roots:
            for length in range(_LONGEST_AFFIX, 0, -1):
                rule = self._prefixes.get(word[:length])
                if rule and len(word) - length >= rule[1]:
                    return self._without_suffixes(rule[0] + word[length:])
        return stem

    def detached(self, chunk: str) -> str:
        """The word without the small ones that are joined to it: `qu'ajoute-t-il` gives `ajoute`."""
        head, apostrophe, rest = chunk.replace("\u2019", "'").partition("'")
        if apostrophe and head.lower() in self._elided:
            chunk = rest
        parts = chunk.split("-")
        while len(parts) > 1 and without_accents(parts[-1]).lower() in self._attached:
            parts.pop()
        return "-".join(parts)

    def _without_suffixes(self, word: str) -> str:
        if word not in self._roots:
            word = self._cut(word, self._final)
        while word not in self._roots:
            shorter = self._cut(word, self._suffixes)
            if shorter == word:
                break
            word = shorter
        return word

    def _cut(self, word: str, rules: Rules) -> str:
        """The word without the suffix that leaves a root, or else without its longest."""
        cuts = []
        for start in range(max(0, len(word) - _LONGEST_AFFIX), len(word)):
            rule = rules.get(word[start:])
            if rule and start >= rule[1]:
                cuts.append(word[:start] + rule[0])
        return next(filter(self._roots.__contains__, cuts), cuts[0]) if cuts else word

    def _respelt(self, word: str) -> str:
        if not any(map(word.__contains__, self._spelling)):
            return word
        return re.sub("|".join(self._spelling), lambda found: self._spelling[found[0]][0], word)

    def _words(self, heading: str) -> frozenset[str]:
        return frozenset(self._sections.get(heading, ()))

    def _rules(self, kind: str) -> Rules:
        rules = {}
        for heading, entries in self._sections.items():
            name, _, fewest = heading.partition(" ")
            if name == kind:
                for entry in entries:
                    affix, _, replacement = entry.partition(">")
                    rules[affix] = replacement, int(fewest or 0)
        return rules


def _sections(data: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    entries: list[str] = []
    for line in data.splitlines():
        if line.startswith("["):
            entries = sections.setdefault(line.strip("[]"), [])
        elif not line.startswith("#"):
            for entry in line.split():
                start, _, rest = entry.partition("{")
                choices, _, end = rest.partition("}")
                entries += [start + choice + end for choice in choices.split(",")]
    return sections
