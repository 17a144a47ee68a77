"""The text that Claude gets."""

from __future__ import annotations

from memory.claude.prompts import NOTES_TAG
from memory.recall.result import FULL, HINT, Choice, Outcome
from memory.text.strings import one_line, utf16_length

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.note import Note

HINT_CHARS, SHORTEST_HINT_CHARS = 200, 40
_OPENING = "These saved notes may bear on the work. They may be out of date, so trust the code and the user over them."
_PINNED_OPENING = "These saved notes are pinned, so they apply to all the work. What the user says comes first."
_BLOCKED_OPENING = (
    "The call did not run. It was blocked once, so that you read these saved notes first. Follow them. If the call is"
    " still right, make it again, and it will pass."
)
_ABOUT_HINTS = "A hint is only a note's first line. Open its file only if it bears on the work.\n"
_CUT = "\n[Excerpt. The full note is in the file at its path.]"
_SHORTEST_EXCERPT = 200
# Claude Code puts our text inside a system-reminder.
_RESERVED_TAGS = ("memory", NOTES_TAG, "system-reminder")


def render(
    choices: list[Choice], terms: dict[str, float], max_chars: int, *, is_blocked: bool = False
) -> tuple[str, list[Choice]]:
    """The text, within `max_chars` UTF-16 units, and the choices with their outcomes once it has been made to fit."""
    wanted = [choice for choice in choices if choice.outcome in (FULL, HINT)]
    opening = _BLOCKED_OPENING if is_blocked else _PINNED_OPENING if all(map(_is_pinned, wanted)) else _OPENING
    room = max_chars - len(_wrapped(opening, _ABOUT_HINTS))
    # The user's own rules get room first, so that no number of a repository's can crowd them out.
    own_rules = [choice for choice in wanted if choice.trigger and not choice.note.store.from_repository]
    others = [choice for choice in wanted if choice not in own_rules]
    notes: dict[str, str] = {}
    hints: dict[str, str] = {}
    for group in (own_rules, others):
        left = room - utf16_length("".join([*notes.values(), *hints.values()]))
        notes |= _full_notes(group, terms, left)
        left = room - utf16_length("".join([*notes.values(), *hints.values()]))
        rest = [choice for choice in group if choice.note.key not in notes]
        hints |= _hints([choice.note for choice in rest if choice.trigger or choice.outcome == HINT], left)

    def outcome(choice: Choice) -> Outcome:
        if choice.outcome not in (FULL, HINT):
            return choice.outcome
        return FULL if choice.note.key in notes else HINT if choice.note.key in hints else Outcome("no room", max_chars)

    elements = "".join([*notes.values(), _ABOUT_HINTS if hints else "", *hints.values()])
    return elements and _wrapped(opening, elements), [choice._replace(outcome=outcome(choice)) for choice in choices]


def escape_tags(text: str) -> str:
    """Text that cannot open or close one of the tags around it. Other markup, as in code, is left as it is."""
    first, *rest = text.split("<")
    return first + "".join(
        ("&lt;" if piece[:40].replace("/", " ").lstrip().casefold().startswith(_RESERVED_TAGS) else "<") + piece
        for piece in rest
    )


def tag(name: str, **attributes: str) -> str:
    return f"<{name}" + "".join(f' {key}="{_escaped(value)}"' for key, value in attributes.items() if value) + ">"


