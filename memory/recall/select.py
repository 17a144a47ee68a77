"""From the notes that an event calls for to what Claude gets: blocks, limits, and nothing twice."""

from __future__ import annotations

from collections import namedtuple

from memory.recall.result import FULL, HINT, RETRY, SEEN, SEEN_HINT, Choice, Outcome
from memory.recall.session import BLOCKED, DONE, EXPLAINED, RETRIED, Subject
from memory.state import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.config import Config
    from memory.recall.result import Trigger
    from memory.recall.session import Seen

# For one agent, until compaction. Past these, a repository's rule is injected without a block, or as a hint.
MAX_UNTRUSTED_BLOCKS = 10
MAX_UNTRUSTED_FULL_NOTES = 20

Selection = namedtuple("Selection", "choices blocks text new_blocks retries")


def select(choices: list[Choice], seen: Seen, terms: dict[str, float], config: Config, *, can_block: bool) -> Selection:
    """Decide on each choice, render the text, and add it all to `seen`."""
    if not config["retrieval.max_inject"]:
        return Selection([choice._replace(outcome=Outcome("too many", 0)) for choice in choices], [], "", 0, 0)
    choices = sorted(choices, key=_priority)
    retried = {subject for subject in map(_block_subject, choices) if subject and seen.state(subject) == EXPLAINED}
    choices, blocks = _decide_blocks(choices, seen, can_block)
    choices, text = _within_limits(_one_for_each_note(choices), seen, config), ""
    if any(choice.outcome in (FULL, HINT) for choice in choices):
        from memory.recall.render import render

        text, choices = render(choices, terms, config["retrieval.max_chars"], is_blocked=bool(blocks))

    shown = {choice.note.version for choice in choices if choice.outcome in (FULL, HINT)}
    # The denial states the first rule. Any other rule that Claude was not shown blocks the retry.
    shown |= {choice.note.version for choice in blocks[:1]}
    new_blocks = any(seen.state(_block_subject(choice)) != BLOCKED for choice in blocks)
    for choice in blocks:
        if choice.note.version in shown and (subject := _block_subject(choice)):
            seen.set(subject, BLOCKED, is_untrusted=choice.note.has_untrusted_triggers)
    for subject in retried:
        seen.change(subject, RETRIED)
    for choice in choices:
        _remember(choice, seen)
    return Selection(choices, blocks, text, int(new_blocks), int(bool(retried)))


def _priority(choice: Choice) -> tuple[bool, ...]:
    """Triggers, then feedback, then search. Within each, the user's own notes come before a repository's."""
    return not choice.trigger, not choice.feedback, choice.note.store.from_repository


def _block_subject(choice: Choice) -> Subject | None:
    """`avoid` blocks once for each file or command, `before` once for each prefix, and `files` once for the note."""
    trigger = choice.trigger
    if not trigger or not trigger.can_block:
        return None
    target = trigger.target if trigger.field == "avoid" else trigger.prefix
    return Subject(choice.note.version, trigger.field, target and checksum(target))


def _decide_blocks(choices: list[Choice], seen: Seen, can_block: bool) -> tuple[list[Choice], list[Choice]]:
    """The choices, of which only those that block keep `can_block`; and all that block, also without new text."""
    decided, blocks = [], []
    # `avoid` may block for every file, so it has room of its own.
    untrusted = {True: seen.count_untrusted("avoid"), False: seen.count_untrusted("before", "files")}
    # Claude made this call before it could read the notes that came with an earlier call of the same reply.
    unread = seen.versions(BLOCKED)
    for choice in choices:
        note, trigger, subject = choice.note, choice.trigger, _block_subject(choice)
        if not trigger or not subject:
            decided.append(choice)
            continue
        state = seen.state(subject)
        uses_room, is_avoid = note.has_untrusted_triggers and not state, trigger.field == "avoid"
        if state in (EXPLAINED, RETRIED):
            decided.append(choice._replace(outcome=RETRY))
        elif trigger.field == "files" and seen.has(note) and note.version not in unread:
            decided.append(choice._replace(outcome=SEEN))
        elif not can_block or (uses_room and untrusted[is_avoid] >= MAX_UNTRUSTED_BLOCKS):
            outcome = HINT if seen.has(note) else FULL
            decided.append(choice._replace(outcome=outcome, trigger=trigger._replace(can_block=False)))
        else:
            untrusted[is_avoid] += uses_room
            blocks.append(choice)
            decided.append(choice._replace(outcome=SEEN) if note.version in unread else choice)
    return decided, blocks


def _one_for_each_note(choices: list[Choice]) -> list[Choice]:
    """A note that was found in several ways keeps the first one that injects it."""
    best: dict[str, Choice] = {}
    for choice in choices:
        earlier = best.setdefault(choice.note.key, choice)
        if earlier.outcome not in (FULL, HINT) and choice.outcome in (FULL, HINT):
            best[choice.note.key] = choice
    return list(best.values())


def _within_limits(choices: list[Choice], seen: Seen, config: Config) -> list[Choice]:
    """A full note past the limit becomes a hint."""
    room, limited = {FULL: config["retrieval.max_inject"], HINT: config["retrieval.max_hints"]}, []
    untrusted_room = MAX_UNTRUSTED_FULL_NOTES - seen.count_untrusted("triggered")
    for choice in choices:
        note, trigger, outcome = choice.note, choice.trigger, choice.outcome
        # A block or a lapse brings its note even if Claude has seen it.
        is_repeated = bool(trigger and (trigger.can_block or trigger.field == "avoid"))
        if outcome in room and seen.has(note) and not is_repeated:
            # A match that Claude has keeps its place, or a repeated prompt would work its way down the ranking.
            room[outcome] -= not trigger
            outcome = SEEN
        if outcome == FULL and not (trigger and trigger.field == "pinned"):
            is_counted = bool(trigger and _is_counted(choice, trigger))
            if room[FULL] <= 0 or (is_counted and untrusted_room <= 0):
                outcome = HINT
            room[FULL] -= outcome == FULL
            untrusted_room -= is_counted
        # A trigger's hints have no limit, since no rule may be dropped in silence.
        if outcome == HINT and not trigger:
            outcome = HINT if room[HINT] > 0 else Outcome("too many hints", config["retrieval.max_hints"])
            room[HINT] -= 1
        if outcome == HINT and seen.has_hint(note) and not is_repeated:
            outcome = SEEN_HINT
        limited.append(choice._replace(outcome=outcome))
    return limited


def _is_counted(choice: Choice, trigger: Trigger) -> bool:
    return choice.note.has_untrusted_triggers and not trigger.can_block and trigger.field != "pinned"


def _remember(choice: Choice, seen: Seen) -> None:
    note = choice.note
    if choice.outcome == FULL:
        seen.add(note)
        if choice.trigger and _is_counted(choice, choice.trigger):
            seen.set(Subject(note.version, "triggered"), DONE, is_untrusted=True)
    elif choice.outcome == HINT and not seen.has(note):
        seen.add_hint(note)
