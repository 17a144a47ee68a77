"""When a note's own words ask for it: before a command, on a file, or always. Where they leave any doubt, never."""

from __future__ import annotations

import os
import re
from collections.abc import Collection

from memory.notes.note import Note
from memory.text.secrets import redact

_READ_CHARS = 2000
_SOMEONE = r"(?:(?:you|we|i|anyone|claude)(?:'re| are)? (?:ever )?)?"
_BEFORE = re.compile(
    rf"\bbefore {_SOMEONE}(?P<verb>(?:runs?|running|executes?|executing) )?(?:(?:an?|any|each|every|the) )?", re.I
)
_ON_TOUCHING = re.compile(
    rf"\b(?:when(?:ever)?|before|after|if|(?:any|each|every) time) {_SOMEONE}"
    r"(?:(?:touch|edit|modify|alter)(?:e?s|ing)?|(?:chang|updat)(?:es?|ing)|work(?:s|ing)? (?:on|in))"
    r" (?:(?:anything|(?:an? |any )?files?) (?:in|under|matching) |the |any )?",
    re.I,
)
_QUOTED = r"`[^`]+`|\"[^\"]+\"|'[^']+'|“[^”]+”"
_ITEM = re.compile(rf"{_QUOTED}|(?:\{{[^\s{{}}]*\}}|[^\s,;])+")
_JOINER = re.compile(r",? (?:or|and) |, ")
_PROGRAMS = frozenset("pytest rm rsync ssh scp psql mypy ruff eslint prettier tox ansible-playbook".split())
# These do too many things for the name alone to be meant.
_TOOLS = frozenset(
    "git gh npm npx pnpm yarn bun pip uv poetry cargo go make docker kubectl helm terraform tofu pulumi mvn gradle"
    " dotnet rails rake bundle composer alembic prisma".split()
)
_SUBCOMMANDS = frozenset(
    "add apply build checkout ci clean commit compose create db delete deploy destroy down fetch generate init"
    " install lint merge migrate plan pr prune publish pull push rebase release reset run stash sync tag test"
    " uninstall up update upgrade".split()
)
# These take one more word, as in `npm run build`.
_GROUPS = ("compose", "db", "pr", "run")
# With no object, or with a git word for one, these can only mean git. "Deploy" and "merge" may mean many commands.
_GIT_VERB = re.compile(
    r"(?:(?P<push>push(?:es|ing)?)|(?P<commit>commit(?:s|ting)?)|(?P<rebase>rebas(?:es?|ing)))"
    r"(?: (?:(?:on)?to )?(?:an? |the |your |any )?(?:anything|changes|code|branch|main|master|origin|remote))?"
    r"(?=[,.;:!]|$| or | (?:run|always|make sure)\b)",
    re.I,
)
_ALWAYS = re.compile(r"(?:please |you (?:must|should) )?always [a-z]", re.I)
_CONDITION = re.compile(r"\b(?:when(?:ever)?|if|unless|before|after|while|during|until|for|on)\b", re.I)
_EVERY_CONVERSATION = re.compile(r"(?:in|for) (?:every|each|all) (?:conversation|session|chat)s?[,:]", re.I)
_FILE_ENDINGS = tuple(".json .toml .yaml .yml .lock .xml .ini .cfg .txt .md .sql .py .rs .go .ts .sh".split())


def occasions_of(note: Note) -> list[str]:
    """When it asks to be given, in words."""
    occasions = [*(f"on {pattern}" for pattern in note.files), *(f"before {command}" for command in note.before)]
    return [*occasions, "at every start"] if note.pinned else occasions


def dropped_occasions(new: Note, replaced: list[Note]) -> list[str]:
    """A sentence for each note that asked to be given at a moment when its successor does not."""
    kept = occasions_of(new)
    dropped = {old.id: [each for each in occasions_of(old) if each not in kept] for old in replaced}
    return [f"Unlike {id}, it is not given {' or '.join(moments)}." for id, moments in dropped.items() if moments]


def fill_in_occasions(draft: Note, root: str, decided: Collection[str]) -> list[str]:
    """Set the fields that are empty and not `decided`, and say what was set. `root` is the project's."""
    text, said = " ".join(redact(draft.text)[:_READ_CHARS].split()), []
    if not draft.before and "before" not in decided:
        draft.before = commands_in(text)
        said += [f"set `before`, as its words ask: it is given before `{command}` runs" for command in draft.before]
    if not draft.files and "files" not in decided:
        draft.files = paths_in(text, root)
        said += [f"set `files`, as its words ask: it is given on reading or editing `{path}`" for path in draft.files]
    if not (draft.before or draft.files or draft.pinned or "pinned" in decided) and is_standing_order(text):
        draft.pinned = True
        said.append("set `pinned`, as its words ask: it is given in every conversation; `pinned: false` stops that")
    return said


