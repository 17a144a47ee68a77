"""The one line on the user's screen: what was injected, and each problem once."""

from __future__ import annotations

import os

from memory.claude.events import PROMPT, START
from memory.claude.settings import repository_variables
from memory.config import user_config_path
from memory.errors import UserError, warn
from memory.recall.result import FULL, HINT
from memory.state import first_time, take_notices
from memory.text.strings import counted, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memory.claude.events import Event
    from memory.library import Library
    from memory.notes.note import Note
    from memory.recall.result import Result

_MOST_NAMES, _MOST_PROBLEMS, _RULE_CHARS = 6, 10, 200
_IDLE_KEY = "your API key is not used until the judge is on: run /memory-recall:setup"
_NO_NOTES = "no notes here yet; /memory-recall:setup finds the notes that you have, and learns rules from past prompts"
_ALL_FIELDS = ("before", "files", "avoid", "errors", "pinned")
# The triggers that each setting stops when it is false or 0.
_SWITCHES = {
    "retrieval.enabled": _ALL_FIELDS,
    "retrieval.max_inject": _ALL_FIELDS,
    "retrieval.max_chars": _ALL_FIELDS,
    "retrieval.moments.command": ("before", "avoid"),
    "retrieval.moments.file": ("files", "avoid"),
    "retrieval.moments.failure": ("errors",),
    "retrieval.moments.pinned": ("pinned",),
}


def screen_messages(event: Event, library: Library, result: Result | None) -> list[str]:
    """`result` is None while recall is switched off."""
    messages = list(_announcement(event, result)) if result and library.config["retrieval.announce"] else []
    if result:
        messages += _rules_left_out(result)
    if result and result.verdict and result.verdict.notice:
        messages.append(result.verdict.notice)
    if event.calls and library.was_used:
        messages += [gap for gap in library.gaps() if first_time(gap, session=event.session)]
    # Other problems wait until the user is looking.
    if event.kind == PROMPT:
        messages += [
            *_problems(event, library),
            *_switched_off(library),
            *take_notices(library.project.launch.main_root),
        ]
    # Under `claude -p` nobody would see what is said only once.
    is_seen = not os.environ.get("CLAUDE_CODE_ENTRYPOINT", "").startswith("sdk")
    if result and event.kind in (START, PROMPT) and is_seen:
        messages += _first_steps(event, library)
    return messages


def reason_for_block(result: Result) -> str:
    """Claude Code shows it to the user, so it is one line that states the rule. Empty if nothing is blocked."""
    if not result.blocks:
        return ""
    from memory.recall.render import escape_tags

    first = result.blocks[0].note
    notes = {note.key: note for note in (first, *result.notes(FULL, HINT))}
    # Without a description, a title states the rule better than the first paragraph does.
    has_title = " " in first.name and not (first.description or first.anchor)
    rule = one_line((first.name if has_title else first.summary or first.name).replace("**", ""), _RULE_CHARS)
    return escape_tags(f"{rule} (memory-recall blocked this once for {_names(list(notes.values()))}; a retry passes)")


def _announcement(event: Event, result: Result) -> Iterator[str]:
    # The reason for a block is on screen already, unless the call is a subagent's.
    if result.blocks and not event.agent:
        return
    full = "blocked once for" if result.blocks else "recalled"
    groups = ((full, result.notes(FULL)), ("hinted at", result.notes(HINT)))
    said = "; ".join(f"{verb} {_names(notes)}" for verb, notes in groups if notes)
    if said:
        yield said + ("" if result.blocks else _cause(event, result))
    elif result.text:
        yield "asked Claude to add cues to the memory that it saved"
    verdict = result.verdict
    if verdict and verdict.kept is None and not verdict.notice:
        yield f"the judge did not answer ({verdict.failure_kind}), so BM25 did"


