"""YAML or TOML front matter, read line by line, since real notes are often not valid YAML."""

from __future__ import annotations

import json
import re
from collections import namedtuple
from collections.abc import Callable

from memory.errors import UserError
from memory.notes.note import first_word
from memory.text.strings import visible

# The lines from `start` up to `end` hold the field. A nested one is under `metadata`, or in a TOML table.
Field = namedtuple("Field", "key start end is_nested")

_KNOWN_KEYS = frozenset(
    "name title description type tags cues status supersedes expires date date_created date_modified"
    " files before avoid errors pinned".split()
)
_BLOCK_SCALARS = ("|", "|-", "|+", ">", ">-", ">+")
_MAX_WORDS_IN_A_KEY = 5
_TOML_TABLES = ("metadata", "extra", "params", "taxonomies")

_QUOTED = r""""(?:[^"\\]|\\.){0,2000}"|'(?:[^']|''){0,2000}'|“[^“”]*”|\u2018[^\u2018]{0,2000}?\u2019|`[^`]*`"""
_REGEX = r"/(?:\\.|\[[^\[\]]*\]|[^/\\\[]){1,2000}/(?:i|g|gi|ig)?"
_BRACKETED = r"\([^()]*\)|\[[^\[\]]*\]|\{(?:[^{}]|\{[^{}]*\})*\}"
# A comma or a "#" inside quotes, slashes or brackets is part of the item.
_ITEM = re.compile(rf"(?:{_QUOTED}|{_REGEX})(?=\s*(?:,|$))|(?=\S)(?:{_BRACKETED}|[^,])+")
_COMMENT = re.compile(rf"(?:^|(?<=[\s,\[]))(?:{_QUOTED}|{_REGEX})(?=[\s,\]]|$)|(?<=\S\s)\s?(#\s)")
_INLINE_FIELD = re.compile(rf"""(?:^|,)\s*["']?([\w-]+)["']?:((?:{_QUOTED}|{_BRACKETED}|[^,])*)""")
_CLOSING_QUOTES = {"“": "”", "\u2018": "\u2019", "`": "`"}


class FrontMatter:
    """The fields of a Markdown text with `\\n` line ends, and the body after them. Keys are in lower_case."""

    def __init__(self, text: str) -> None:
        lines = text.split("\n")
        # The lines between the two fences; None when the text has no front matter.
        self.span = _find_block(lines)
        start, end = self.span or (0, -1)
        self.is_toml = bool(self.span) and lines[start - 1].strip() == "+++"
        self.body = "\n".join(lines[end + 1 :]).strip()
        self.fields = _toml_fields(lines, start, end) if self.is_toml else _yaml_fields(lines, start, end)
        # The lines of each occurrence of a key. One at the top level hides a nested one.
        self._values: dict[str, list[list[str]]] = {}
        top_level = {field.key for field in self.fields if not field.is_nested}
        for key, start, end, is_nested in self.fields:
            if not (is_nested and key in top_level):
                value = [lines[start].partition("=" if self.is_toml else ":")[2], *lines[start + 1 : end]]
                self._values.setdefault(key, []).append(_from_toml(value) if self.is_toml else value)
        if "metadata" in self._values:
            self._values = {**_inline_fields(self.text("metadata")), **self._values}

    def present(self, keys: tuple[str, ...]) -> list[str]:
        return [key for key in keys if key in self._values]

    def text(self, *keys: str) -> str:
        """The first of these fields that has a value, on one line."""
        for key in keys:
            if key in self._values:
                first, *rest = map(str.strip, self._values[key][-1])
                if value := _unquoted(" ".join(filter(None, rest if first in _BLOCK_SCALARS else [first, *rest]))):
                    return value
        return ""

    def is_true(self, *keys: str) -> bool:
        return self._has_word(keys, ("true", "yes", "on", "1"))

    def is_false(self, *keys: str) -> bool:
        return self._has_word(keys, ("false", "no", "off", "0"))

    def items(self, *keys: str) -> tuple[str, ...]:
        """The items of these fields, each a block list, `[a, b]`, or values with commas between them."""
        return self._items(keys, _unquoted, has_comments=False)

    def names(self, *keys: str) -> tuple[str, ...]:
        """Items that are not prose, so " # " after one starts a comment."""
        return self._items(keys, _unquoted, has_comments=True)

    def patterns(self, *keys: str) -> tuple[str, ...]:
        """Names in which a backslash is literal, and which may be in curly quotes or backticks."""
        return self._items(keys, _unquoted_pattern, has_comments=True)

    def _has_word(self, keys: tuple[str, ...], words: tuple[str, ...]) -> bool:
        if self._values.keys().isdisjoint(keys):
            return False
        return any((first_word(value) or value) in words for value in map(self.text, keys))

    def _items(self, keys: tuple[str, ...], unquote: Callable[[str], str], has_comments: bool) -> tuple[str, ...]:
        if self._values.keys().isdisjoint(keys):
            return ()
        items = [item for key in keys for lines in self._values.get(key, ()) for item in _list(lines, has_comments)]
        return tuple(filter(None, map(unquote, items)))


