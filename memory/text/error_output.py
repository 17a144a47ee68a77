"""The part of a failed command's output that says what went wrong."""

from __future__ import annotations

from memory.text.words import ERROR_MARKS

LINES_AT_EACH_END = 6
LINE_CHARS = 300
# Python's frames; those of Java, JavaScript and .NET; and headings that every trace has.
_TRACE_OPENINGS = ('File "', "at ", "Traceback (most", "During handling of", "The above exception", "Exit code ")
_POWERSHELL_FRAME = ("At line:", "+ ~", "+ CategoryInfo", "+ FullyQualifiedErrorId")


def telling_lines(output: str) -> list[str]:
    lines, follows_frame = [], False
    for line in output.split("\n"):
        # Python prints each frame's source below it, indented.
        is_source = follows_frame and line.startswith("    ")
        follows_frame = is_source or line.lstrip().startswith('File "')
        if line.strip() and not is_source and not line.lstrip().startswith(_TRACE_OPENINGS + _POWERSHELL_FRAME):
            lines.append(line.strip()[:LINE_CHARS])
    lines = list(dict.fromkeys(lines))
    if len(lines) > LINES_AT_EACH_END:
        marked = [line for line in lines if any(mark in line.lower() for mark in ERROR_MARKS)]
        lines = marked or lines[-LINES_AT_EACH_END:]
    return list(dict.fromkeys(lines[:LINES_AT_EACH_END] + lines[-LINES_AT_EACH_END:]))
