"""What a shell script would run, read and write. Nothing is expanded, which is good enough for a reminder."""

from __future__ import annotations

import re
from collections import namedtuple

MAX_CHARS = 100_000
_MAX_DEPTH = 8
_KEYWORDS = frozenset("! { } if then elif else fi while until do done".split())
_SHELLS = frozenset("sh bash zsh dash ksh su nix-shell pwsh powershell".split())
_SCRIPT_OPTION = "-[a-z]{0,3}c[a-z]{0,2}|--?command|--run"
# Programs that run the program named after their options.
_WRAPPERS = _SHELLS | frozenset(
    "sudo doas env command time timeout nice nohup stdbuf xargs watch source ."
    " npx bunx uvx pnpm yarn bun python py node".split()
)
# Arguments that do the same, as in `uv run` or `find -exec`.
_RUN_WORDS = frozenset(("run", "exec", "dlx", "-exec", "--"))
# The word after one of these names a package, and is not run.
_PACKAGE_WORDS = frozenset(("add", "install", "remove", "--with", "--from", "--package"))
_CONTAINER_TOOLS = frozenset(("docker", "podman", "docker-compose"))
# Viewers show or search the files that they name. The first argument of a searcher is its pattern or script.
_SEARCHERS = frozenset("grep egrep fgrep rg ag sed awk jq yq select-string".split())
_VIEWERS = _SEARCHERS | frozenset("cat bat head tail less more nl tac diff cut sort uniq get-content gc".split())
_GIT_VIEWERS = frozenset("diff show log grep blame status".split())
# These only print or look up their arguments, and open no file.
_PRINTERS = frozenset("echo printf man tldr which whereis type help cd pwd ls wc find for true write-host".split())
_POWERSHELL_WRITERS = frozenset(("set-content", "add-content", "out-file"))

# What is left open runs to the end, so that no text is read twice.
_POWERSHELL_PIECES = r"""(?sx)(?P<text>@(?P<quote>['"])\n.*?(?:\n(?P=quote)@|\Z))
    |(?P<comment><\#.*?(?:\#>|\Z)|(?<!\S)\#[^\n]*)
    |(?P<literal>'[^']*'?|[$@]\{[^}]*\}?)
    |(?P<border>[{}]|\$[\w:]+[ ]*\+?=)
    |"(?:`.|[^"`])*"?|`.|\\"""


class Command(namedtuple("Command", "words programs outputs source subshells")):
    """One simple command of a script."""

    __slots__ = ()
    # Without their quotes.
    words: list[str]
    # The places in `words` that may name a program: `sudo git push` has two.
    programs: list[int]
    # The files that its output is redirected to.
    outputs: list[str]
    source: str
    # A number for each subshell that it runs in, the outermost first.
    subshells: tuple[int, ...]

    @property
    def inner(self) -> list[str]:
        """The words from the wrapped program on, which is given by its name in lower case."""
        names = ((at, program_name(self.words[at]).lower()) for at in self.programs)
        at, name = next(((at, name) for at, name in names if name not in _WRAPPERS), (len(self.words), ""))
        return [name, *self.words[at + 1 :]]

    @property
    def is_viewer(self) -> bool:
        """True if it only shows or searches files."""
        name, *arguments = self.inner
        if name == "git":
            return _git_subcommand(arguments) in _GIT_VIEWERS and not self.outputs
        return name in _VIEWERS and not self.writes

    @property
    def is_passive(self) -> bool:
        """True if it changes nothing, and runs none of its arguments."""
        name, *arguments = self.inner
        acts = bool(self.outputs) or "-exec" in arguments or "-delete" in arguments
        return self.is_viewer or (not acts and (name in _PRINTERS or not self.programs))

    @property
    def reads(self) -> list[str]:
        name, *arguments = self.inner
        if name == "git":
            # `git show HEAD:src/app.py` names a file too.
            return [word.rpartition(":")[2] for word in _operands(arguments)[1:]] if self.is_viewer else []
        return _operands(arguments)[name in _SEARCHERS :] if name in _VIEWERS else []

    @property
    def writes(self) -> list[str]:
        name, *arguments = self.inner
        operands = _operands(arguments)
        if name in ("sed", "perl") and any(re.match(r"-[a-zE]*i|--in-place", word) for word in arguments):
            return operands[1:] + self.outputs
        if name == "git" and operands[:1] in (["rm"], ["mv"]):
            return operands[1:] + self.outputs
        if name in ("tee", "rm", "mv"):
            return operands + self.outputs
        return (operands[-1:] if name == "cp" else operands[:1] if name in _POWERSHELL_WRITERS else []) + self.outputs


def commands_in(script: str, outer: tuple[int, ...] = ()) -> list[Command]:
    """Includes those in substitutions, and in a script that is handed to a shell or to `eval`."""
    scanner = _Scanner(script[:MAX_CHARS])
    scanner.read_commands("", outer)
    commands = []
    for words, outputs, documents, source, subshells in scanner.commands:
        command = Command(words, _program_places(words), outputs, source, subshells)
        commands.append(command)
        for inner in _inner_scripts(command, documents) if len(subshells) < _MAX_DEPTH else ():
            # Negative, since the scanner numbers its subshells by where they start.
            commands += commands_in(inner, (*subshells, -len(commands)))
    return commands


def from_powershell(script: str) -> str:
    """Respelled so that `commands_in` finds the same commands in it."""

    def respell(piece: re.Match[str]) -> str:
        if piece.lastgroup:
            return {"text": "''", "comment": " ", "border": ";"}.get(piece.lastgroup, piece[0])
        # The backtick escapes, and the backslash is an ordinary character.
        return re.sub(r"`(.?)|(\\)", r"\\\1\2", piece[0], flags=re.DOTALL)

    return re.sub(_POWERSHELL_PIECES, respell, script[:MAX_CHARS].replace("\r\n", "\n"))


