"""Whose words a prompt holds: the user's, the editor's, or a machine's."""

from __future__ import annotations

from memory.text.strings import head_and_tail, visible

MAX_TURN_CHARS = 100_000
NOTES_TAG = "recalled-notes"
_OWN_SKILL_PREFIX = "/memory-recall:"
# Typed without the prefix, a skill reaches the hook without it.
_OWN_SKILLS = ("/enrich", "/feedback", "/forget", "/learn", "/remember", "/search", "/setup", "/why")
_MACHINE_OPENINGS = (
    "<task-notification>",
    "<local-command-",
    "<bash-",
    "[Request interrupted",
    "<teammate-message",
    "<agent-message",
    "<cross-session-message",
    "Another Claude session sent a message",
    "<scheduled-task",
    "<<autonomous-loop",
)
# The editor puts each block on lines of its own. A selection goes first, since it may quote any of the others.
_EDITOR_TAGS = ("ide_selection", "terminal", "ide_opened_file", "ide_diagnostics", "browser_instruction", "browser")


def users_words(prompt: str) -> str:
    """What the person typed. A machine's prompt and our own skills give "".

    Another skill gives its arguments, or without any its own name, as "/name".
    """
    text = prompt
    for tag in _EDITOR_TAGS:
        text, _ = _without_blocks(text, tag, on_own_lines=True)
    text = tidied(text)
    if text.startswith(("<command-name>", "<command-message>")):
        # The client's own commands, such as /clear, name themselves first.
        is_skill, arguments = text.startswith("<command-message>"), _between(text, "command-args")
        text = f"{_between(text, 'command-name') or '/skill'} {arguments}".strip() if is_skill or arguments else ""
    if text.startswith(_OWN_SKILL_PREFIX) or _is_machines(text):
        return ""
    if text.startswith("/"):
        name, *rest = text.split(None, 1)
        is_path = "/" in name[1:] or "." in name or not name[1:2].isalnum()
        if not is_path:
            return "" if name in _OWN_SKILLS else "".join(rest) or "/" + name[1:].rpartition(":")[2]
    return text


def terminal_text(prompt: str) -> str:
    """What the user attached from the editor's terminals. It counts as a paste at most."""
    prompt, _ = _without_blocks(prompt, "ide_selection", on_own_lines=True)
    return tidied("\n".join(_without_blocks(prompt, "terminal", on_own_lines=True)[1]))


def tidied(text: str) -> str:
    """Within the length limit, and without the blocks that we or the client put there."""
    for tag in (NOTES_TAG, "system-reminder"):
        text, _ = _without_blocks(text, tag, on_own_lines=False)
    return visible(head_and_tail(text.strip(), MAX_TURN_CHARS))


def _is_machines(text: str) -> bool:
    """A person may begin with such a tag too, to ask about it, but does not close it."""
    if not text.startswith(_MACHINE_OPENINGS):
        return False
    first_line = text.partition("\n")[0].rstrip()
    return (
        not text.startswith("<") or "</" in text or first_line.endswith(">") or text.startswith(_MACHINE_OPENINGS[:3])
    )


def _without_blocks(text: str, tag: str, *, on_own_lines: bool) -> tuple[str, list[str]]:
    """The text around the closed blocks, and what is in each."""
    opening, closing = f"<{tag}", f"</{tag}>"
    around, inside, kept_from, start = [], [], 0, text.find(opening)
    while start >= 0:
        after = start + len(opening)
        is_placed = not on_own_lines or start == kept_from or text[start - 1] in "\n>"
        if is_placed and text[after : after + 1] in (">", " "):
            end = text.find(closing, after)
            if end < 0:
                break
            around.append(text[kept_from:start])
            inside.append(text[after:end].partition(">")[2])
            kept_from = after = end + len(closing)
        start = text.find(opening, after)
    return "".join([*around, text[kept_from:]]), inside


def _between(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
