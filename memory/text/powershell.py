"""PowerShell, respelled so that the reader of shell lines finds the same commands in it."""

from __future__ import annotations

import re

from memory.text.shell import MAX_CHARS

# What is left open runs to the end, so that no text is read twice.
_PIECES = re.compile(
    r"""(?P<text>@(?P<quote>['"])\n.*?(?:\n(?P=quote)@|\Z))
    |(?P<comment><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*)
    |(?P<literal>'[^']*'?|[$@]\{[^}]*\}?)
    |(?P<border>[{}]|\$[\w:]+[ ]*\+?=)
    |"(?:`.|[^"`])*"?|`.|\\""",
    re.DOTALL | re.VERBOSE,
)
_RESPELLED = {"text": "''", "comment": " ", "border": ";"}


def as_shell(script: str) -> str:
    return _PIECES.sub(_respelled, script[:MAX_CHARS].replace("\r\n", "\n"))


def _respelled(piece: re.Match[str]) -> str:
    if piece.lastgroup:
        return _RESPELLED.get(piece.lastgroup, piece[0])
    # The backtick escapes, and the backslash is an ordinary character.
    return re.sub(r"`(.?)|(\\)", r"\\\1\2", piece[0], flags=re.DOTALL)
