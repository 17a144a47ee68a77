"""What is searched for."""

from __future__ import annotations

from memory.text.tokens import typed_words, word_term
from memory.text.words import may_be_foreign

# Each term considered costs a look-up in the index.
MAX_TERMS_CONSIDERED = 400
_WRAPPING = "\"'`*()[]{}<>.,:;!?#@"
_DOMAINS = (".com", ".org", ".net", ".io", ".dev", ".app", ".ai")
_FOLDERS = ("app", "apps", "cmd", "docs", "internal", "lib", "node_modules", "packages", "pkg", "src", "test", "tests")
_IN_A_TIME = "0123456789-/:.,+_TZ"


class Query:
    """Terms and pairs of adjacent terms, each with a weight from 0 to 1."""

    def __init__(self, text: str = "", *weighted_texts: tuple[str, float], uses_turns: bool = False) -> None:
        """The most important text comes first, since terms past the limit are dropped."""
        self.weights: dict[str, float] = {}
        self.pairs: dict[tuple[str, str], float] = {}
        # The word that each term is the stem of, and the one that it was typed in: `detectChunks` has `chunks`.
        self.words: dict[str, str] = {}
        self.typed: dict[str, str] = {}
        # That of the first text which shows one. "" is English, or too little to go by.
        self.language = ""
        self.uses_turns = uses_turns
        for part, weight in ((text, 1.0), *weighted_texts):
            self._add(part, weight)

    def _add(self, text: str, weight: float) -> None:
        language = ""
        if may_be_foreign(text):
            from memory.text.languages import language_of

            language = language_of(text)
            self.language = self.language or language
        chunks = text.split()
        terms_of = {chunk: self._add_chunk(chunk, weight, language) for chunk in dict.fromkeys(chunks)}
        terms = [term for chunk in chunks for term in terms_of[chunk]]
        for pair in zip(terms, terms[1:]):
            if pair[0] != pair[1] and pair[0] in self.weights and pair[1] in self.weights:
                self.pairs[pair] = max(weight, self.pairs.get(pair, 0))

    def _add_chunk(self, chunk: str, weight: float, language: str) -> list[str]:
        terms = []
        for typed, words in typed_words(chunk, language):
            for word in words:
                term = word_term(word, "")
                if not term or (language and not word_term(word, language)):
                    continue
                terms.append(term)
                if term in self.weights or len(self.weights) < MAX_TERMS_CONSIDERED:
                    self.weights[term] = max(weight, self.weights.get(term, 0))
                    # A part of an identifier that is also typed on its own is a word of its own.
                    if term not in self.words or (len(words) == 1 and self.typed[term].lower() != self.words[term]):
                        self.words[term], self.typed[term] = word, typed
        return terms


def without_locators(text: str) -> str:
    """The text without what only says where or when: URLs, folders, dates, times and small numbers."""
    return "\n".join(" ".join(filter(None, map(_kept, line.split()))) for line in text.split("\n"))


def _kept(chunk: str) -> str:
    if chunk.isalpha():
        return chunk
    if not chunk.isascii() and (pieces := _split_at_wide_characters(chunk))[1:]:
        return "".join(piece if piece[0] > "\u2e7f" else _kept(piece) for piece in pieces)
    bare = chunk.strip(_WRAPPING)
    if _is_url(bare):
        # The words of a Markdown link stay.
        return chunk.partition("](")[0] if "](" in chunk else ""
    if _is_date_or_count(bare):
        return ""
    if _is_path(bare):
        return _kept(bare.replace("\\", "/").rstrip("/").rpartition("/")[2].partition(":")[0])
    starts_with_date = bare[:4].isdigit() and bare[4:5] == "-"
    return bare.lstrip("0123456789-_") if starts_with_date else chunk


def _is_url(word: str) -> bool:
    host, slash, _ = word.partition("/")
    has_host = host.endswith(_DOMAINS) or (":" in host and host.rpartition(":")[2].isdigit())
    return "://" in word or word.startswith("www.") or (bool(slash) and has_host)


def _is_date_or_count(word: str) -> bool:
    """Status codes, ports, versions and IP addresses are none."""
    if word.isdigit():
        return len(word) < 3 or (len(word) == 4 and "2010" <= word < "2040")
    is_numeric = word[:1].isdigit() and not word.strip(_IN_A_TIME)
    return is_numeric and word.count(".") < 2 and any(mark in word for mark in "-/:,")


def _is_path(word: str) -> bool:
    """Words with slashes between them, as in `read/write`, are none."""
    parts = word.replace("\\", "/").split("/")
    starts_as_one = parts[0] in ("", "~", ".", "..") or ":" in parts[0] or (len(parts) > 2 and parts[0] in _FOLDERS)
    return len(parts) > 1 and (starts_as_one or len(parts) > 3 or "." in parts[-1])


def _split_at_wide_characters(chunk: str) -> list[str]:
    """Chinese and Japanese put no space around an address."""
    from itertools import groupby

    return ["".join(run) for _, run in groupby(chunk, lambda char: char > "\u2e7f")]
