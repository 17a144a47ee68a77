"""Removing what a reviewer cannot see, but a model would read or a terminal obey."""

from __future__ import annotations

import re

from memory.text.clipping import well_formed

_HIDDEN = (
    # Terminal sequences, whole: colours and cursor moves, then titles and links.
    r"(?:\x1b\[|\x9b)[0-?]{0,40}[ -/]{0,4}[@-~]|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)"
    # Controls, direction overrides, zero-width spaces and tag characters. Joiners stay: scripts and emoji need them.
    r"|[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u180e\u200b\u202a-\u202e\u2060-\u2069\ufeff\ufff9-\ufffb"
    r"\U000e0000-\U000e0fff]"
    # One variation selector picks a glyph. A run of them spells something.
    r"|[\ufe00-\ufe0f\u200c\u200d]{3,}"
)
# Variation selectors count as printable. In UTF-8 each starts with one of these.
_SELECTOR_STARTS = (b"\xef\xb8", b"\xf3\xa0")
_BREAKS = str.maketrans("\r\x0b\x0c\x85", "\n\n\n\n")


def visible(text: str) -> str:
    is_printable = text.replace("\n", "").replace("\t", "").isprintable()
    if is_printable and (text.isascii() or not any(map(text.encode().__contains__, _SELECTOR_STARTS))):
        return text
    return re.sub(_HIDDEN, "", well_formed(text).replace("\r\n", "\n")).translate(_BREAKS)
