"""The trigger table at work: which notes an event calls for. notes/triggers.py has the syntax of each field."""

from __future__ import annotations

import os
import re
import time

from memory.claude.events import BEFORE_TOOL, PROMPT, START, Call, Event
from memory.errors import UserError
from memory.files import read_text
from memory.notes.triggers import count_matches, names_tool, prefix_words, starts_command, values_of
from memory.project import find_project, is_inside
from memory.recall.result import FULL, UNTRIED, Choice, Trigger
from memory.text.globs import covers
from memory.text.shell import Command, commands_in, from_powershell
from memory.text.strings import head_and_tail, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from memory.library import Library
    from memory.notes.note import Note

# The processor time that a repository's triggers may take for one event. The user's own are matched first.
UNTRUSTED_SECONDS = 0.5
MAX_FILES_PER_CALL = 100
MAX_OUTPUT_CHARS = 200_000


def triggered_by(event: Event, library: Library) -> list[Choice]:
    return _Matcher(event, library).choices()


class _Matcher:
    def __init__(self, event: Event, library: Library) -> None:
        self._event, self._library = event, library
        self._seconds_left = UNTRUSTED_SECONDS

    def choices(self) -> list[Choice]:
        event = self._event
        if event.kind == START:
            # A forked session has its parent's pinned notes, and the event does not say who the parent is.
            is_due = self._is_on("pinned") and (event.agent or event.source != "fork")
            return self._matching(Trigger("pinned"), "", lambda note: True) if is_due else []
        if event.kind == PROMPT:
            return list(self._files(_attached_files(event), ""))
        match = self._before_call if event.kind == BEFORE_TOOL else self._after_call
        return [choice for call in event.calls for choice in match(call)]

    def _before_call(self, call: Call) -> Iterator[Choice]:
        commands = _commands_of(call)
        if self._is_on("command"):
            yield from self._matching(
                Trigger("before", call.id, call.command or call.tool, can_block=True),
                f"{call.tool} {call.command}",
                lambda note: any(_is_before(prefix, call, commands) for prefix in values_of(note, "before")),
            )
        if call.path and call.tool != "Read":
            path, (old, new) = os.path.join(self._event.folder, call.path), call.edit
            yield from self._files([path], call.id, can_block=True)
            if self._is_on("file"):
                yield from self._avoid(call, path, [path], _text_of_file(path) if call.tool == "Write" else old, new)
        elif not all(command.is_passive and command.inner[0] != "echo" for command in commands):
            paths = _shell_files(self._event, commands, lambda command: command.writes)
            yield from self._files(paths, call.id, can_block=True)
            text = call.command
            for source in {command.source for command in commands[:MAX_FILES_PER_CALL] if command.is_viewer}:
                text = text.replace(source, "\n")
            if self._is_on("command"):
                yield from self._avoid(call, call.command, paths, "", text)

    def _after_call(self, call: Call) -> Iterator[Choice]:
        if call.was_denied:
            return
        if call.tool == "Read" or call.command:
            yield from self._files(files_read(self._event, call), call.id)
        if self._is_on("failure") and not all(command.is_passive for command in _commands_of(call)):
            output = visible(head_and_tail(call.output, MAX_OUTPUT_CHARS))
            trigger = Trigger("errors", call.id, call.command)
            yield from self._matching(trigger, output, lambda note: self._adds(note, "errors", "", output))

    def _files(self, paths: list[str], call: str, *, can_block: bool = False) -> Iterator[Choice]:
        for path in paths if self._is_on("file") else ():
            names = self._relative_names(path)
            if names:
                trigger = Trigger("files", call, path, can_block)
                yield from self._matching(trigger, " ".join(names.values()), lambda note: _covers(note, names))  # noqa: B023

    def _avoid(self, call: Call, target: str, paths: list[str], old: str, new: str) -> list[Choice]:
        def matches(note: Note) -> bool:
            is_in_scope = not note.files or any(_covers(note, self._relative_names(path)) for path in paths)
            return is_in_scope and self._adds(note, "avoid", old, new)

        return self._matching(Trigger("avoid", call.id, target, can_block=True), new, matches)

    def _adds(self, note: Note, field: str, old: str, new: str) -> bool:
        """Whether one of the field's values occurs more often in `new` than in `old`."""
        is_trusted = not note.has_untrusted_triggers
        deadline = float("inf") if is_trusted else time.process_time() + self._seconds_left
        for value in values_of(note, field):
            count = count_matches(value, new, is_trusted=is_trusted, deadline=deadline)
            if count and count > count_matches(value, old, is_trusted=is_trusted, deadline=deadline):
                return True
        return False

    def _matching(self, trigger: Trigger, text: str, matches: Callable[[Note], bool]) -> list[Choice]:
        """Of the notes that have a keyword of the trigger's field in `text`, those that really match."""
        choices = []
        for note in self._library.with_trigger(trigger.field, text.lower()):
            started = time.process_time()
            if note.has_untrusted_triggers and self._seconds_left <= 0:
                choices.append(Choice(note, UNTRIED, trigger=trigger._replace(can_block=False)))
            elif matches(note):
                choices.append(Choice(note, FULL, trigger=trigger))
            self._seconds_left -= (time.process_time() - started) * note.has_untrusted_triggers
        return choices

    def _relative_names(self, path: str) -> dict[str, str]:
        """For the root of each project in use that has the file, the file's path from that root or its worktree."""
        names = {}
        # A link counts by its own name. But on Windows only the real path has each letter in its true case.
        for resolve in (os.path.normpath, os.path.realpath)[:: -1 if os.name == "nt" else 1]:
            resolved = resolve(path)
            owner = find_project(os.path.dirname(resolved))
            for project in self._library.project.with_launch:
                roots = [owner.root] * (owner.main_root == project.main_root) + [project.root, project.main_root]
                root = next((root for root in roots if is_inside(resolved, root)), None)
                if root and project.root not in names:
                    names[project.root] = resolved[len(root) :].replace(os.sep, "/").lstrip("/")
        return names

    def _is_on(self, moment: str) -> bool:
        return bool(self._library.config[f"retrieval.moments.{moment}"])


