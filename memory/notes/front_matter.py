"""Front matter, read by lines: real notes are often not valid YAML, and every value is kept whole."""

from __future__ import annotations

import json
import re

from memory.errors import UserError
from memory.notes.note import first_word
from memory.text.strings import visible

_OWN_KEYS = "name title description type tags cues status supersedes expires files date before pinned".split()
_KNOWN_KEYS = frozenset((*_OWN_KEYS, "date created", "date modified"))
_BLOCK_SCALARS = ("|", "|-", "|+", ">", ">-", ">+")
_NULLS = ("null", "~")
_MOST_WORDS_IN_A_KEY = 5


class FrontMatter:
    """The fields of a Markdown text with `\\n` line ends, and the body after them."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")
        # The lines between the two fences; None when the text has no front matter.
        self.span = _find_block(self.lines)
        start, end = self.span or (0, -1)
        self.body = "\n".join(self.lines[end + 1 :]).strip()
        self._fields = _read_fields(self.lines[start : max(end, 0)])
        if "metadata" in self._fields:
            self._fields = {**_read_fields(self._fields["metadata"][1:]), **self._fields}

    def text(self, *keys: str) -> str:
        """The first of these fields that has a value, on one line."""
        for key in filter(self._fields.__contains__, keys):
            first, *rest = map(str.strip, self._fields[key])
            value = _unquoted(" ".join(filter(None, rest if first in _BLOCK_SCALARS else [first, *rest])))
            if value:
                return value
        return ""

    def is_set(self, *keys: str) -> bool:
        return any(first_word(self.text(key)) in ("true", "yes", "on") for key in keys if key in self._fields)

    def items(self, key: str) -> list[str]:
        """A block list, `[a, b]`, or values with commas between them."""
        return self._items(self._fields[key]) if key in self._fields else []

    def names(self, key: str) -> list[str]:
        """Items that are no prose, so that " # " after one starts a comment."""
        return self._items(list(map(_without_comment, self._fields[key]))) if key in self._fields else []

    def _items(self, lines: list[str]) -> list[str]:
        first, *rest = map(str.strip, lines)
        rest = [line for line in rest if line and not line.startswith("#")]
        if first in _BLOCK_SCALARS:
            values = rest
        elif rest and rest[0].startswith("-") and first[:1] in ("", "#"):
            values = [item.replace("\n", " ") for item in ("\n" + "\n".join(rest) + " ").split("\n-")]
        else:
            values = _split_commas(" ".join([first, *rest]))
        return [item for item in (_unquoted(value.strip()) for value in values) if item]


def field_spans(lines: list[str]) -> dict[str, tuple[int, int]]:
    """Each key, in lower case, with the range of lines that holds it."""
    spans: dict[str, tuple[int, int]] = {}
    key, margin = "", None
    for number, line in enumerate(lines):
        content = line.lstrip()
        indent = len(line) - len(content)
        name = _key_in(content)
        if name and (margin is None or indent <= margin):
            key, margin = name.lower(), indent
            spans[key] = (number, number + 1)
        elif key and content and not (content[0] == "#" and indent == margin):
            spans[key] = (spans[key][0], number + 1)
    return spans


def _key_in(line: str) -> str:
    """As in YAML a key may be any few words, if a space follows the colon. One plain word needs no space."""
    name, colon, value = line.partition(":")
    name = name.rstrip().strip("\"'")
    if not colon or line[0] in "-#":
        return ""
    is_phrase = value[:1] in ("", " ", "\t") and name[:1] not in "*>[`" and len(name.split()) <= _MOST_WORDS_IN_A_KEY
    return name if is_phrase or name.replace("-", "_").isidentifier() else ""


def _without_comment(line: str) -> str:
    value, mark, comment = line.partition(" # ")
    is_quoted = any(value.count(quote) % 2 and quote in comment for quote in "\"'")
    return line if is_quoted or not mark else value


def _read_fields(lines: list[str]) -> dict[str, list[str]]:
    """Tools spell one key with hyphens, spaces or underscores."""
    return {
        key.replace("-", "_").replace(" ", "_"): [lines[start].partition(":")[2], *lines[start + 1 : end]]
        for key, (start, end) in field_spans(lines).items()
    }


def _find_block(lines: list[str]) -> tuple[int, int] | None:
    in_comment = after_heading = False
    for number, line in enumerate(map(str.strip, lines)):
        if in_comment or line.startswith("<!--"):
            in_comment = "-->" not in line
        elif line.startswith("#"):
            after_heading = True
        elif line == "---":
            return _close_block(lines, number + 1, after_heading)
        elif line:
            break
    return None


def _close_block(lines: list[str], start: int, after_heading: bool) -> tuple[int, int] | None:
    """A rule of dashes may also be plain Markdown: it opens front matter only when a key follows it."""
    end = next((number for number in range(start, len(lines)) if lines[number].rstrip() in ("---", "...")), None)
    first = next((line for line in lines[start:end] if line.strip() and not line.lstrip().startswith("#")), None)
    keys = field_spans([first or ""])
    known = not _KNOWN_KEYS.isdisjoint(keys)
    if end is None:
        if known and not after_heading:
            raise UserError("its front matter has no closing --- line")
        return None
    # A first key of several words could be a sentence, so it takes a plain key further down to settle it.
    has_plain_key = any(" " not in key for key in field_spans(lines[start:end]))
    is_block = known if after_heading else known or (bool(keys) and has_plain_key) or end == start
    return (start, end) if is_block else None


def _split_commas(value: str) -> list[str]:
    value = value.strip()
    if value.startswith("[") and "]" in value:
        value = value[1 : value.rindex("]")]
    if '"' not in value and "'" not in value:
        return value.split(",")
    return re.findall(r"""\s*("(?:[^"\\]|\\.)*"(?=\s*(?:,|$))|'(?:[^']|'')*'(?=\s*(?:,|$))|[^,]+)""", value)


def _unquoted(value: str) -> str:
    quote = value[:1]
    if len(value) < 2 or quote not in "\"'" or value[-1] != quote:
        return "" if value in _NULLS else value
    if quote == "'":
        return value if "'" in value[1:-1].replace("''", "") else value[1:-1].replace("''", "'")
    try:
        return visible(json.loads(value, strict=False))
    except ValueError:
        # Either a stray backslash, or two quoted phrases with plain text between them.
        return value if '"' in value[1:-1].replace('\\"', "") else value[1:-1].replace('\\"', '"')
