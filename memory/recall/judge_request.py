"""The request that the relevance judge gets, and the reading of its reply."""

from __future__ import annotations

import re
import time
from collections.abc import Sequence
from functools import lru_cache

from memory.claude.transcript import Turn
from memory.files import is_number
from memory.llm.model import Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, unreadable
from memory.notes.note import Note
from memory.text.passages import best_passages, first_and_last_sentences
from memory.text.secrets import redact
from memory.text.strings import head_and_tail, one_line

# The message's largest size, whatever the settings. The notes share what the prompt and the turns leave.
MESSAGE_CHARS = 12_000
_FENCE_CHARS = 300
_PROMPT_CHARS = 2000
_HISTORY_CHARS = 3000
# Claude's last reply has the proposal that a "yes" refers to, so it gets more room than the other turns.
_LAST_REPLY_CHARS = 1800
_TURN_CHARS = 300
_NOTE_CHARS = 2000
# Of a longer paste only the two ends are searched for secrets. What is sent lies far inside them.
_SCANNED_CHARS = 200_000
_MAX_REPLY_TOKENS = 200

SYSTEM = f"""A developer has just sent a prompt to a coding assistant. You get some of the project's saved notes, \
and you decide which of them the assistant should read before it starts.

First work out what the assistant will do now. If the prompt only makes sense with the earlier turns, as "yes" or \
"do the second one" does, the task is what those turns propose. If it starts a new subject, ignore them.

Keep a note if knowing it would change or shorten that work:
- a decision already made, a known trap, or the fix for this very symptom;
- a rule or preference about an action that the prompt asks for or agrees to, even if they share no word.

Leave a note out if:
- it only shares words or a general area with the prompt, or is general advice that would fit almost any task;
- it is about a later step, such as testing, committing or opening a pull request, that nobody has asked for yet;
- it reports the status of some work, and its date or the turns show that things have moved on;
- it says the same as another note that you keep. Keep the more specific of the two, or else the newer.

Judge each note on its own. There is no quota: many prompts need no note, and some need several.

Each note is one line: its number and name; its date, type and tags, if known; its description, if it has one; and \
its text, where […] marks a part that was left out. The order is random, and a note's being listed says nothing for it.

{FENCE_RULE}

Answer with one JSON object and nothing else: {{"keep": [the numbers of the notes to keep]}}

Examples, in short form:
Prompt "add a nullable column to invoices". Notes: 0, the invoice PDF uses A4; 1, every schema change needs a \
reversible migration; 2, sign your commits. Answer: {{"keep": [1]}}
Prompt "what does HTTP 418 mean". Notes: 0, our HTTP client retries three times. Answer: {{"keep": []}}
Prompt "yes, go ahead", after the assistant offered to publish a release. Notes: 0, tags are made on main \
only; 1, the logo's colours; 2, update the changelog before publishing. Answer: {{"keep": [0, 2]}}"""


def relevance_request(prompt: str, turns: Sequence[Turn], notes: list[Note], terms: dict[str, float]) -> Request:
    """Every text is put on one line behind a label, so that none can pass for a candidate."""
    history, prompt = _history(turns), _turn_line("user", prompt, _PROMPT_CHARS)
    lines = _candidate_lines(notes, terms, MESSAGE_CHARS - _FENCE_CHARS - len(history) - len(prompt))
    message = fenced(today=time.strftime("%Y-%m-%d"), notes="\n".join(lines), earlier_turns=history, prompt=prompt)
    return Request(SYSTEM, message, _MAX_REPLY_TOKENS)


def kept_numbers(reply: str, count: int) -> list[int]:
    """An empty list is a verdict. A list with no valid number in it is a failure."""
    listed = find_object(reply, "keep", list)["keep"]
    numbers = {number for number in map(_candidate_number, listed) if 0 <= number < count}
    if listed and not numbers:
        raise unreadable("it keeps nothing that was on the list")
    return sorted(numbers)


def _history(turns: Sequence[Turn]) -> str:
    last_reply = next((turn for turn in reversed(turns) if turn.role == "assistant"), None)
    lines: list[str] = []
    room = _HISTORY_CHARS
    for turn in reversed(turns):
        if room < _TURN_CHARS:
            break
        limit = _LAST_REPLY_CHARS if turn is last_reply else _TURN_CHARS
        lines.append(_turn_line(turn.role, turn.text, min(limit, room)))
        room -= len(lines[-1]) + 1
    return "\n".join(reversed(lines))


def _turn_line(role: str, text: str, limit: int) -> str:
    return f"{role}: {first_and_last_sentences(redact(head_and_tail(text, _SCANNED_CHARS)), limit - len(role) - 2)}"


def _candidate_lines(notes: list[Note], terms: dict[str, float], room: int) -> list[str]:
    """Each note gets an equal share of the room. The shortest go first, so that what they leave goes to the others."""
    lines = [""] * len(notes)
    by_length = sorted(range(len(notes)), key=lambda number: len(notes[number].text))
    for done, number in enumerate(by_length):
        lines[number] = _candidate_line(number, notes[number], terms, min(_NOTE_CHARS, room // (len(notes) - done) - 1))
        room -= len(lines[number]) + 1
    return lines


def _candidate_line(number: int, note: Note, terms: dict[str, float], limit: int) -> str:
    labels = one_line(redact(", ".join(filter(None, (note.date, note.type, *note.tags)))), 80)
    start = f"[{number}] {note.id}: " + (f"({labels}) " if labels else "")
    description, body = map(_redacted, _description_and_body(note))
    if description and body:
        # A description may only say when the note applies, so the body always gets a share of the line.
        start += one_line(description, max(limit // 3, limit - len(start) - len(body) - len(" Text: "))) + " Text: "
    text, room = body or description, limit - len(start)
    if len(text) > room:
        # A note usually states its rule first, in words that the prompt need not share.
        text = best_passages(text, terms, room, opening=room // 2) or text
    return one_line(start + text, limit)


@lru_cache(maxsize=200)
def _redacted(text: str) -> str:
    """The same notes are candidates at prompt after prompt."""
    return redact(text)


def _description_and_body(note: Note) -> tuple[str, str]:
    """Without a title that repeats the note's name, or a description that the body repeats."""
    description, body = note.description or note.name, note.body.strip()
    title, _, rest = body.partition("\n")
    if title.startswith("#") and _words(title) in (_words(note.id), _words(description)):
        body = rest.strip()
    is_repeated = _words(description) == _words(note.id) or _words(body[:2000]).startswith(_words(description))
    return "" if is_repeated and body else description, body


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text.lower()))


def _candidate_number(item: object) -> int:
    """-1 for anything but a whole number, a string of digits, or an object with one as its id."""
    value = item.get("id") if isinstance(item, dict) else item
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    return int(value) if isinstance(value, (int, float)) and is_number(value) and value % 1 == 0 else -1
