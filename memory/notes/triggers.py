"""The syntax of a note's triggers: what each value matches, its keyword, and why it might never match."""

from __future__ import annotations

import re
import time
from math import comb

from memory.text.globs import MAX_PATTERN_CHARS, covers, longest_literal, pattern_problem
from memory.text.shell import Command, commands_in, is_assignment, may_be_option_value, name_and_version, program_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.note import Note

TRIGGER_FIELDS = ("before", "files", "avoid", "errors")
MAX_VALUES = 50
MAX_VALUE_CHARS = MAX_PATTERN_CHARS
# `re` has no time limit, so an untrusted expression searches a line in windows that each take at most this many steps.
_MAX_REGEX_STEPS = 20_000_000
_WINDOW_SIZES = (2000, 1000, 400, 200, 120)
_REGEX_TOKEN = r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?(?:i?:|<?[=!]|P<\w+>)?|(?:[*+?]|\{\d*,?\d*\})[?+]?|."
# A model's `before` needs a subcommand for these programs, and may not name these tools.
_COMMON_PROGRAMS = frozenset(
    "git gh cd ls cat echo grep rg sed find head tail mkdir cp mv rm sudo sh bash npm npx pnpm yarn bun node python uv"
    " go cargo dotnet gradle gradlew mvn make docker edit write agent task glob powershell".split()
)
_COMMON_COMMANDS = frozenset(
    ("git status", "git diff", "git log", "git show", "git add", "npm run", "pnpm run", "uv run", "python -m")
)
_COMMON_OUTPUT = frozenset(
    "a an the is no not of to or such error errors failed failure fail fatal warning exception traceback exit code"
    " status found file directory command test tests build cannot invalid unknown ok permission"
    " denied timed out".split()
)
# A model's `files` may not cover every source file of one of these languages.
_SOURCE_ENDINGS = "py js jsx ts tsx go rs rb java kt cs c cpp php swift md".split()


def values_of(note: Note, field: str) -> list[str]:
    return [value for value in getattr(note, field)[:MAX_VALUES] if len(value) <= MAX_VALUE_CHARS]


def keywords_of(note: Note) -> set[tuple[str, str]]:
    """For each value, its field and some lower-case ASCII text that every match contains. That may be empty."""
    literals = {("pinned", "")} if note.pinned else set()
    for words in filter(None, map(prefix_words, values_of(note, "before"))):
        # The last plain word is the rarest: many commands have "git", but few have "push".
        plain = [program_name(words[0]), *(_bare(word) for word in words[1:] if word[0] != "-")]
        literals.add(("before", plain[-1]))
    literals |= {("files", longest_literal(pattern)) for pattern in values_of(note, "files") if pattern[:1] != "!"}
    for field in ("avoid", "errors"):
        literals |= {(field, _required_text(value)) for value in values_of(note, field)}
    return {(field, max(re.findall(r"[a-z0-9_.-]+", text.lower()), key=len, default="")) for field, text in literals}


def trigger_problems(note: Note, *, trusted: bool | None = None) -> list[str]:
    """A sentence for each trigger that can never match. By default the note's store says whether it is trusted."""
    is_trusted = not note.store.from_repository if trusted is None else trusted
    problems = []
    for field in TRIGGER_FIELDS:
        values = getattr(note, field)
        if len(values) > MAX_VALUES:
            problems.append(f"`{field}` has more than {MAX_VALUES} values, and the rest are ignored; split the note")
        for value in values[:MAX_VALUES]:
            if problem := value_problem(field, value, is_trusted):
                problems.append(f"`{field}: {value[:80]}` can never match: {problem}")
    if note.files and all(pattern.startswith("!") for pattern in note.files):
        problems.append("`files` can never match: it only excludes; add the files that the note is about")
    return problems


def is_too_broad(field: str, value: str) -> bool:
    """For a trigger that a model wrote: True if it would fire on nearly everything, or could never fire."""
    if value_problem(field, value, is_trusted=False):
        return True
    if field == "before":
        plain = " ".join(program_name(word).lower() for word in prefix_words(value))
        is_wild = "*" in plain and len(plain.replace("*", "").removeprefix("mcp__")) < 6
        return is_wild or plain in _COMMON_PROGRAMS | _COMMON_COMMANDS
    if field == "files":
        return any(covers([value], f"src/any.{ending}") for ending in _SOURCE_ENDINGS)
    words = re.findall(r"\w+", _required_text(value))
    # One word is too little, unless it is a code such as EADDRINUSE or TS2345, or a long name.
    is_plain_word = len(words) == 1 and bool(re.fullmatch("[A-Za-z]{1,15}", words[0])) and not words[0].isupper()
    return is_plain_word or sum(len(word) for word in words if word.lower() not in _COMMON_OUTPUT) < 4