def program_name(word: str) -> str:
    return name_and_version(word)[0]


def name_and_version(word: str) -> tuple[str, str]:
    """Without a folder, an ending or a package's tag: /usr/bin/pip3, pip.exe and pip@latest all have the name pip."""
    name = word.replace("\\", "/").rpartition("/")[2].partition("@")[0]
    name = name.removesuffix(".exe").removesuffix(".cmd").removesuffix(".bat") or word
    bare = name.rstrip("0123456789.") or name
    return bare, name[len(bare) :]


def may_be_option_value(words: list[str], at: int) -> bool:
    option = words[at - 1] if at else ""
    return option.startswith("-") and "=" not in option and not option.startswith("--no-") and option != "--"


def is_assignment(word: str) -> bool:
    return "=" in word and word.partition("=")[0].isidentifier()


def _operands(arguments: list[str]) -> list[str]:
    return [word for word in arguments if word and word[0] != "-" and not word.isdigit()]


def _git_subcommand(arguments: list[str]) -> str:
    pairs = zip(["", *arguments], arguments)
    return next((word for option, word in pairs if word[:1] != "-" and option not in ("-C", "-c")), "")


def _program_places(words: list[str]) -> list[int]:
    if words[:2] in (["command", "-v"], ["command", "-V"]):
        return []
    places: list[int] = []
    expects_program, names_container = True, False
    for at, word in enumerate(words):
        is_package = at > 0 and words[at - 1] in _PACKAGE_WORDS
        if word in _RUN_WORDS or words[at - 1 : at + 1] == ["bun", "x"]:
            first = program_name(words[places[0]]) if places else ""
            expects_program = first not in _VIEWERS | {"git", "echo", "printf"}
            names_container = first in _CONTAINER_TOOLS and len(places) == 1
        elif expects_program and not (
            word in _KEYWORDS or is_assignment(word) or is_package or word[:1] in "-0123456789"
        ):
            places.append(at)
            expects_program = program_name(word) in _WRAPPERS or may_be_option_value(words, at) or names_container
            names_container &= may_be_option_value(words, at)
    return places


def _inner_scripts(command: Command, documents: list[str]) -> list[str]:
    if command.is_passive:
        return []
    if command.inner[0] == "eval":
        return [" ".join(command.inner[1:])]
    if command.inner[0] == "ssh" and " " in command.words[-1]:
        return command.words[-1:]
    names = (at for at, word in enumerate(command.words) if program_name(word) in _SHELLS)
    shell = next(names, None)
    if shell is None:
        return []
    arguments = command.words[shell + 1 :]
    options = (at for at, word in enumerate(arguments) if re.fullmatch(_SCRIPT_OPTION, word.lower()))
    option = next(options, None)
    return documents if option is None else _operands(arguments[option:])[:1]


class _Scanner:
    """`shlex` knows neither here-documents nor `$(...)`, and Claude's commit messages are full of both."""

    def __init__(self, script: str) -> None:
        # Each has its words, the files that it redirects to, its here-documents, its source and its subshells.
        self.commands: list[tuple[list[str], list[str], list[str], str, tuple[int, ...]]] = []
        self._script, self._at = script, 0

    def read_commands(self, closing: str, subshells: tuple[int, ...]) -> None:
        # The here-documents that start after this line: each delimiter, and the list that takes the text.
        unread: list[tuple[str, list[str]]] = []
        while True:
            self._read_command(closing, subshells, unread)
            char = self._peek()
            self._at += 1
            if char in ("", closing):
                return
            if char == "(":
                self._read_nested(")", subshells)
            if char == "\n":
                for delimiter, documents in unread:
                    documents.append(self._read_document(delimiter))
                unread.clear()

    def _read_command(self, closing: str, subshells: tuple[int, ...], unread: list[tuple[str, list[str]]]) -> None:
        words: list[str] = []
        outputs: list[str] = []
        documents: list[str] = []
        start = self._at
        while (char := self._peek()) and char not in ";&|()\n" + closing:
            if char == "#":
                self._read_until("\n")
            elif char in "<>":
                # The 2 of `2>` is no argument.
                if words and words[-1].isdigit() and self._script[self._at - 1].isdigit():
                    words.pop()
                operator = self._read_while("<>&-")
                self._read_while(" \t")
                target = self._read_word(closing, subshells)
                if operator in ("<<", "<<-"):
                    unread.append((target, documents))
                elif operator == "<" and target:
                    words.append(target)
                elif operator in (">", ">>") and target and not target.startswith("/dev/") and target != "$null":
                    outputs.append(target)
            elif char in " \t\r" or self._script.startswith("\\\n", self._at):
                self._at += 2 if char == "\\" else 1
            else:
                words.append(self._read_word(closing, subshells))
        if words or outputs:
            self.commands.append((words, outputs, documents, self._script[start : self._at], subshells))

    def _read_word(self, closing: str, subshells: tuple[int, ...]) -> str:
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
                self._read_nested("`", subshells)
            elif char == "$" and self._peek() == "(":
                self._at += 1
                self._read_nested(")", subshells)
            else:
                pieces.append(char)
        return "".join(pieces)

    def _read_nested(self, closing: str, subshells: tuple[int, ...]) -> None:
        if len(subshells) < _MAX_DEPTH:
            self.read_commands(closing, (*subshells, self._at))

    def _read_document(self, delimiter: str) -> str:
        lines = []
        while self._peek():
            line = self._read_until("\n")
            self._at += 1
            if line.strip() == delimiter:
                break
            lines.append(line)
        return "\n".join(lines)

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
