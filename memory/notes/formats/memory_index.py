"""A MEMORY.md: the facts in it that Claude Code does not load, without the lines that point to other notes."""

from __future__ import annotations

import os
import re

from memory.claude.folders import loaded_lines
from memory.notes.formats import markdown
from memory.notes.formats.entries import with_entries
from memory.notes.formats.outline import BULLET, has_text, outline
from memory.notes.formats.splitting import Piece, at_headings
from memory.text.markdown import Line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.note import Note
    from memory.notes.stores import Store

_LINK = r"\[[^\]\n]*\]\((?!\w+://)[^)\n]*(?:\.mdc?|/)(?:#[^)\n]*)?\)|\[\[[^\]\n]+\]\]"
_FILE_NAME = r"(?<![\w./-])[\w./-]+\.mdc?\b"
# A link or a file's name, and then what that note is about. A name in capitals, such as README.md, is no note's.
_POINTER = (
    rf"\s*(?:{BULLET})?(?:\W{{0,4}}?(?:{_LINK}|(?![A-Z]+\.){_FILE_NAME}[`*]* *(?:[-—\u2013:|(→]|$))"
    rf"|[\w* /-]{{1,40}}:[* ]*(?:{_LINK}) +[-—\u2013])"
)
# With no more words than this beside a link, a line states no fact of its own.
_MOST_WORDS_IN_A_LABEL = 6
_MOST_PARTS_OF_A_FACT = 15


def is_candidate(path: str, store: Store) -> bool:
    return os.path.basename(path).lower() == "memory.md"


def parse(path: str, text: str, store: Store) -> list[Note]:
    loaded = loaded_lines(text) if store.is_auto_memory and os.path.dirname(path) == store.path else 0
    if loaded > text.rstrip().count("\n"):
        return []
    whole = markdown.parse_markdown(path, text)
    lines = markdown.body_lines(text, whole)
    pieces = at_headings(outline(_without_pointers(lines)), is_list_of_facts=True)
    unloaded = [fact for piece in pieces for fact in _facts_in(piece) if _last_line_of(fact) > loaded]
    return with_entries(markdown.as_whole_log(whole, text, lines, pieces), unloaded)


def _last_line_of(piece: Piece) -> int:
    return max((line.number for line in piece.lines if has_text(line) and not line.text.startswith("#")), default=0)


def _facts_in(piece: Piece) -> list[Piece]:
    """So many bullets or sentences in a row are no one fact, whatever they stand under."""
    first, *rest = piece.lines
    has_bullets = any(re.match(rf"\s*{BULLET}", line.text) for line in rest if not line.is_code)
    blocks = [[first]]
    for line in rest:
        starts = re.match(rf"\s*{BULLET}", line.text) if has_bullets else blocks[-1][-1].text.endswith(".")
        if starts and not line.is_code:
            blocks.append([])
        blocks[-1].append(line)
    if len(blocks) <= _MOST_PARTS_OF_A_FACT:
        return [piece]
    return [
        Piece(block, above=(*piece.above, first.text) if at and piece.title else piece.above)
        for at, block in enumerate(blocks)
    ]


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
    is_label = bool(count) and is_reference and len(re.findall(r"\w+", rest)) <= _MOST_WORDS_IN_A_LABEL
    return is_label or bool(re.match(_POINTER, text))