def prefix_words(prefix: str) -> list[str]:
    """The words of a `before` as people type it: in quotes or backticks, after a `$`, or as a permission rule."""
    prefix = re.sub("[`\"'\u2018\u2019\u201c\u201d]", "", prefix).strip().removeprefix("$ ")
    if prefix.startswith("Bash(") and prefix.endswith(")"):
        prefix = prefix[len("Bash(") : -1]
    words = prefix.removesuffix(":*").removesuffix(" *").split()
    # A placeholder at the end, as in "git tag <name>", stands for whatever follows.
    while len(words) > 1 and words[-1].startswith("<") and words[-1].endswith(">"):
        words.pop()
    return words


def names_tool(prefix: str, tool: str) -> bool:
    words = prefix_words(prefix)
    return len(words) == 1 and _wildcard_match(words[0], tool)


def starts_command(prefix: list[str], command: Command) -> bool:
    """A prefix of several words is looked for among all the words, which sees through any wrapper."""
    words = command.words
    if not prefix or any(option in words and option not in prefix for option in ("--help", "-help")):
        return False
    places = range(len(words)) if len(prefix) > 1 and not command.is_passive else command.programs
    starts = [at for at in places if _is_same_program(prefix[0], words[at])]
    return any(_has_arguments(words[at + 1 :], prefix[1:]) for at in starts[:MAX_VALUES])


def count_matches(value: str, text: str, *, is_trusted: bool, deadline: float = float("inf")) -> int:
    """How often an `avoid` or `errors` value occurs. Raises TimeoutError past `deadline`, in processor time."""
    if time.process_time() > deadline:
        raise TimeoutError
    expression = regex_in(value)
    if not expression:
        words = (re.sub("['\u2019]", "['\u2019]", re.escape(word)) for word in value.split())
        opens, closes = (_is_word_character(char) for char in (value.strip()[:1], value.strip()[-1:]))
        literal = r"(?<![\w])" * opens + r"\s+".join(words) + r"(?![\w])" * closes
        return len(re.findall(literal, text, re.IGNORECASE)) if value.strip() else 0
    if value_problem("avoid", value, is_trusted):
        return 0
    size, count = _WINDOW_SIZES[0] if is_trusted else _window_size(expression), 0
    pattern, step = re.compile(expression, re.IGNORECASE), size // 2
    for line in text.split("\n"):
        # The windows overlap by half, and a match counts in the one in whose first half it starts.
        for start in range(0, len(line), step):
            if time.process_time() > deadline:
                raise TimeoutError
            matches = pattern.finditer(line, start, start + size)
            count += len([match for match in matches if match[0] and match.start() < start + step])
    return count


def value_problem(field: str, value: str, is_trusted: bool) -> str:
    if len(value) > MAX_VALUE_CHARS:
        return f"it is longer than {MAX_VALUE_CHARS} characters"
    if field == "before":
        return _prefix_problem(prefix_words(value))
    if field == "files":
        if value.startswith("~") or ".." in value.split("/"):
            return "a pattern starts at the project's root, and stays inside it"
        return pattern_problem(value) and f"it {pattern_problem(value)}"
    expression = regex_in(value)
    try:
        re.compile(expression)
    except (re.error, OverflowError, RecursionError) as error:
        return f"it is not a valid regular expression ({error})"
    if expression and not is_trusted and not _window_size(expression):
        return "a shared regular expression may not repeat a group, refer back to one, or have many repeats"
    return "" if value.strip() else "it is empty"


def _prefix_problem(words: list[str]) -> str:
    if words == ["Read"]:
        return "reading cannot be blocked; use `files`"
    if regex_in(" ".join(words)):
        return "only `avoid` and `errors` take a regular expression"
    if not words or words[0].startswith("-"):
        return "it must start with a program or a tool's name; for an option alone, use `avoid`"
    commands = commands_in(" ".join(words))
    if len(commands) != 1 or len(commands[0].words) != len(words):
        return "give the start of one command, without pipes, redirections or brackets"
    return ""


