"""The one tokeniser, for notes and prompts alike. No term can be FTS5 syntax."""

from __future__ import annotations

import re

from memory.text.words import STOP_WORDS, stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.text.languages import Grammar

MAX_TERM_LENGTH = 48
_MOST_CACHED = 80_000
# The Latin words of a Russian note are English.
_READ_AS_ENGLISH = ("", "ru")
_PUNCTUATION = '"`*()[]{}<>.,:;!?'
_NOT_IN_IDENTIFIERS = "".join(char if char.isalnum() or char in "_.-" else " " for char in map(chr, range(128)))
_JOINERS = str.maketrans("_.-", "   ")
# Compiled on first use, since most prompts need neither.
_LANGUAGE = r"(?<![A-Za-z0-9])[A-Za-z](?:\+\+|#)(?![A-Za-z_])"
_VERSION = r"(?:\b[vV])?(?<![0-9])([0-9]+(?:\.[0-9]+){1,20})"
_PART = r"[A-Z]{2,}s(?![a-z])|[A-Z]+[0-9]*(?![a-z])|[A-Z]?[a-z0-9]+"


def tokenize(text: str, language: str = "") -> list[str]:
    """Stems in order. An identifier gives its parts, then itself with the separators left out."""
    return token_line(text, language).split()


def token_line(text: str, language: str = "") -> str:
    """The terms of `text`, each after a space. `language` is a result of `language_of`."""
    if language not in _TERMS:
        _TERMS[language] = _TermCache(language)
    terms = _TERMS[language]
    return "".join(map(terms.__getitem__, text.split()))


class _TermCache(dict[str, str]):
    """The terms of each run of text between spaces. Indexing would spend most of its time here without it."""

    def __init__(self, language: str) -> None:
        self._language = language

    def __missing__(self, chunk: str) -> str:
        if len(self) >= _MOST_CACHED:
            self.clear()
        if chunk.isascii() and chunk.isalnum() and (chunk.islower() or chunk.isdigit()):
            term = word_term(chunk, self._language)
            terms = " " + term if term else ""
        elif (bare := chunk.strip(_PUNCTUATION)) != chunk:
            terms = self[bare]
        elif chunk.isascii() and chunk.isalpha() and chunk.istitle():
            terms = self[chunk.lower()]
        else:
            terms = "".join(map(self._word_terms, words_of(chunk, self._language)))
        self[chunk] = terms
        return terms

    def _word_terms(self, word: str) -> str:
        if word.isascii() and word.isalnum():
            return self[word]
        term = word_term(word, self._language)
        return " " + term if term else ""


_TERMS: dict[str, _TermCache] = {}


def word_term(word: str, language: str) -> str:
    """The term of one of `words_of`, or "" for filler.

    A German, Spanish, French or Portuguese stem ends in its language, as in `rechn#de`. Without that, a prompt's
    `start`, read as German, would find an English note's `star`. Cyrillic is read as Russian in any language.
    """
    if len(word) > MAX_TERM_LENGTH or word in STOP_WORDS:
        return ""
    if not word.isascii():
        if not "\u0400" <= word[0] <= "\u04ff":
            return word
        return "" if _grammar("ru").is_filler(word) else _grammar("ru").stem(word)
    if len(word) < 2:
        return ""
    if language in _READ_AS_ENGLISH or not word.isalpha():
        return stem(word)
    grammar = _grammar(language)
    return "" if grammar.is_filler(word) else f"{grammar.stem(word)}#{language}"


def words_of(chunk: str, language: str) -> list[str]:
    """The words of a run of text between spaces, in lower case and without accents."""
    return [word for _, words in typed_words(chunk, language) for word in words]


def typed_words(chunk: str, language: str) -> list[tuple[str, list[str]]]:
    """The same, under the word that each was typed in: `macOS` has mac, os and macos."""
    if language not in _READ_AS_ENGLISH:
        chunk = _grammar(language).detached(chunk.strip(_PUNCTUATION + "«»“”"))
    bare = chunk.replace("'", "").replace("\u2019", "").strip(_PUNCTUATION)
    foreign: list[str] = []
    if not bare.isascii():
        # A dash or an arrow on its own is not worth loading Unicode's tables for.
        if not any(map(str.isalnum, bare)):
            return []
        from memory.text.languages import split_scripts

        bare, foreign = split_scripts(bare)
    typed = [(name, [name.lower()]) for name in re.findall(_LANGUAGE, bare)] if "++" in bare or "#" in bare else []
    for identifier in bare.translate(_NOT_IN_IDENTIFIERS).split():
        name, versions = _split_versions(identifier)
        parts = _identifier_parts(name)
        # The parts of filler such as `peut-être`, joined, are no identifier.
        if len(parts) > 1 and (language in _READ_AS_ENGLISH or not all(map(_grammar(language).is_filler, parts))):
            parts.append("".join(parts))
        typed.append((identifier, parts + versions))
    typed += [(word, [word]) for word in foreign]
    # A word on its own keeps its accents and apostrophes.
    return [(chunk.strip(_PUNCTUATION + "¿¡«»“”"), typed[0][1])] if len(typed) == 1 else typed


def _split_versions(identifier: str) -> tuple[str, list[str]]:
    """The rest of the identifier, and its dotted numbers. They keep their dots, and 10.4.0 also gives 10.4."""
    if "." not in identifier or not any(part[:1].isdigit() for part in identifier.split(".")[1:]):
        return identifier, []
    versions = []
    for version in re.findall(_VERSION, identifier):
        versions += [version.rpartition(".")[0], version] if version.count(".") == 2 else [version]
    return re.sub(_VERSION, "-", identifier), versions


def _identifier_parts(identifier: str) -> list[str]:
    if identifier.isalnum() and identifier.islower():
        return [identifier]
    parts: list[str] = []
    for piece in identifier.translate(_JOINERS).split():
        has_one_case = piece.lower() == piece or (piece.isalpha() and (piece.isupper() or piece.istitle()))
        parts += [piece] if has_one_case else re.findall(_PART, piece)
    return [part.lower() for part in parts]


def _grammar(language: str) -> Grammar:
    from memory.text.languages import grammar_of  # English never loads the languages.

    return grammar_of(language)
