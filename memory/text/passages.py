"""The parts of a long text that best match some terms."""

from __future__ import annotations

from memory.text.strings import utf16_length
from memory.text.tokens import tokenize

PASSAGE_CHARS = 500
_GAP = "\n[…]\n"
# A term that an earlier passage has shown counts for this much in the next.
_REPEAT_WEIGHT = 0.5


def best_passages(text: str, terms: dict[str, float], room: int) -> str:
    """At most `room` UTF-16 units of the text, in its own order, with the gaps marked."""
    is_wide = utf16_length(text) > len(text)
    passages = _split(text, max(1, min(PASSAGE_CHARS, (room - len(_GAP)) // (2 if is_wide else 1))))
    weights = dict(terms)
    # Tokenising is the slow part. A stem starts as its word does, so most passages can be ruled out without it.
    starts = {term[: max(2, len(term) - 1)][:4] for term in terms}
    # Another language's term names it, and need not start as its word does.
    languages = {"", *(term[-2:] for term in terms if term[-3:-2] == "#")}
    matching = {
        position: weights.keys() & (term for language in languages for term in tokenize(passage, language))
        for position, passage in enumerate(passages)
        if len(languages) > 1 or not passage.isascii() or any(map(passage.lower().__contains__, starts))
    }
    matching = {position: found for position, found in matching.items() if found}
    chosen: set[int] = set()

    def take(position: int) -> None:
        nonlocal room
        cost = utf16_length(passages[position]) + len(_GAP)
        if position not in chosen and cost <= room:
            chosen.add(position)
            room -= cost

    for _ in range(min(len(matching), 60)):
        best = max(matching, key=lambda position: sum(weights[term] for term in sorted(matching[position])))
        take(best)
        for term in matching.pop(best):
            weights[term] *= _REPEAT_WEIGHT
    # What follows a match usually completes it. A text with no match is shown from its start.
    following = [position + 1 for position in sorted(chosen) if position + 1 < len(passages)]
    for position in following if chosen else range(min(len(passages), 1 + room // PASSAGE_CHARS)):
        take(position)
    pieces = (passages[at] if at - 1 in chosen else _GAP + passages[at].lstrip("\n") for at in sorted(chosen))
    return "".join(pieces).removeprefix(_GAP).strip()


def _split(text: str, size: int) -> list[str]:
    """Pieces that add up to the text, each ending at the best break that it has."""
    pieces, start = [], 0
    while len(text) - start > size:
        ends = (text.rfind(mark, start + size // 4, start + size) + 1 for mark in ("\n\n", "\n", ". ", "。", " "))
        end = next(filter(None, ends), start + size)
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]