def _is_same_program(wanted: str, word: str) -> bool:
    """python3 is also python and python3.12, but not python2."""
    (wanted_name, wanted_version), (name, version) = name_and_version(wanted), name_and_version(word)
    shorter, longer = sorted((wanted_version, version), key=len)
    return _wildcard_match(wanted_name, name) and (not shorter or f"{longer}.".startswith(f"{shorter}."))


def _has_arguments(arguments: list[str], wanted: list[str]) -> bool:
    """Options may come between the wanted words, as in `git -C . push`, and wanted options may come anywhere."""
    option_values = {pair for pair in zip(arguments, arguments[1:]) if pair[0].startswith("-")}
    plain, at = [pair[1] for pair in zip(["", *wanted], wanted) if pair[1][0] != "-" and pair not in option_values], 0
    for word in plain:
        while at < len(arguments) and not _wildcard_match(_bare(word), _bare(arguments[at])):
            if not (arguments[at][:1] == "-" or is_assignment(arguments[at]) or may_be_option_value(arguments, at)):
                return False
            at += 1
        if at == len(arguments):
            return False
        at += 1
    asks_for_help = bool(plain) and arguments[at:] == ["-h"] and "-h" not in wanted
    return not asks_for_help and all(_has_option(arguments, word) for word in wanted if word.startswith("-"))


def _has_option(arguments: list[str], option: str) -> bool:
    if option.startswith("--") or not option[1:].isalpha():
        return any(_wildcard_match(option, word) or word.partition("=")[0] == option for word in arguments)
    letters = "".join(word[1:] for word in arguments if word.startswith("-") and word[1:].isalpha())
    return set(option[1:]) <= set(letters)


def _bare(argument: str) -> str:
    """Without "./" and without a version such as "@latest"."""
    argument = argument.removeprefix("./")
    return argument[:1] + argument[1:].partition("@")[0]


def _wildcard_match(pattern: str, text: str) -> bool:
    """Only `*` is special. Unlike `fnmatch` on Python 3.9, it takes linear time for any pattern."""
    if "*" not in pattern:
        return pattern == text
    first, *middle, last = pattern.split("*")
    at = len(first)
    for piece in middle:
        at = text.find(piece, at)
        if at < 0:
            return False
        at += len(piece)
    return text.startswith(first) and text[at:].endswith(last)


def _is_word_character(char: str) -> bool:
    """False in scripts that are written without spaces, which have no word boundaries."""
    return (char.isalnum() or char == "_") and not ("\u0e00" <= char <= "\u0eff" or char >= "\u2e80")


def regex_in(value: str) -> str:
    """The text between slashes, or "". Case is always ignored, so the flags that people add change nothing."""
    found = re.fullmatch(r"/(?:\(\?[ims]+\))?(.+)/g?i?", value.strip(), re.DOTALL)
    return found[1] if found else ""


def _required_text(value: str) -> str:
    """Of a regular expression, the literal runs outside its groups, with spaces between them."""
    expression = regex_in(value)
    if not expression:
        return value
    pieces, depth = [" "], 0
    for token in re.findall(_REGEX_TOKEN, expression, re.DOTALL):
        depth += (token[0] == "(") - (token == ")")
        if (token == "|" and not depth) or token[:2] in ("\\x", "\\u", "\\U", "\\N", "\\0"):
            return ""
        if token[0] in "*?{":
            pieces[-1] = " "
        pieces.append(token if not depth and (token.isalnum() or token in "_-") else " ")
    return "".join(pieces)


def _window_size(expression: str) -> int:
    """How many characters an untrusted expression may search at a time, or 0 if it is refused."""
    repeats, branches, previous = 0, 1, ""
    # The number of alternatives in each open group.
    groups = [1]
    for token in re.findall(_REGEX_TOKEN, expression, re.DOTALL):
        is_counted = token[0] == "{" and len(token) > 1
        if ((is_counted or token[0] in "*+") and previous == ")") or re.fullmatch(r"\\[1-9]", token) or token == "(?":
            return 0
        repeats += token[0] in "*+" or (is_counted and "," in token)
        branches *= 2 if token[0] == "?" else 1
        if token[0] == "(":
            groups.append(1)
        elif token == "|":
            groups[-1] += 1
        elif token == ")" and len(groups) > 1:
            branches *= groups.pop()
        previous = token
    # A search tries every start, and every way to share the rest of the window among the repeats.
    steps = ((size, branches * groups[0] * comb(size + repeats + 1, repeats + 1)) for size in _WINDOW_SIZES)
    return next((size for size, count in steps if count <= _MAX_REGEX_STEPS), 0)