def _find_block(lines: list[str]) -> tuple[int, int] | None:
    """Only comments and headings may come before front matter."""
    in_comment = after_heading = False
    for number, line in enumerate(map(str.strip, lines)):
        if in_comment or line.startswith("<!--"):
            in_comment = "-->" not in line
        elif line.startswith("#"):
            after_heading = True
        elif line in ("---", "+++"):
            return _close_block(lines, number + 1, line, after_heading)
        elif line:
            break
    return None


def _close_block(lines: list[str], start: int, fence: str, after_heading: bool) -> tuple[int, int] | None:
    """A line of dashes may be a horizontal rule: it opens front matter only if a key follows it."""
    closings, key_in = ((fence,), _toml_key) if fence == "+++" else ((fence, "..."), _yaml_key)
    end = next((number for number in range(start, len(lines)) if lines[number].rstrip() in closings), None)
    content = (line for line in map(str.strip, lines[start:end]) if line and line[0] != "#")
    first = key_in(next(content, "#"))
    is_known = _normalised(first) in _KNOWN_KEYS
    if end is None and is_known and not after_heading:
        raise UserError(f"its front matter has no closing {fence} line")
    # A first key of several words could be a sentence, so it needs a one-word key further down.
    has_keys = first and any(key and " " not in key for key in (first, *map(key_in, content)))
    if end is None or not (is_known or (not after_heading and (has_keys or end == start))):
        return None
    # If the text below starts with the same label, such as "Lesson:", the dashes only separate a log's entries.
    below = next(filter(None, map(str.strip, lines[end + 1 :])), "#")
    return None if first.istitle() and key_in(below) == first and fence in lines[end + 1 :] else (start, end)


def _yaml_fields(lines: list[str], start: int, end: int, is_nested: bool = False) -> list[Field]:
    fields: list[Field] = []
    margin = None
    for number in range(start, end):
        content = lines[number].lstrip()
        indent = len(lines[number]) - len(content)
        if content and (margin is None or indent <= margin) and (key := _yaml_key(content)):
            fields.append(Field(_normalised(key), number, number + 1, is_nested))
            margin = indent
        elif content and fields and not (content[0] == "#" and indent == margin):
            fields[-1] = fields[-1]._replace(end=number + 1)
    parents = [field for field in fields if field.key == "metadata" and not is_nested]
    return fields + [field for parent in parents for field in _yaml_fields(lines, parent.start + 1, parent.end, True)]


def _inline_fields(value: str) -> dict[str, list[list[str]]]:
    """Those in `{key: value, ...}`."""
    found = _INLINE_FIELD.findall(value[1:-1]) if value[:1] + value[-1:] == "{}" else []
    return {_normalised(key): [[text]] for key, text in found}


def _yaml_key(line: str) -> str:
    """A key may be a few words if a space follows the colon. One plain word needs no space."""
    name, colon, value = line.partition(":")
    if not colon or line[0] in "-#":
        return ""
    name = name.rstrip().strip("\"'")
    if name.replace("-", "_").isidentifier():
        return name
    is_phrase = value[:1] in ("", " ", "\t") and name[:1] not in "*>[`" and len(name.split()) <= _MAX_WORDS_IN_A_KEY
    return name if is_phrase else ""