def files_read(event: Event, call: Call) -> list[str]:
    if call.tool == "Read":
        return [os.path.join(event.folder, call.path)] if call.path else []
    return _shell_files(event, _commands_of(call), lambda command: command.reads)


def _commands_of(call: Call) -> list[Command]:
    return commands_in(from_powershell(call.command) if call.tool == "PowerShell" else call.command)


def _is_before(prefix: str, call: Call, commands: list[Command]) -> bool:
    if call.tool == "PowerShell":
        prefix = prefix.lower()
        commands = [command._replace(words=[word.lower() for word in command.words]) for command in commands]
    words = prefix_words(prefix)
    return names_tool(prefix, call.tool) or any(starts_command(words, command) for command in commands)


def _covers(note: Note, names: dict[str, str]) -> bool:
    """A note's patterns start at the root of its own project. A global note's apply in every project."""
    own = names.values() if note.store.scope == "global" else [names.get(note.store.project.root, "")]
    return any(covers(values_of(note, "files"), name) for name in own if name)


def _shell_files(event: Event, commands: list[Command], names_in: Callable[[Command], list[str]]) -> list[str]:
    folder, paths = event.folder, []
    for command in commands:
        if command.inner[0] == "cd" and len(command.inner) == 2:
            # After the call, Claude's folder is already the new one, and the relative path leads nowhere.
            target = _resolve(folder, command.inner[1])
            folder = target if os.path.isdir(target) else folder
        paths += [_resolve(folder, name) for name in names_in(command)[:MAX_FILES_PER_CALL] if "$" not in name]
    return [path for path in list(dict.fromkeys(paths))[:MAX_FILES_PER_CALL] if not os.path.isdir(path)]


def _attached_files(event: Event) -> list[str]:
    """Claude Code attaches the file of an `@path` or `@"a path"`, which may end in a range of lines."""
    mentions = re.findall(r'(?<!\S)@(?:"([^"\n]+)"|(\S+))', event.prompt)[:MAX_FILES_PER_CALL]
    names = (quoted or bare.rstrip(".,;:!?)'") for quoted, bare in mentions)
    return list(filter(os.path.isfile, (_resolve(event.folder, name.partition("#L")[0]) for name in names)))


def _resolve(folder: str, name: str) -> str:
    name = name[:1000].replace("\0", "")
    # Any look at a network path would have Windows offer the user's login to that machine.
    return folder if name.startswith(("\\\\", "//")) else os.path.join(folder, os.path.expanduser(name))


def _text_of_file(path: str) -> str:
    try:
        return read_text(path)
    except UserError:
        return ""
