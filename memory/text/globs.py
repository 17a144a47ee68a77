"""Matching paths against globs. A pattern may be a stranger's, so no regular expression is built from it."""

from __future__ import annotations

import time

MAX_PATTERN_CHARS = 300
_MOST_ALTERNATIVES = 32


def matches(pattern: str, path: str) -> bool:
    """Both have "/" between their parts. `**` is any folders; `*`, `?`, `[a-z]` and `{a,b}` are as in a shell."""
    names = path.split("/")
    return any(_matches_parts(each.split("/"), names) for each in alternatives(pattern))


def covers(patterns: list[str], path: str, deadline: float = float("inf")) -> bool:
    """Whether a note's `files` take in this path from the project's root. One that starts with "!" takes it out.

    Once the process has used `deadline` seconds of processor time, the answer is no.
    """
    wanted = [pattern for pattern in patterns if not pattern.startswith("!")]
    unwanted = [pattern[1:] for pattern in patterns if pattern.startswith("!")]
    is_wanted = any(time.process_time() < deadline and _covers(each, path) for each in wanted)
    return is_wanted and not any(time.process_time() > deadline or _covers(each, path) for each in unwanted)


def longest_literal(pattern: str) -> str:
    """A piece of text that every path it covers has."""
    # From the first brace or bracket on, what looks literal may be one choice of several.
    certain = plain_pattern(pattern[:MAX_PATTERN_CHARS]).partition("{")[0].partition("[")[0]
    return max((piece.strip("/") for piece in certain.replace("?", "*").split("*")), key=len)


def is_glob(pattern: str) -> bool:
    return any(mark in pattern for mark in "*?[{")


def alternatives(pattern: str) -> list[str]:
    """The patterns that its braces stand for. One that is too long has none."""
    done: list[str] = []
    waiting = [pattern] if len(pattern) <= MAX_PATTERN_CHARS else []
    while waiting and len(done) < _MOST_ALTERNATIVES:
        current = waiting.pop()
        head, closing, tail = current.partition("}")
        before, opening, inside = head.rpartition("{")
        if opening and closing:
            waiting += [before + choice + tail for choice in reversed(inside.split(","))]
        else:
            done.append(current)
    return done


def plain_pattern(pattern: str) -> str:
    """Without what people write around a path: "./", backticks, a line number, an anchor, a closing slash."""
    pattern = pattern.replace("\\", "/").strip("` ").partition("#")[0] or pattern
    path, _, line = pattern.partition(":")
    return (path if line[:1].isdigit() else pattern).removeprefix("./").strip("/")


def _covers(pattern: str, path: str) -> bool:
    """A folder takes in all that is below it, and a glob with no folder, such as *.sql, applies in any."""
    pattern = plain_pattern(pattern)
    if "/" not in pattern and "*" in pattern:
        return matches("**/" + pattern, path)
    may_be_a_folder = "*" not in pattern.rpartition("/")[2]
    return bool(pattern) and matches(pattern + "/**" if may_be_a_folder else pattern, path)


def _matches_parts(parts: list[str], names: list[str]) -> bool:
    # The numbers of names that the parts so far can have used up.
    reached = {0}
    for part in parts:
        if not reached:
            return False
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _matches_name(part, names[at])}
    return len(names) in reached


def _matches_name(part: str, name: str) -> bool:
    # Brackets may also be a real name's, as in a web framework's [id].tsx.
    if part == name or not is_glob(part):
        return part == name
    reached, at = {0}, 0
    while at < len(part) and reached:
        end = part.find("]", at + 2) + 1 if part[at] == "[" else 0
        token = part[at : end or at + 1]
        if token == "*":
            reached = set(range(min(reached), len(name) + 1))
        else:
            reached = {done + 1 for done in reached if done < len(name) and _matches_char(token, name[done])}
        at += len(token)
    return len(name) in reached


def _matches_char(token: str, char: str) -> bool:
    if len(token) == 1:
        return token in ("?", char)
    is_negated = token[1] in "!^"
    listed = token[2:-1] if is_negated else token[1:-1]
    ranges = [(listed[at - 1], listed[at + 1]) for at in range(1, len(listed) - 1) if listed[at] == "-"]
    is_listed = any(low <= char <= high for low, high in ranges) or (char in listed and not (char == "-" and ranges))
    return is_listed != is_negated
