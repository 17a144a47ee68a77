"""Globs, as a note's `files`, `retrieval.exclude` and `retrieval.stores` use them.

A path is relative, with "/" between its parts, and case matters. Each part is matched by `fnmatch`. In addition:

- `**` is any number of folders, and `{a,b}` is either choice.
- A pattern starts at the root, except that one with a `*` and no slash, such as `*.sql`, applies in any folder.
- A pattern that matches a folder covers everything below it, unless it ends in `/*` or `*.ext`, which name files.
- Brackets and braces also match themselves, as in `app/[id]`. A backslash escapes them; any other is a Windows slash.
- In a list, `!` takes paths out again, and the last pattern that matches decides, as in .gitignore.
"""

from __future__ import annotations

import re
import time
from fnmatch import fnmatchcase
from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

MAX_PATTERN_CHARS = 500
MAX_ALTERNATIVES = 100
_MAX_BRACE_PAIRS = 20
_MAX_FIXED_PATHS = 8
_NEVER = float("inf")


def covers(patterns: Sequence[str], path: str, deadline: float = _NEVER) -> bool:
    """Raises TimeoutError once `time.process_time()` passes `deadline`, which patterns from a repository need."""
    names = path.split("/")
    # Negations at the start have nothing to take out there, so they apply to the whole list.
    first = next((at for at, pattern in enumerate(patterns) if not pattern.startswith("!")), 0)
    for pattern in reversed([*patterns[first:], *patterns[:first]]):
        if any(len(names) in _progress(parts, names) for parts in _parse(pattern.removeprefix("!"), deadline)):
            return not pattern.startswith("!")
    return False


def may_cover_below(pattern: str, folder: str, deadline: float = _NEVER) -> bool:
    """Whether a search for the pattern's files has to enter this folder."""
    names = folder.split("/")
    for parts in _parse(pattern, deadline):
        end = parts.index("**") + 1 if "**" in parts else len(parts)
        if len(names) in _progress(parts[: min(end, len(names))], names):
            return True
    return False


def asks_for_hidden(pattern: str, name: str, deadline: float = _NEVER) -> bool:
    """Whether a part that starts with a dot matches this name. In a shell, no other part does."""
    return any(part[0] == "." and _matches(part, name) for parts in _parse(pattern, deadline) for part in parts)


def fixed_paths(pattern: str) -> list[str]:
    """For each alternative, its path up to the first wildcard. If none of them exists, the pattern matches nothing."""
    paths = set()
    for parts in _alternatives(pattern):
        end = next((at for at, part in enumerate(parts) if _has_wildcard(part.replace("[[]", ""))), len(parts))
        paths.add("/".join(parts[:end]).replace("[[]", "["))
    # The caller looks at each on disk. The root always exists.
    return sorted(paths) if len(paths) <= _MAX_FIXED_PATHS else [""]


def longest_literal(pattern: str) -> str:
    """Text that is in every path that the pattern covers. It may be empty."""
    pieces = re.split(r"[][{}]", _normalized(pattern[:MAX_PATTERN_CHARS]))
    # What lies between the first bracket or brace and the last may be one choice of several.
    return max((text for text in re.split(r"[*?/]", f"{pieces[0]}/{pieces[-1]}") if text != "."), key=len, default="")


def pattern_problem(pattern: str) -> str:
    """Why this pattern is not used, or ""."""
    if len(pattern.removeprefix("!")) > MAX_PATTERN_CHARS:
        return f"is longer than {MAX_PATTERN_CHARS} characters"
    return "" if _expand_braces(pattern) else f"has too many braces (the limit is {MAX_ALTERNATIVES} combinations)"


def split_patterns(text: str) -> list[str]:
    """Split at commas, except inside braces."""
    patterns, start, depth = [], 0, 0
    for at, char in enumerate(text):
        depth = max(0, depth + (char == "{") - (char == "}"))
        if char == "," and not depth:
            patterns.append(text[start:at])
            start = at + 1
    return [pattern.strip() for pattern in (*patterns, text[start:]) if pattern.strip()]


def in_any_folder(pattern: str) -> str:
    """For other tools' rules, in which, as in .gitignore, a plain name such as `Dockerfile` applies in any folder."""
    name = pattern.removeprefix("!")
    is_plain_name = bool(name.strip("./")) and not any(mark in name.rstrip("/") for mark in "/\\*")
    return pattern.removesuffix(name) + "**/" + name if is_plain_name else pattern


def _normalized(pattern: str) -> str:
    """In the syntax of `fnmatch`, and without the backticks, line number or anchor that people write around a path."""
    pattern = pattern.strip("` ")
    if ":" in pattern or "#" in pattern:
        pattern = re.sub(r"(?<=[^/\\])(?::\d[\d:-]*|#[\w-]+)$", "", pattern)
    if "\\" in pattern and ("/" in pattern.strip("/") or "\\]" in pattern):
        pattern = re.sub(r"\\([](){}!#+@$ ])", r"\1", pattern.replace("\\[", "[[]"))
    return pattern.replace("\\", "/").replace("[^", "[!")


def _parse(pattern: str, deadline: float) -> Iterator[list[str]]:
    """The parts of each alternative, to be matched against a whole path."""
    for parts in _alternatives(pattern):
        if deadline != _NEVER and time.process_time() > deadline:
            raise TimeoutError
        yield parts


@lru_cache(maxsize=256)
def _alternatives(pattern: str) -> list[list[str]]:
    found = []
    for text in _expand_braces(_normalized(pattern)) if len(pattern.strip("/")) <= MAX_PATTERN_CHARS else ():
        # A dot alone is the root.
        parts = [part for part in text.split("/") if part not in ("", ".")] or ["**"] * ("." in text)
        if parts:
            is_anywhere = "*" in text and "/" not in text.rstrip("/")
            names_files = (parts[-1] == "*" or "*." in parts[-1]) and not text.endswith("/")
            found.append(["**"] * is_anywhere + parts + ["**"] * (not names_files))
    return found


def _expand_braces(pattern: str) -> list[str]:
    """Each choice, and the pattern as it stands, which may be a real name. Empty if there are too many."""
    expanded, pairs = [pattern], min(pattern.count("{"), pattern.count("}"))
    if pairs > _MAX_BRACE_PAIRS:
        return []
    # Each round expands one innermost pair in every alternative.
    for _ in range(pairs):
        expanded = list(dict.fromkeys(choice for text in expanded for choice in _first_choices(text)))
        if len(expanded) > MAX_ALTERNATIVES:
            return []
    return expanded if pattern in expanded else [*expanded, pattern]


def _first_choices(pattern: str) -> list[str]:
    head, closing, tail = pattern.partition("}")
    before, opening, inside = head.rpartition("{")
    return [before + choice.strip() + tail for choice in inside.split(",")] if opening and closing else [pattern]


def _progress(parts: list[str], names: list[str]) -> set[int]:
    """Each number of leading names that these parts can match."""
    reached = {0}
    for part in parts:
        if not reached:
            break
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _matches(part, names[at])}
    return reached


def _matches(part: str, name: str) -> bool:
    try:
        return part == name or (_has_wildcard(part) and fnmatchcase(name, part))
    except re.error:
        # Before Python 3.10.5, a backward range such as [z-a].
        return False


def _has_wildcard(part: str) -> bool:
    return "*" in part or "?" in part or "[" in part