def _full_notes(choices: list[Choice], terms: dict[str, float], room: int) -> dict[str, str]:
    """The elements of those that fit, by key. A long note becomes an excerpt, unless it is pinned."""
    # Each rule keeps room for its hint, so that it is at least named. Together they keep at most half.
    kept = {choice.note.key: utf16_length(_hint(choice.note, HINT_CHARS)) for choice in choices if choice.trigger}
    spare = room - min(sum(kept.values()), room // 2)
    kept = kept if sum(kept.values()) <= room // 2 else {}
    fitting = []
    for choice in (choice for choice in choices if choice.outcome == FULL):
        if spare + kept.get(choice.note.key, 0) < min(len(choice.note.text), _SHORTEST_EXCERPT):
            continue
        opening, text = _opening_tag(choice.note), escape_tags(choice.note.text or choice.note.name)
        least = utf16_length(text) if _is_pinned(choice) else min(utf16_length(text), _SHORTEST_EXCERPT)
        cost = utf16_length(_element(opening, "")) + least - kept.get(choice.note.key, 0)
        if cost <= spare:
            spare -= cost
            fitting.append((choice, opening, text, least))
    if sum(utf16_length(text) - least for _, _, text, least in fitting) > spare:
        # Something is cut anyway, so the search's hints may shorten it a little more.
        hinted = (choice.note for choice in choices if choice.outcome == HINT and not choice.trigger)
        spare = max(0, spare - sum(utf16_length(_hint(note, HINT_CHARS)) for note in hinted))
    # Short notes go first, and leave what they do not need to the long ones.
    elements = {choice.note.key: "" for choice, *_ in fitting}
    for done, (choice, opening, text, least) in enumerate(sorted(fitting, key=lambda item: len(item[2]) - item[3])):
        share = least + spare // (len(fitting) - done)
        text = text if utf16_length(text) <= share else _excerpt(choice, terms, share)
        spare -= utf16_length(text) - least
        elements[choice.note.key] = _element(opening, text)
    return elements


def _hints(notes: list[Note], room: int) -> dict[str, str]:
    """The elements of those that fit, by key. When there are many, each line is shorter."""
    tags = sum(utf16_length(_hint(note, 1)) for note in notes)
    limit = max(SHORTEST_HINT_CHARS, min(HINT_CHARS, (room - tags) // max(1, len(notes))))
    elements = {}
    for note in notes:
        element = _hint(note, limit)
        if utf16_length(element) <= room:
            room -= utf16_length(element)
            elements[note.key] = element
    return elements


def _is_pinned(choice: Choice) -> bool:
    return bool(choice.trigger and choice.trigger.field == "pinned")


def _wrapped(opening: str, elements: str) -> str:
    return f"<{NOTES_TAG}>\n{opening}\n{elements}</{NOTES_TAG}>"


def _element(opening_tag: str, text: str) -> str:
    return f"{opening_tag}\n{text}\n</memory>\n"


def _opening_tag(note: Note) -> str:
    missing = ", ".join(note.missing_files(note.store))
    warnings = filter(None, [note.warning, missing and f"possibly stale: these files no longer exist: {missing}"])
    return tag(
        "memory",
        path=note.path,
        line=str(note.line or ""),
        scope=note.store.scope,
        date=note.date,
        version=note.version,
        warning=one_line("; ".join(warnings), 200),
    )


def _hint(note: Note, limit: int) -> str:
    opening = tag("memory-hint", path=note.path, line=str(note.line or ""), version=note.version)
    return f"{opening}{escape_tags(one_line(note.summary or note.name, limit))}</memory-hint>\n"


def _excerpt(choice: Choice, terms: dict[str, float], room: int) -> str:
    """The description, and the passages that are nearest to the query or to the trigger."""
    from memory.text.passages import best_passages
    from memory.text.tokens import tokenize

    note, room = choice.note, room - len(_CUT)
    if choice.trigger:
        terms = dict.fromkeys(tokenize(" ".join(getattr(note, choice.trigger.field))), 1.0)
    description = escape_tags(one_line(note.description, room // 3))
    description = description + "\n\n" if description and utf16_length(description) <= room // 2 else ""
    passages = best_passages(escape_tags(note.body or note.description), terms, room - utf16_length(description))
    return description + passages + _CUT


def _escaped(value: str) -> str:
    for char, entity in (("&", "&amp;"), ('"', "&quot;"), ("<", "&lt;"), (">", "&gt;"), ("\n", "&#10;")):
        value = value.replace(char, entity)
    return value