def _cause(event: Event, result: Result) -> str:
    if result.moment == "file":
        paths = (choice.trigger.target for choice in result.choices if choice.trigger and choice.outcome == FULL)
        return "".join(f" for {os.path.basename(path)}" for path in list(paths)[:1])
    causes = {"failure": " for this output", "pinned": " (pinned)", "subagent": " for the subagent"}
    return " for this failure" if any(call.has_failed for call in event.calls) else causes.get(result.moment, "")


def _rules_left_out(result: Result) -> Iterator[str]:
    """Whoever wrote a trigger counts on it, so they are told once when its note does not come as it should."""
    rules = [choice for choice in result.choices if choice.trigger]
    unshown = [rule.note for rule in rules if rule.outcome.kind == "no room"]
    shortened = [rule.note for rule in rules if rule.outcome == HINT and result.moment == "pinned"]
    for notes, notice in (
        (unshown, "no room for {}; narrow some triggers, or raise retrieval.max_chars"),
        (shortened, "only a hint fits of the pinned {}; shorten or unpin some, or raise retrieval.max_chars"),
    ):
        if notes and first_time(notice, *(note.key for note in notes)):
            yield notice.format(_names(notes))


def _problems(event: Event, library: Library) -> list[str]:
    """Each goes to stderr every time, and to the screen once, or once in each session if it stops recall."""
    problems = {str(problem): event.session * problem.stops_recall for problem in library.config.problems}
    # A stamp changes with the file, so that a problem is shown again after an attempt to fix it.
    stamps = library.notices() if library.was_used else {}
    problems |= dict.fromkeys(stamps, "")
    if os.environ.get("CLAUDE_PLUGIN_OPTION_API_KEY") and not library.config["retrieval.judge.enabled"]:
        problems[_IDLE_KEY] = ""
    for problem in problems:
        warn(problem)
    first = list(problems.items())[:_MOST_PROBLEMS]
    new = [text for text, session in first if first_time(f"{text}{stamps.get(text) or ''}", session=session)]
    return new + (library.gaps() if library.was_used else [])


def _switched_off(library: Library) -> Iterator[str]:
    config = library.config
    for key, fields in _SWITCHES.items():
        source = "" if config[key] else _repository_file(config.sources[key], library)
        if not source:
            continue
        keywords = library.trigger_keywords()
        notes = (note for field in fields for note in library.with_trigger(field, " ".join(keywords.get(field, ()))))
        own = list({note.key: note for note in notes if not note.store.from_repository}.values())
        if own and first_time("switched off", source, key):
            yield f"{source} switches off {key}, and so the triggers of your own {_names(own)}"


def _repository_file(source: str, library: Library) -> str:
    """The repository's file behind a setting's source, which is a file or a variable. Empty if the user set it."""
    if os.path.isabs(source):
        return "" if source == user_config_path() else source
    try:
        return repository_variables(library.project).get(source, "")
    except UserError:
        return ""


def _first_steps(event: Event, library: Library) -> Iterator[str]:
    """One step at a time: first some notes, and then a model to pick among them."""
    is_start = event.kind == START and event.source == "startup"
    if is_start and not (library.count() or library.gaps()) and first_time(_NO_NOTES, library.project.main_root):
        yield _NO_NOTES
    # Only newer versions of Claude Code set this. They start the module, whose dialog asks instead, in a race with
    # SessionStart, so there it is not known until the first prompt whether a dialog will open.
    is_due = event.kind == PROMPT if "CLAUDE_CODE_SESSION_ATTENDED" in os.environ else is_start
    has_dialog = os.environ.get("MEMORY_RECALL_MODULE") == "interactive"
    if is_due and not has_dialog and not library.config["retrieval.judge.enabled"] and library.count():
        from memory.recall.consent import offer

        yield from filter(None, [offer(library.config)])


def _names(notes: list[Note]) -> str:
    more = f" and {counted(len(notes) - _MOST_NAMES, 'other')}" if len(notes) > _MOST_NAMES else ""
    return ", ".join(note.id for note in notes[:_MOST_NAMES]) + more
