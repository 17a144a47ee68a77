"""The question that the relevance judge is asked, and the reading of its answer."""

from __future__ import annotations

import hashlib
import random
from typing import Any

from memory.claude.records import Turn
from memory.files import is_number
from memory.llm.model import Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, unreadable
from memory.notes.note import Note
from memory.text.passages import best_passages
from memory.text.secrets import redact
from memory.text.sentences import first_and_last_sentences
from memory.text.strings import one_line
from memory.text.tokens import tokenize

# Of the instructions and the message together, whatever the settings. The notes get what the rest leaves.
REQUEST_CHARS = 12_000
PROMPT_CHARS = 2000
HISTORY_CHARS = 2500
CANDIDATE_CHARS = 600
_FENCE_CHARS = 250
# Less than this of a turn, or of a note's body, says nothing.
_LEAST_TURN_CHARS = 200
_LEAST_PASSAGE_CHARS = 40
# A term that the description shows counts for this much in choosing the passage.
_SHOWN_TERM_WEIGHT = 0.3
_MAX_REPLY_TOKENS = 200

SYSTEM = f"""A developer has just sent a prompt to a coding assistant. A keyword search found some of their saved \
notes. You decide which of them, if any, the assistant should read first.

Keep a note when knowing it would change or shorten the work that is asked for: a decision already made, a known \
trap, or the fix for this very symptom. A standing rule or preference counts whenever the prompt asks for the kind of \
work that it governs, even if the prompt never names its subject. Sharing words or a general area with the prompt is \
not enough. When the prompt only makes sense with the earlier turns, judge against the task they describe; when it \
starts a new subject, ignore them.

Each note is one line: its description, and after "Text:" the part of it that is nearest to the prompt. The notes are \
in random order. Many prompts need none, and few need more than two.

{FENCE_RULE}

Answer with one JSON object and nothing else: {{"keep": [the numbers of the notes to keep]}}

Examples, in short form:
Prompt "add a nullable column to invoices". Notes: 0, the invoice PDF uses A4; 1, every schema change needs a \
reversible migration. Answer: {{"keep": [1]}}
Prompt "what does HTTP 418 mean". Notes: 0, our HTTP client retries three times. Answer: {{"keep": []}}
Prompt "yes, go ahead", after the assistant offered to publish a release. Notes: 0, releases are tagged from main \
only; 1, the logo's colours; 2, update the changelog before publishing. Answer: {{"keep": [0, 2]}}"""


def shuffled(prompt: str, count: int) -> list[int]:
    """The same order for the same prompt in every process, and no favour to BM25's first choice."""
    seed = int(hashlib.sha256(prompt.encode("utf-8", "replace")).hexdigest()[:8], 16)
    order = list(range(count))
    random.Random(seed).shuffle(order)
    return order


def relevance_request(prompt: str, turns: list[Turn], entries: list[Note], terms: dict[str, float]) -> Request:
    """Every text is put on one line behind a label, so that none can pass for a candidate."""
    history, prompt = _history(turns), _labelled("user", prompt, PROMPT_CHARS)
    room = REQUEST_CHARS - _FENCE_CHARS - len(SYSTEM) - len(history) - len(prompt)
    line_chars = min(CANDIDATE_CHARS, room // len(entries) - 1)
    lines = [_candidate_line(number, entry, terms, line_chars) for number, entry in enumerate(entries)]
    message = fenced(earlier_turns=history, prompt=prompt, notes="\n".join(lines))
    return Request(SYSTEM, message, _MAX_REPLY_TOKENS)


def kept_numbers(reply: str, count: int) -> list[int]:
    """An empty list is a verdict; nonsense is a failure."""
    listed = find_object(reply, "keep", list)["keep"]
    numbers = {number for number in map(_candidate_number, listed) if 0 <= number < count}
    if listed and not numbers:
        raise unreadable("it keeps nothing that was on the list")
    return sorted(numbers)


def _history(turns: list[Turn]) -> str:
    """The last turn says most about the prompt, so each may take half of the room that the later ones have left."""
    lines: list[str] = []
    room = HISTORY_CHARS
    for turn in reversed(turns):
        if room <= _LEAST_TURN_CHARS:
            break
        lines.append(_labelled(turn.role, redact(turn.text), max(_LEAST_TURN_CHARS, room // 2)))
        room -= len(lines[-1]) + 1
    return "\n".join(reversed(lines))


def _labelled(label: str, text: str, limit: int) -> str:
    return f"{label}: {first_and_last_sentences(text, limit - len(label) - 2)}"


def _candidate_line(number: int, entry: Note, terms: dict[str, float], limit: int) -> str:
    """A description may only say when the note applies, so the body always gets a share of the line."""
    note = entry
    labels = one_line(redact(", ".join(filter(None, [note.type, *note.tags]))), 80)
    start = f"[{number}] {entry.id}: " + (f"({labels}) " if labels else "")
    heading = one_line(redact(note.description or note.name), limit)
    body = redact(note.body)
    if one_line(body, limit).rstrip(".") in heading:
        return one_line(start + heading, limit)
    heading = one_line(heading, max(limit // 3, limit - len(start) - len(body) - len(" Text: ")))
    opening = f"{start}{heading} Text: "
    shown = set(tokenize(heading))
    sought = {term: weight * _SHOWN_TERM_WEIGHT if term in shown else weight for term, weight in terms.items()}
    room = max(_LEAST_PASSAGE_CHARS, limit - len(opening))
    return one_line(opening + (body if len(body) <= room else best_passages(body, sought, room)), limit)


def _candidate_number(item: object) -> int:
    """-1 for anything but a whole number, a string of digits, or an object with one as its id."""
    value: Any = item.get("id") if isinstance(item, dict) else item
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    return int(value) if is_number(value) and value % 1 == 0 else -1
