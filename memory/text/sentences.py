"""Shortening a text without cutting a thought in two."""

from __future__ import annotations

_GAP = " … "
_SENTENCE_ENDS = ("\n", ". ", "? ", "! ", "。")


def first_and_last_sentences(text: str, limit: int) -> str:
    """On one line. The end gets the larger share, since that is where a question or a proposal stands."""
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    if len(text) > limit:
        room = limit - len(_GAP)
        head = _up_to_the_last_break(text[: room // 3])
        text = head + _GAP + _from_the_first_break(text[len(text) - room + len(head) :])
    return " ".join(text.split())


def _up_to_the_last_break(text: str) -> str:
    """A break between sentences if that keeps a quarter of the text, else one between words."""
    for marks in (_SENTENCE_ENDS, (" ",)):
        end = max(text.rfind(mark, len(text) // 4) for mark in marks)
        if end >= 0:
            return text[: end + 1]
    return text


def _from_the_first_break(text: str) -> str:
    for marks in (_SENTENCE_ENDS, (" ",)):
        starts = [at for mark in marks if (at := text.find(mark, 0, len(text) * 3 // 4)) >= 0]
        if starts:
            return text[min(starts) + 1 :]
    return text