def _toml_fields(lines: list[str], start: int, end: int) -> list[Field]:
    """A table's header is a field too, with its brackets in its key."""
    fields: list[Field] = []
    table, in_string = "", False
    for number in range(start, end):
        line = lines[number].strip()
        if not in_string and (header := re.match(r"\[+([\w.-]+)\]+(?: |$)", line)):
            table = header[1].lower()
            fields.append(Field(f"[{table}]", number, number + 1, True))
        elif not in_string and (key := _normalised(_toml_key(line))):
            key = key if table in ("", *_TOML_TABLES) else f"{table}.{key}"
            fields.append(Field(key, number, number + 1, bool(table)))
        elif fields and line and (in_string or line[0] != "#"):
            fields[-1] = fields[-1]._replace(end=number + 1)
        in_string ^= bool((line.count('"""') + line.count("'''")) % 2)
    return fields


def _toml_key(line: str) -> str:
    found = re.match(r"""["']?([\w.-]+)["']?\s*=""", line)
    return found[1] if found else ""


def _from_toml(lines: list[str]) -> list[str]:
    """Apart from its multi-line strings, a TOML value reads as YAML."""
    text = "\n".join(lines).strip()
    if text[:3] in ('"""', "'''"):
        return ["|", *text[3:].partition(text[:3])[0].split("\n")]
    return list(map(_uncommented, lines))


def _normalised(key: str) -> str:
    return key.lower().replace("-", "_").replace(" ", "_")


def _list(lines: list[str], has_comments: bool) -> list[str]:
    first, *rest = map(str.strip, lines)
    if first in _BLOCK_SCALARS:
        return rest
    rest = [line for line in rest if line and line[0] != "#"]
    clean = _uncommented if has_comments else str.strip
    if rest and first[:1] in ("", "#") and (bullet := re.match(r"-(?!-)|[*•](?= )", rest[0])):
        items = ("\n" + "\n".join(rest)).split("\n" + bullet[0])
        return [" ".join(map(clean, item.split("\n"))).strip() for item in items]
    value = " ".join(map(clean, rest if rest and first[:1] == "#" else [first, *rest])).strip()
    if not has_comments and value[:1] == "[":
        value = value if value[-1] == "]" else _uncommented(value)
    return [item.strip() for item in _ITEM.findall(value[1:-1] if value[:1] == "[" and value[-1] == "]" else value)]


def _uncommented(line: str) -> str:
    line = line.strip()
    comments = (found for found in _COMMENT.finditer(line) if found[1]) if "#" in line else ()
    return next((line[: found.start()].rstrip() for found in comments), line)


def _unquoted(value: str) -> str:
    quote, inner = value[:1], value[1:-1]
    if len(value) < 2 or quote not in "\"'" or value[-1] != quote:
        return "" if value in ("null", "~") else value
    if quote == "'":
        return value if "'" in inner.replace("''", "") else inner.replace("''", "'")
    try:
        return visible(json.loads(value, strict=False))
    except ValueError:
        # Either a stray backslash, or two quoted phrases with plain text between them.
        return value if '"' in inner.replace('\\"', "") else inner.replace('\\"', '"')


def _unquoted_pattern(value: str) -> str:
    # Text copied from a web page may have no-break spaces, which no command has.
    value = value.replace("\xa0", " ")
    if len(value) > 1 and _CLOSING_QUOTES.get(value[0]) == value[-1]:
        value = value[1:-1]
    elif value[:1] == value[-1:] == '"' and re.search(r"\\[bfnrt]", value.replace("\\\\", "")):
        # In "/\bfoo\b/" or "src\new", nobody means a backspace or a line break.
        value = value[1:-1].replace('\\"', '"')
    else:
        value = _unquoted(value)
    # Case is always ignored, so JavaScript's flags add nothing.
    return value.rstrip("gi") if re.fullmatch(_REGEX, value) else value
