"""The facts in a MEMORY.md, without the lines that only point to other notes."""

from __future__ import annotations

import re

from memory.errors import UserError
from memory.notes.logs import as_entries, body_lines, repeats_too_much
from memory.notes.note import Note
from memory.notes.splitting import Piece, split
from memory.text.markdown import BULLET, Line, has_text

_LINK = r"\[[^\]\n]*\]\((?!\w+://)[^)\n]*(?:\.mdc?|/)(?:#[^)\n]*)?\)|\[\[[^\]\n]+\]\]"
_FILE_NAME = r"(?<![\w./-])[\w./-]+\.mdc?\b"
# A link or a file's name, and then what that note is about. A name in capitals, such as README.md, is not a note's.
_POINTER = (
    rf"\s*(?:{BULLET})?(?:\W{{0,4}}?(?:{_LINK}|(?![A-Z]+\.){_FILE_NAME}[`*]* *(?:[-—\u2013:|(→]|$))"
    rf"|[\w* /-]{{1,40}}:[* ]*(?:{_LINK}) +[-—\u2013])"
)
# With no more words than this beside a link, a line states no fact of its own.
_MAX_WORDS_IN_A_LABEL = 6
_MAX_PARTS_OF_A_FACT = 15


def facts_after(loaded_lines: int, whole: Note, text: str) -> list[Note]:
    """The facts that end after the lines which Claude Code loads itself."""
    lines = body_lines(whole, text)
    kept = _without_pointers(lines)
    numbers, with_text = {line.number for line in kept}, list(filter(has_text, lines))
    # A heading over pointers states no fact.
    over_pointers = {
        line.number
        for line, below in zip(with_text, with_text[1:])
        if below.number not in numbers and line.text.startswith("#")
    }
    facts = [
        fact
        for piece in split(kept, is_list_of_facts=True)
        for fact in _facts_in(piece)
        if any(
            line.number > loaded_lines and has_text(line) and line.number not in over_pointers for line in fact.lines
        )
    ]
    if repeats_too_much(whole, facts):
        raise UserError("its headings are too long to repeat above each fact")
    return as_entries(whole, facts)


def _facts_in(piece: Piece) -> list[Piece]:
    """A long run of bullets or sentences is many facts, whatever introduces it."""
    first, *rest = piece.lines
    has_bullets = any(re.match(rf"\s*{BULLET}", line.text) for line in rest if not line.is_code)
    blocks = [[first]]
    for line in rest:
        starts = re.match(rf"\s*{BULLET}", line.text) if has_bullets else blocks[-1][-1].text.endswith(".")
        if starts and not line.is_code:
            blocks.append([])
        blocks[-1].append(line)
    if len(blocks) <= _MAX_PARTS_OF_A_FACT:
        return [piece]
    above = (*piece.above, first.text) if piece.title else piece.above
    is_sibling = has_bullets and re.match(BULLET, first.text) and re.match(BULLET, blocks[1][0].text)
    introduces = (has_bullets and not is_sibling) or piece.title
    context = (*piece.context, *(line.text for line in blocks[0] if introduces and has_text(line)))
    head = Piece(blocks[0], above=piece.above, context=piece.context)
    return [head, *(Piece(block, above=above, context=context) for block in blocks[1:])]


def _without_pointers(lines: list[Line]) -> list[Line]:
    kept, is_pointer = [], False
    for line in lines:
        is_wrapped = is_pointer and re.match(rf" +(?! |{BULLET})\S", line.text)
        is_pointer = bool(is_wrapped) or _is_pointer(line)
        if not is_pointer:
            kept.append(line)
    return kept


def _is_pointer(line: Line) -> bool:
    text = line.text[:1000]
    if line.is_code or not (".md" in text or "[" in text):
        return False
    rest, count = re.subn(f"{_LINK}|{_FILE_NAME}", " ", text)
    is_reference = bool(re.search(rf"(?i){_LINK}|\bsee\b|→|->|: *`?{_FILE_NAME}", text))
    is_label = bool(count) and is_reference and len(re.findall(r"\w+", rest)) <= _MAX_WORDS_IN_A_LABEL
    return is_label or bool(re.match(_POINTER, text))
