"""A language's data file, and the code that applies it.

A file is words under headings. `a{b,c}` stands for `ab ac`, and `a>b` says that `a` becomes `b`. Accents do not count.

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
from functools import cache

from memory.text.scripts import without_accents
from memory.text.stem import stem as english_stem

# An affix, with its replacement and the fewest letters that must remain.
Rules = dict[str, tuple[str, int]]
_LONGEST_AFFIX = 12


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
