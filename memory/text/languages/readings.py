"""A query's words, read in the languages that the notes are in. Each mapping is by the word's English term."""

from __future__ import annotations

from memory.text.languages.grammar import grammar_of
from memory.text.tokens import word_term, words_of


def readings(words: dict[str, str], typed: dict[str, str], language: str) -> dict[str, str]:
    """The term that each word has in a note in this language. Of two forms of one word only the first gets it."""
    found: dict[str, str] = {}
    for term, word in words.items():
        # A prompt that is too short to show its language has not had `l'index` taken apart.
        has_apostrophe = "'" in typed[term].replace("\u2019", "'")
        parts = words_of(typed[term], language) if has_apostrophe else []
        found.setdefault(word_term(parts[0] if len(parts) == 1 else word, language), term)
    return {term: form for form, term in found.items() if form}


def filler_among(words: dict[str, str], languages: set[str]) -> set[str]:
    """The terms whose words are filler in one of these languages, and cannot be English."""
    return {
        term
        for grammar in map(grammar_of, languages)
        for term, word in words.items()
        if grammar.is_filler(word) and word not in grammar.also_english
    }
