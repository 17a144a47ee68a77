"""The commands that a line of shell would run. Good enough for a reminder: nothing is expanded."""

from __future__ import annotations

MAX_CHARS = 100_000
_LONGEST_PREFIX = 200
_DEEPEST = 8
_KEYWORDS = frozenset("! { if then elif else while until do".split())
_SHELLS = ("sh", "bash", "zsh", "dash")
# Each runs the command that follows it and its options.
_WRAPPERS = frozenset("sudo doas env exec time timeout nice nohup xargs watch npx bunx uvx".split())
_RUNNERS = (["uv", "run"], ["poetry", "run"], ["bundle", "exec"], ["pnpm", "exec"], ["python", "-m"], ["python3", "-m"])


def commands_in(script: str, depth: int = 0) -> list[list[str]]:
    """The words of each, without quotes or leading variables. A wrapped command is there with and without `sudo`."""
    scanner = _Scanner(script[:MAX_CHARS])
    scanner.read_commands("", depth)
    return [form for words in scanner.commands for form in _unwrapped(words, depth)]


def starts_with(words: list[str], prefix: list[str]) -> bool:
    """Options may come between the prefix's words, as in `git -C . push`, and its own options may come later."""
    if not words or not prefix or program_name(words[0]) != program_name(prefix[0]):
        return False
    rest = words[1:]
    for wanted in (word for word in prefix[1:] if not word.startswith("-")):
        at = next((at for at, word in enumerate(rest) if word == wanted or not _is_option_or_value(rest, at)), None)
        if at is None or rest[at] != wanted:
            return False
        rest = rest[at + 1 :]
    return all(_has_option(words, word) for word in prefix[1:] if word.startswith("-"))


def prefix_words(prefix: str) -> list[str]:
    """As people write one: perhaps in backticks, or ending in a star as in a permission rule."""
    return (
        prefix[:_LONGEST_PREFIX]
        .strip("` ")
        .removesuffix("*")
        .removesuffix(":")
        .replace('"', "")
        .replace("'", "")
        .split()
    )


def program_name(word: str) -> str:
    return word.replace("\\", "/").rpartition("/")[2].removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat")


def _is_option_or_value(words: list[str], at: int) -> bool:
    option = words[at - 1] if at else ""
    may_be_a_value = option.startswith("-") and "=" not in option and not option.startswith("--no-")
    return words[at].startswith("-") or may_be_a_value


def _has_option(words: list[str], option: str) -> bool:
    if option.startswith("--") or not option[1:].isalpha():
        return any(word.partition("=")[0] == option or word == option for word in words)
    letters = "".join(word[1:] for word in words if word.startswith("-") and word[1:].isalpha())
    return set(option[1:]) <= set(letters)


def _unwrapped(words: list[str], depth: int) -> list[list[str]]:
    start = next((at for at, word in enumerate(words) if word not in _KEYWORDS and not _is_assignment(word)), None)
    if start is None or depth > _DEEPEST:
        return []
    words = words[start:]
    program, inner = program_name(words[0]), []
    operands = [at for at in range(1, len(words)) if not words[at].startswith("-") and not words[at][:1].isdigit()]
    if operands and (program == "eval" or (program in _SHELLS and _has_option(words, "-c"))):
        inner = commands_in(" ".join(words[1:]) if program == "eval" else words[operands[0]], depth + 1)
    elif [program, *words[1:2]] in _RUNNERS or (program == "command" and operands[:1] == [1]):
        inner = _unwrapped(words[1 if program == "command" else 2 :], depth + 1)
    elif operands and (program in _WRAPPERS or program in _SHELLS):
        # After -u and the like, the first operand is that option's value.
        has_value = words[operands[0] - 1] in ("-u", "-g", "-I", "-C", "-s") and len(operands) > 1
        inner = _unwrapped(words[operands[1 if has_value else 0] :], depth + 1)
    return [words, *inner]


def _is_assignment(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and name.isidentifier()


class _Scanner:
    """`shlex` knows neither here-documents nor `$(...)`, and Claude's commit messages are full of both."""

    def __init__(self, script: str) -> None:
        self.commands: list[list[str]] = []
        self._script, self._at = script, 0

    def read_commands(self, closing: str, depth: int) -> None:
        words: list[str] = []
        delimiters: list[str] = []
        while (char := self._peek()) and char != closing:
            if char == "#":
                self._read_until("\n")
            elif char in "<>":
                operator = self._read_while("<>&-")
                self._read_while(" \t")
                target = self._read_word(closing, depth)
                delimiters += [target] if operator in ("<<", "<<-") else []
            elif char in " \t\r" or self._script.startswith("\\\n", self._at):
                self._at += 2 if char == "\\" else 1
            elif char in ";&|()\n":
                self._at += 1
                self.commands.append(words)
                words = []
                if char == "(":
                    self._read_nested(")", depth)
                while char == "\n" and delimiters:
                    self._skip_document(delimiters.pop(0))
            else:
                words.append(self._read_word(closing, depth))
        self.commands.append(words)
        self._at += 1

    def _read_word(self, closing: str, depth: int) -> str:
        pieces, is_quoted = [], False
        while (char := self._peek()) and (is_quoted or char not in " \t\r\n;&|()<>" + closing):
            self._at += 1
            if char == "\\":
                pieces.append(self._peek().strip("\n"))
                self._at += 1
            elif char == '"':
                is_quoted = not is_quoted
            elif char == "'" and not is_quoted:
                pieces.append(self._read_until("'"))
                self._at += 1
            elif char == "`":
                self._read_nested("`", depth)
            elif char == "$" and self._peek() == "(":
                self._at += 1
                self._read_nested(")", depth)
            else:
                pieces.append(char)
        return "".join(pieces)

    def _read_nested(self, closing: str, depth: int) -> None:
        if depth < _DEEPEST:
            self.read_commands(closing, depth + 1)

    def _skip_document(self, delimiter: str) -> None:
        while self._peek():
            line = self._read_until("\n")
            self._at += 1
            if line.strip() == delimiter:
                return

    def _peek(self) -> str:
        return self._script[self._at : self._at + 1]

    def _read_until(self, char: str) -> str:
        start, end = self._at, self._script.find(char, self._at)
        self._at = len(self._script) if end < 0 else end
        return self._script[start : self._at]

    def _read_while(self, chars: str) -> str:
        start = self._at
        while self._peek() and self._peek() in chars:
            self._at += 1
        return self._script[start : self._at]