def is_standing_order(text: str) -> bool:
    """It opens with "always" and sets no condition, or names every conversation."""
    sentence = re.split(r"[.!;:](?: |$)|,? (?:because|since) ", text, maxsplit=1)[0]
    return bool(_EVERY_CONVERSATION.match(text) or (_ALWAYS.match(sentence) and not _CONDITION.search(sentence)))


def commands_in(text: str) -> list[str]:
    commands = []
    for opening in _BEFORE.finditer(text):
        rest = text[opening.end() :]
        while True:
            command, rest = _command_at(rest, is_run=bool(opening["verb"]))
            if command:
                commands.append(command)
            # After a bare comma comes what is to be done, which is often a command too.
            joiner = re.match(r",? or ", rest)
            if not (command and joiner):
                break
            rest = rest[joiner.end() :]
    return list(dict.fromkeys(commands))


def paths_in(text: str, root: str) -> list[str]:
    paths = []
    for opening in _ON_TOUCHING.finditer(text):
        position = opening.end()
        while item := _ITEM.match(text, position):
            is_quoted = bool(re.fullmatch(_QUOTED, item[0]))
            name = item[0][1:-1] if is_quoted else item[0].rstrip(".:!?)")
            # A bare word must end its clause: "when working on memory leaks" is not about a folder.
            is_alone = is_quoted or text[item.start() + len(name) :][:1] in (",", ".", ":", "")
            if not (_is_path(name, root, is_quoted) or (is_alone and name in os.listdir(root))):
                break
            paths.append(name)
            joiner = _JOINER.match(text, item.end())
            # A bare comma goes on with the list only if "or" or "and" closes it.
            if not joiner or (joiner[0] == ", " and not _is_in_a_list(text, joiner.end())):
                break
            position = joiner.end()
    return list(dict.fromkeys(paths))


def _is_in_a_list(text: str, position: int) -> bool:
    item = _ITEM.match(text, position)
    return bool(item and _JOINER.match(text, item.end()))


def _command_at(text: str, *, is_run: bool) -> tuple[str, str]:
    """The command that the text starts with, or "", and the text after it. `is_run` means that "run" came before."""
    verb = _GIT_VERB.match(text)
    if verb and not is_run:
        return f"git {verb.lastgroup}", text[verb.end() :]
    quoted = re.match(_QUOTED, text)
    if quoted:
        command, rest = quoted[0][1:-1].strip(), text[quoted.end() :]
        is_command = is_run and bool(re.fullmatch(r"[a-z.][\w./-]*(?: [^()]*)?", command))
        is_command = is_command or _plain_command(command.split()) > 0
        # What follows a placeholder differs each time.
        command = re.split(r" (?:<|\.\.\.|…)", command)[0]
    else:
        words = re.split(r"[,;!?]|[.:](?: |$)", text, maxsplit=1)[0].split(" ")
        command = " ".join(words[: _plain_command(words)])
        is_command, rest = bool(command), text[len(command) :]
    # "Before git push was banned" tells of the past.
    return (command, rest) if is_command and (is_run or re.match(r"[,.;:!]|$| or ", rest)) else ("", text)


def _plain_command(words: list[str]) -> int:
    """How many of these words are plainly a command."""
    program, subcommand, third = [*words, "", "", ""][:3]
    if program in _PROGRAMS or re.fullmatch(r"\./[\w./-]+", program):
        length = 1
    elif program in _TOOLS and subcommand in _SUBCOMMANDS:
        length = 3 if subcommand in _GROUPS and third in _SUBCOMMANDS else 2
    else:
        return 0
    while length < len(words) and re.fullmatch(r"--?[a-zA-Z][\w-]*", words[length]):
        length += 1
    return length


def _is_path(name: str, root: str, is_quoted: bool) -> bool:
    """`user.name`, Node.js and CI/CD are not."""
    if not re.fullmatch(r"[\w.*@\[][\w./*?@{},\[\]-]*", name) or ".." in name or not re.search(r"[./]", name):
        return False
    if re.fullmatch(r"\*\*[^*]+\*\*|\*[^*./]+\*", name):
        return False
    has_ending = bool(re.search(r"\.[a-z]\w{0,6}$", name))
    is_nested = "/" in name and (is_quoted or has_ending or name.endswith("/"))
    return "*" in name or is_nested or name.endswith(_FILE_ENDINGS) or os.path.exists(os.path.join(root, name))
