"""Small operations on strings: clipping, counting, and removing what cannot be seen."""

from __future__ import annotations

import re

_HIDDEN = (
    # Terminal sequences, whole: colours and cursor moves, then titles and links.
    r"(?:\x1b\[|\x9b)[0-?]{0,40}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
    # Controls, direction overrides, zero-width spaces and tag characters. Joiners stay: scripts and emoji need them.
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u180e\u200b\u202a-\u202e\u2060-\u2069\ufeff\ufff9-\ufffb"
    r"\U000e0000-\U000e0fff]"
    # One variation selector picks a glyph. A run of them can encode hidden text.
    r"|[\ufe00-\ufe0f\u200c\u200d]{3,}"
)
# Variation selectors count as printable. In UTF-8 each starts with one of these.
_SELECTOR_STARTS = (b"\xef\xb8", b"\xf3\xa0")
_BREAKS = str.maketrans("\r\x0b\x0c\x85", "\n\n\n\n")


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: max(0, limit - 1)].rstrip() + "…"


def head_and_tail(text: str, limit: int) -> str:
    """Cuts the middle, since people type their request before or after what they paste."""
    if len(text) <= limit:
        return text
    half = (limit - 3) // 2
    return text[:half] + "\n…\n" + text[len(text) - half :]


def well_formed(text: str) -> str:
    """Without lone surrogates, which stand for bytes of an argument or a file name that are not UTF-8."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode("utf-8")


def utf16_length(text: str) -> int:
    """The length that Claude Code sees."""
    return len(text) if text.isascii() else len(text.encode("utf-16", "replace")) // 2 - 1


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def visible(text: str) -> str:
    """Without the characters that a reader cannot see."""
    is_printable = text.replace("\n", "").replace("\t", "").isprintable()
    if is_printable and (text.isascii() or not any(map(text.encode().__contains__, _SELECTOR_STARTS))):
        return text
    return re.sub(_HIDDEN, "", well_formed(text).replace("\r\n", "\n")).translate(_BREAKS)
