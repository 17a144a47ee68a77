"""What is searched for."""

from __future__ import annotations

from memory.text.tokens import tokenize

# Each term considered costs a look-up in the index.
MAX_TERMS_CONSIDERED = 400


class Query:
    """Terms and pairs of adjacent terms, each with a weight from 0 to 1."""

    def __init__(self, text: str = "") -> None:
        self.weights: dict[str, float] = {}
        self.pairs: dict[tuple[str, str], float] = {}
        self.add(text, 1.0)

    def add(self, text: str, weight: float) -> None:
        """Add the most important text first: terms past the limit are dropped."""
        terms = tokenize(text)
        for term in terms:
            if term in self.weights or len(self.weights) < MAX_TERMS_CONSIDERED:
                self.weights[term] = max(weight, self.weights.get(term, 0))
        for pair in zip(terms, terms[1:]):
            if pair[0] != pair[1] and pair[0] in self.weights and pair[1] in self.weights:
                self.pairs[pair] = max(weight, self.pairs.get(pair, 0))
