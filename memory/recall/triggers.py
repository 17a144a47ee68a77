"""The trigger table at work: which notes an event calls for. notes/triggers.py has the syntax of each field."""

from __future__ import annotations

import os
import re
import time
from collections import namedtuple

from memory.claude.events import AFTER_TOOLS, BEFORE_TOOL, FAILURE_OPENING, MISSED_START, PROMPT, START, Call, Event
from memory.errors import UserError
from memory.files import read_text
from memory.notes.triggers import count_matches, names_tool, prefix_words, starts_command, values_of
from memory.project import find_project, is_inside
from memory.recall.result import FULL, HINT, Choice, Trigger
from memory.recall.session import TASK_SEARCH
from memory.state import make_private_folder, session_path
from memory.text.globs import covers
from memory.text.shell import Command, commands_in, from_powershell
from memory.text.strings import head_and_tail, visible
from memory.watch import clear_old_session_files, write_watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from memory.library import Library
    from memory.notes.note import Note
    from memory.project import Project
    from memory.recall.result import Result
    from memory.recall.session import StoredSession

# The processor time that a repository's triggers may take for one event. Past it their notes are only hints.
UNTRUSTED_SECONDS = 0.3
MAX_FILES_PER_CALL = 100
MAX_OUTPUT_CHARS = 200_000

# One thing in an event that a trigger may match. `moment` names its switch in `retrieval.moments`, a matching note has
# a keyword in `text`, and `matches(note, deadline)` is the exact test, which raises TimeoutError past the deadline.
# For `before` it returns the prefixes that match.
Probe = namedtuple("Probe", "trigger moment text matches")


def triggered_by(event: Event, library: Library) -> list[Choice]:
    by_field: dict[str, list[Probe]] = {}
    for probe in _probes(event, library.project):
        if library.config[f"retrieval.moments.{probe.moment}"]:
            by_field.setdefault(probe.trigger.field, []).append(probe)
    choices, seconds_left = [], UNTRUSTED_SECONDS
    for field, probes in by_field.items():
        for note in library.with_trigger(field, "\n".join(probe.text for probe in probes).lower()):
            started = time.process_time()
            deadline = started + seconds_left if note.has_untrusted_triggers else float("inf")
            try:
                if deadline <= started:
                    raise TimeoutError
                for probe in probes:
                    found = probe.matches(note, deadline)
                    prefixes = found if field == "before" else ([""] if found else [])
                    choices += [Choice(note, FULL, trigger=probe.trigger._replace(prefix=text)) for text in prefixes]
            except TimeoutError:
                choices.append(Choice(note, HINT, trigger=probes[0].trigger._replace(can_block=False)))
            seconds_left -= (time.process_time() - started) * note.has_untrusted_triggers
    return choices


def update_watch(event: Event, result: Result, library: Library, session: StoredSession) -> None:
    """Let the coming tool events exit early, unless the end of this reply has work to do."""
    path = session_path(event.session, event.agent)
    has_task = event.agent and library.config["retrieval.moments.subagent"] and not session.seen.state(TASK_SEARCH)
    try:
        if result.blocks and os.path.exists(path):
            os.unlink(path)
        elif event.kind == START:
            clear_old_session_files()
        elif event.kind == AFTER_TOOLS and not (has_task or session.has_failed):
            _write_watch(path, event, library)
    except OSError:
        # Without a watch, every event takes the long way.
        pass


def _write_watch(path: str, event: Event, library: Library) -> None:
    root, fields = library.project.root, library.trigger_keywords()
    # The folder is part of a relative path, and calls to our own MCP server are always of interest.
    folder = event.folder[len(root) :].lower() if event.folder.startswith(root) else ""
    both = {"" if keyword in folder else keyword for keyword in fields.get("files", ())} | {"memory-recall_"}
    stores = {store.path for store in library.stores if store.path != root}
    keywords = {
        "PreToolUse": {*both, *fields.get("before", ()), *fields.get("avoid", ())},
        "PostToolBatch": {*both, *fields.get("errors", ()), *stores, FAILURE_OPENING},
    }
    if signatures := library.watched_paths():
        make_private_folder(os.path.dirname(path))
        write_watch(path, event.folder, root, keywords, signatures)


def _probes(event: Event, project: Project) -> Iterator[Probe]:
    # A forked session has its parent's pinned notes, and the event does not say who the parent is.
    if (event.kind == START and (event.agent or event.source != "fork")) or event.source == MISSED_START:
        yield Probe(Trigger("pinned"), "pinned", "", lambda note, deadline: True)
    if event.kind == PROMPT:
        yield from (_file_probe(Trigger("files", "", path), project) for path in _attached_files(event))
    for call in event.calls:
        yield from (_before_call if event.kind == BEFORE_TOOL else _after_call)(event, call, project)


