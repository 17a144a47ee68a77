"""Shortening a text without cutting a bullet or a sentence in two."""

from __future__ import annotations

import re
from collections.abc import Iterator

from memory.text.strings import utf16_length
from memory.text.tokens import tokenize

_LONGEST_PASSAGE = 800
_MOST_MATCHES = 60
_GAP = "\n[…]\n"
_LINE_GAP = " … "
# A term that an earlier passage has shown counts for this much in the next.
_REPEAT_WEIGHT = 0.5
# Of the strongest term. Reading on says more than a scatter of weaker matches does.
_WEAKEST_MATCH = 0.25
_BULLET = r"[ \t]*(?:[-*+•]|\d{1,3}[.)]) "
_FENCES = ("```", "~~~")
_SENTENCE_ENDS = (". ", "? ", "! ", ".\n", "。")


def best_passages(text: str, terms: dict[str, float], room: int, opening: int = 0) -> str:
    """At most `room` UTF-16 units of the text, in its own order, with the gaps marked.

    It takes up to `opening` units from the start, then the best matches, then what follows them. A passage always
    comes with its heading and lead-in, so that a bullet under "Never do this:" keeps its meaning.
    """
    units_per_char = 2 if utf16_length(text) > len(text) else 1
    passages, lead_ins = _passages(text, max(1, min(_LONGEST_PASSAGE, room * 2 // 3 // units_per_char)))
    chosen: set[int] = set()
    used = 0

    def take(position: int, limit: int) -> bool:
        nonlocal used
        new = {position, *lead_ins[position]} - chosen
        taken = chosen | new
        cost = sum(utf16_length(passages[at]) + (len(_GAP) if at and at - 1 not in taken else 0) for at in new)
        if used + cost > limit:
            return False
        chosen.update(new)
        used += cost
        return True

    def read_on(position: int, limit: int) -> None:
        while position < len(passages) and take(position, limit):
            position += 1

    # A heading or a lead-in says nothing alone. It is shown only with a passage below it.
    openers = {at for at, passage in enumerate(passages) if _is_heading(passage) or _is_lead_in(passage)}
    read_on(0, opening)
    matches = [at for at in _by_relevance(passages, lead_ins, terms) if at not in openers and take(at, room)]
    for position in [*matches, 0]:
        read_on(position, room)
    for position in sorted(chosen & openers, reverse=True):
        if len(chosen) > 1 and position + 1 not in chosen and not any(position in lead_ins[at] for at in chosen):
            chosen.remove(position)
    pieces = (passages[at] if at - 1 in chosen else _GAP + passages[at] for at in sorted(chosen))
    return "".join(pieces).removeprefix(_GAP).replace("\n" + _GAP, _GAP).strip()


def _by_relevance(passages: list[str], lead_ins: list[list[int]], terms: dict[str, float]) -> list[int]:
    """The positions of the passages that have some of the terms, the best first."""
    # Tokenizing is the slow part. An English stem starts as its word does, so most passages are ruled out without it.
    starts = {term[: max(2, len(term) - 1)][:4] for term in terms}
    # A term of another language ends in "#" and that language's code.
    languages = {"", *(term[-2:] for term in terms if term[-3:-2] == "#")}
    own_terms = [
        terms.keys() & (term for language in languages for term in tokenize(passage, language))
        if len(languages) > 1 or not passage.isascii() or any(map(passage.lower().__contains__, starts))
        else set()
        for passage in passages
    ]
    # The first passage under a matching heading is a match too.
    found = {at: own | (own_terms[at - 1] if at - 1 in lead_ins[at] else set()) for at, own in enumerate(own_terms)}
    matching = {at: sorted(matched) for at, matched in found.items() if matched}
    weights, order = dict(terms), list[int]()
    least = _WEAKEST_MATCH * max(terms.values(), default=0)
    while matching and len(order) < _MOST_MATCHES:
        strengths = {at: sum(map(weights.__getitem__, matched)) for at, matched in matching.items()}
        best = max(strengths, key=strengths.__getitem__)
        if strengths[best] < least:
            break
        order.append(best)
        for term in matching.pop(best):
            weights[term] *= _REPEAT_WEIGHT
    return order


def _passages(text: str, size: int) -> tuple[list[str], list[list[int]]]:
    """Pieces that add up to the text, and for each the positions of the heading and the lines that introduce it."""
    passages: list[str] = []
    lead_ins: list[list[int]] = []
    above: list[tuple[int, int]] = []
    for block in _blocks(text):
        depth = _depth(block)
        above = [(outer, position) for outer, position in above if outer < depth]
        for piece in [block] if len(block) <= size else _sentences(block, size):
            passages.append(piece)
            lead_ins.append([position for _, position in above])
        if _is_heading(block) or _is_lead_in(block) or re.match(_BULLET, block):
            above.append((depth, len(passages) - 1))
    return passages, lead_ins


def _depth(block: str) -> int:
    """0 for a heading, 1 for a paragraph, and more for a list, a table or code, by its indentation."""
    if re.match(_BULLET, block) or block.lstrip().startswith((*_FENCES, "|")):
        return 2 + min(len(block) - len(block.lstrip()), 8)
    return 0 if _is_heading(block) else 1


def _is_heading(text: str) -> bool:
    return bool(re.match("#{1,6} ", text))


def _is_lead_in(text: str) -> bool:
    return text.rstrip("*_ \r\n").endswith(":")


def _blocks(text: str) -> list[str]:
    """Headings, paragraphs, bullets and code blocks, each with the blank lines after it."""
    blocks: list[list[str]] = []
    has_ended, is_code = True, False
    for line in text.splitlines(keepends=True):
        is_heading = not is_code and _is_heading(line)
        if not blocks or (line.strip() and not is_code and (has_ended or is_heading or re.match(_BULLET, line))):
            blocks.append([])
        blocks[-1].append(line)
        is_code ^= line.lstrip().startswith(_FENCES)
        has_ended = is_heading or not line.strip()
    return ["".join(lines) for lines in blocks]


def _sentences(text: str, size: int) -> Iterator[str]:
    """They add up to the text. One that is longer than `size` comes in pieces."""
    for sentence in re.split(r"(?<=\D[.?!]\s)(?=\S)|(?<=。)(?=\S)", text):
        start = 0
        while len(sentence) - start > size:
            piece = _up_to_last_break(sentence[start : start + size])
            yield piece
            start += len(piece)
        yield sentence[start:]


def first_and_last_sentences(text: str, limit: int) -> str:
    """On one line. The end gets most of the room, since that is where a question or a proposal is."""
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    if len(text) > limit:
        room = limit - len(_LINE_GAP)
        head = _up_to_last_break(text[: room // 4])
        text = head + _LINE_GAP + _from_first_break(text[len(text) - room + len(head) :])
    return " ".join(text.split())


def _up_to_last_break(text: str) -> str:
    """Breaks between sentences if that keeps a quarter of the text, else between lines, else between words."""
    for marks in (_SENTENCE_ENDS, ("\n",), (" ",)):
        ends = [at + len(mark) for mark in marks if (at := text.rfind(mark, len(text) // 4)) >= 0]
        if ends:
            return text[: max(ends)]
    return text


def _from_first_break(text: str) -> str:
    for marks in ((*_SENTENCE_ENDS, "\n"), (" ",)):
        starts = [at for mark in marks if (at := text.find(mark, 0, len(text) * 3 // 4)) >= 0]
        if starts:
            return text[min(starts) + 1 :]
    return text
