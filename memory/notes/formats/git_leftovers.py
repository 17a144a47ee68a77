"""What git leaves in a file in place of its text."""

from __future__ import annotations

from memory.errors import UserError

_CONFLICT_MARKS = ("<" * 7, "=" * 7, ">" * 7)


def check_for_leftovers(text: str) -> str:
    """Raises for a file that is not the note yet. Marks inside a code block may be an example, and get a warning."""
    if text.startswith("version https://git-lfs.github.com/spec/"):
        raise UserError("it is a Git LFS pointer; run `git lfs pull`")
    if not all(mark in text for mark in _CONFLICT_MARKS):
        return ""
    warning, in_code, opened_in_code, marks_seen = "", False, False, 0
    for line in text.split("\n"):
        if line.lstrip().startswith(("```", "~~~")):
            in_code = not in_code
        elif line.startswith(_CONFLICT_MARKS[marks_seen]):
            opened_in_code = opened_in_code if marks_seen else in_code
            marks_seen += 1
            if marks_seen == len(_CONFLICT_MARKS):
                if not opened_in_code:
                    raise UserError("it has an unresolved merge conflict")
                warning, marks_seen = "a code block in it has the marks of a merge conflict", 0
    return warning
