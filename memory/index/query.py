"""What is searched for."""

from __future__ import annotations

from memory.text.tokens import typed_words, word_term
from memory.text.words import may_be_foreign

# Each term considered costs a look-up in the index.
MAX_TERMS_CONSIDERED = 400


class Query:
    """Terms and pairs of adjacent terms, each with a weight from 0 to 1."""

    def __init__(self, text: str = "") -> None:
        self.weights: dict[str, float] = {}
        self.pairs: dict[tuple[str, str], float] = {}
        # The word that each term is the stem of, and the one that it was typed in: `detectChunks` has `chunks`.
        self.words: dict[str, str] = {}
        self.typed: dict[str, str] = {}
        # That of the first text which shows one. "" is English, or too little to go by.
        self.language = ""
        # Requests in it that may each have a note of their own.
        self.parts: list[Query] = []
        # Of a part: whether the rest far outweighs it, as the recent turns do a follow-up's own words.
        self.is_drowned = False
        # Whether it names a subject, whatever its words, as a skill's name does.
        self.is_a_name = False
        self.uses_turns = False
        self.add(text, 1.0)

    def add(self, text: str, weight: float) -> None:
        """Add the most important text first: terms past the limit are dropped."""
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

    def without(self, terms: set[str]) -> Query:
        rest = Query()
        vars(rest).update(vars(self))
        rest.weights = {term: weight for term, weight in self.weights.items() if term not in terms}
        return rest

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
