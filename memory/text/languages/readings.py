"""A prompt's words, read in each language that the notes are in."""

from __future__ import annotations

from collections.abc import Collection

from memory.text.languages import language_of
from memory.text.tokens import tokenize, word_term, words_of


def readings(text: str, languages: Collection[str]) -> list[list[str]]:
    """For each word of `text` that is not filler, its terms: the English one, then one for each other language.

    They are alternatives, and a note has at most one of them. `languages` are those of the notes.
    """
    own = language_of(text)
    others = sorted(set(languages) - {"", "ru"})
    if not others and own in ("", "ru"):
        return [[term] for term in tokenize(text)]
    found = []
    for chunk in text.split():
        for word in words_of(chunk, own or ("fr" if "fr" in others else "")):
            if word_term(word, own) and (own or not _is_foreign_filler(word, others)):
                terms = [word_term(word, language) for language in ("", *others)]
                found.append([term for term in dict.fromkeys(terms) if term])
    return found


def _is_foreign_filler(word: str, languages: list[str]) -> bool:
    from memory.text.languages.grammar import grammar_of

    return any(grammar.is_filler(word) and word not in grammar.also_english for grammar in map(grammar_of, languages))