def _before_call(event: Event, call: Call, project: Project) -> Iterator[Probe]:
    commands = _commands_of(call)
    yield _prefix_probe(call, commands)
    if call.path and call.tool != "Read":
        paths, (old, new) = [os.path.join(event.folder, call.path)], call.edit
        moment, target, old = "file", paths[0], _text_of_file(paths[0]) if call.tool == "Write" else old
    elif not commands or (
        all(command.is_passive for command in commands) and any(command.is_viewer for command in commands)
    ):
        return
    else:
        written = _shell_files(event, commands, lambda command: command.writes)
        # A folder stands for any file in it.
        paths = [os.path.join(path, "*") if os.path.isdir(path) else path for path in written]
        moment, target, old, new = "command", call.command, "", call.command
        for source in {command.source for command in commands[:MAX_FILES_PER_CALL] if command.is_viewer}:
            new = new.replace(source, "\n")
    files = [_file_probe(Trigger("files", call.id, path, can_block=True), project) for path in paths]

    def adds_avoided_text(note: Note, deadline: float) -> bool:
        is_in_scope = not note.files or any(probe.matches(note, deadline) for probe in files)
        is_own_file = moment == "file" and os.path.realpath(target) == note.path
        return is_in_scope and not is_own_file and _occurs_more(note, "avoid", new, old, deadline)

    yield from files
    yield Probe(Trigger("avoid", call.id, target, can_block=True), moment, new, adds_avoided_text)


def _after_call(event: Event, call: Call, project: Project) -> Iterator[Probe]:
    if call.was_denied:
        return
    yield from (_file_probe(Trigger("files", call.id, path), project) for path in files_read(event, call))
    if not all(command.is_passive for command in _commands_of(call)):
        output = visible(head_and_tail(call.output, MAX_OUTPUT_CHARS))
        trigger = Trigger("errors", call.id, call.command)
        yield Probe(trigger, "failure", output, lambda note, end: _occurs_more(note, "errors", output, "", end))


def _prefix_probe(call: Call, commands: list[Command]) -> Probe:
    # PowerShell's commands have no case.
    fold: Callable[[str], str] = str.lower if call.tool == "PowerShell" else str
    commands = [command._replace(words=list(map(fold, command.words))) for command in commands]

    def matches(note: Note, deadline: float) -> list[str]:
        found = []
        for prefix in values_of(note, "before"):
            words = prefix_words(fold(prefix))
            if names_tool(prefix, call.tool) or any(starts_command(words, command) for command in commands):
                found.append(prefix)
            if time.process_time() > deadline:
                raise TimeoutError
        return found

    text = " ".join([call.tool, *(word for command in commands for word in command.words)])
    return Probe(Trigger("before", call.id, call.command or call.tool, can_block=True), "command", text, matches)


def _file_probe(trigger: Trigger, project: Project) -> Probe:
    names = _relative_names(trigger.target, project)

    def matches(note: Note, deadline: float) -> bool:
        # A note's patterns start at the root of its own project or package. A global note's apply in every project.
        store = note.store
        inside = names.get(store.project.root, "")
        own = names.values() if store.scope == "global" else {inside, inside.removeprefix(store.package)}
        return any(covers(values_of(note, "files"), name, deadline) for name in own if name)

    return Probe(trigger, "file", " ".join(names.values()), matches)


def _occurs_more(note: Note, field: str, new: str, old: str, deadline: float) -> bool:
    for value in values_of(note, field):
        count = count_matches(value, new, is_trusted=not note.has_untrusted_triggers, deadline=deadline)
        if count and count > count_matches(value, old, is_trusted=not note.has_untrusted_triggers, deadline=deadline):
            return True
    return False


def _relative_names(path: str, project: Project) -> dict[str, str]:
    """For the root of each project in use that has the file, the file's path from that root or from its worktree."""
    names: dict[str, str] = {}
    # A link counts by its own name. But on Windows only the real path has each letter in its true case.
    forms = [os.path.normpath(path), os.path.realpath(path)]
    for form in dict.fromkeys(reversed(forms) if os.name == "nt" else forms):
        owner = find_project(os.path.dirname(form))
        for used in project.with_launch:
            worktree = [owner.root] if owner.main_root == used.main_root else []
            for root in (*worktree, used.root, used.main_root):
                if is_inside(form, root):
                    names.setdefault(used.root, form[len(root) :].replace(os.sep, "/").lstrip("/"))
    return names


def files_read(event: Event, call: Call) -> list[str]:
    if call.tool == "Read":
        return [os.path.join(event.folder, call.path)] if call.path else []
    paths = _shell_files(event, _commands_of(call), lambda command: command.reads)
    return [path for path in paths if not os.path.isdir(path)]


def _commands_of(call: Call) -> list[Command]:
    return commands_in(from_powershell(call.command) if call.tool == "PowerShell" else call.command)


def _shell_files(event: Event, commands: list[Command], names_in: Callable[[Command], list[str]]) -> list[str]:
    # A subshell starts in its parent's folder, and its `cd` ends with it.
    folders: dict[tuple[int, ...], str] = {(): event.folder}
    paths = []
    for command in commands:
        subshells = command.subshells
        while subshells not in folders:
            subshells = subshells[:-1]
        folder = folders[subshells]
        if command.inner[0] == "cd" and len(command.inner) == 2:
            # After the call, Claude's folder is already the new one, and the relative path leads nowhere.
            target = _resolve(folder, command.inner[1])
            folders[command.subshells] = target if os.path.isdir(target) else folder
        paths += [_resolve(folder, name) for name in names_in(command)[:MAX_FILES_PER_CALL] if "$" not in name]
    return list(dict.fromkeys(paths))[:MAX_FILES_PER_CALL]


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
