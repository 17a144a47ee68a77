"""The check that needs no model: are the files and commands that a text names really in its source?"""

from __future__ import annotations

import re

_CODE_BLOCK = re.compile(r"```[^\n`]*\n(.*?)```", re.DOTALL)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
# A flag, a rooted or deep path, or a file name. "and/or", "e.g." and "Node.js" are prose.
_NAME = re.compile(
    r"--[a-z][\w-]+|(?:~|\.\.?)?/[\w.-]+(?:/[\w.-]+)*|[\w.-]+(?:/[\w.-]+){2,}"
    r"|(?![A-Z][a-z]+\.js)(?:[\w.-]+/)?[\w.-]*[\w-]{2}\.[a-z][a-z0-9]{0,5}|\.[a-z][\w.-]+"
)
_LONGEST_NAME = 300


def named_things(text: str) -> list[str]:
    """Whatever is set as code, and whatever is shaped like a path, a file name or a flag."""
    lines = [line.strip().removeprefix("$ ") for block in _CODE_BLOCK.findall(text) for line in block.split("\n")]
    prose = _CODE_BLOCK.sub(" ", text)
    spans = [span.strip() for span in _CODE_SPAN.findall(prose)]
    words = (word.lstrip("\"'([*").rstrip("\"')]*.,;:!?") for word in _CODE_SPAN.sub(" ", prose).split())
    shaped = [word for word in words if len(word) <= _LONGEST_NAME and _NAME.fullmatch(word)]
    return list(dict.fromkeys(filter(None, lines + spans + shaped)))


def missing_names(names: list[str], source: str) -> list[str]:
    """`npm install` is not in a source that only has `pnpm install`."""
    plain = " ".join(source.split())
    patterns = {name: re.escape(" ".join(name.split()).removeprefix("./")) for name in names}
    return [name for name, pattern in patterns.items() if not re.search(rf"{pattern}(?<!\w{pattern})(?!\w)", plain)]
