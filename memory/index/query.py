"""What is searched for."""

from __future__ import annotations

from itertools import groupby

from memory.text.strings import one_line
from memory.text.tokens import typed_words, word_term, words_of
from memory.text.words import is_steering, may_be_foreign

# Each term considered costs a look-up in the index.
MAX_TERMS_CONSIDERED = 400
FEEDBACK_CHARS = 300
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

    def forms_in(self, language: str) -> dict[str, str]:
        """By each English term, its term in this language. Of two forms of one word only the first gets it."""
        found: dict[str, str] = {}
        for term, word in self.words.items():
            # A prompt that is too short to show its language has not had `l'index` taken apart.
            has_apostrophe = "'" in self.typed[term].replace("\u2019", "'")
            parts = words_of(self.typed[term], language) if has_apostrophe else []
            found.setdefault(word_term(parts[0] if len(parts) == 1 else word, language), term)
        return {term: form for form, term in found.items() if form}


def opening_of(prompt: str) -> str:
    """The part of a prompt that is stored with the user's feedback, and compared."""
    return one_line(prompt[: 4 * FEEDBACK_CHARS], FEEDBACK_CHARS)


def topics_of(prompt: str) -> set[str]:
    """The terms of its opening, without those that only steer the conversation."""
    words = Query(without_locators(opening_of(prompt))).words
    return {term for term, word in words.items() if not is_steering(word)}


def without_locators(text: str) -> str:
    """The text without what only says where or when: URLs, folders, dates, times and small numbers."""
    return "\n".join(" ".join(filter(None, map(_kept, line.split()))) for line in text.split("\n"))


def _kept(chunk: str) -> str:
    if chunk.isalpha():
        return chunk
    # Chinese and Japanese put no space around an address.
    if _is_wide(max(chunk, default="")):
        return "".join("".join(run) if is_wide else _kept("".join(run)) for is_wide, run in groupby(chunk, _is_wide))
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


def _is_wide(char: str) -> bool:
    return char > "\u2e7f"
