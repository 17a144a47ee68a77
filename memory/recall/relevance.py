"""The question that the relevance judge is asked, and the reading of its answer."""

from __future__ import annotations

import hashlib
import random
from typing import Any

from memory.client.records import Turn
from memory.llm.fence import FENCE_RULE, fenced
from memory.llm.model import Request
from memory.llm.reply import find_object, unreadable
from memory.search.index import Entry
from memory.system.reading import is_number
from memory.text.clipping import head_and_tail, one_line
from memory.text.passages import best_passages
from memory.text.secrets import redact

# Together with the fences these stay under 12,000 characters, whatever the settings.
PROMPT_CHARS = 2000
HISTORY_CHARS = 2500
CANDIDATES_CHARS = 6900
_MAX_REPLY_TOKENS = 200

SYSTEM = f"""A developer has just sent a prompt to a coding assistant. A keyword search found some of their saved \
notes. You decide which of them, if any, the assistant should read first.

Keep a note when knowing it would change or shorten the work that is asked for: a rule to follow, a decision already \
made, a known trap, or the fix for this very symptom. Sharing words or a general area with the prompt is not enough. \
When the prompt only makes sense with the earlier turns, judge against the task they describe; when it starts a new \
subject, ignore them. The notes are in random order. Many prompts need none, and few need more than two.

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


def relevance_request(prompt: str, turns: list[Turn], entries: list[Entry], terms: dict[str, float]) -> Request:
    """Every text is put on one line behind a label, so that none can pass for a candidate."""
    history = [_labelled(turn.role, redact(turn.text), min(800, HISTORY_CHARS // len(turns))) for turn in turns]
    line_chars = min(460, CANDIDATES_CHARS // len(entries)) - 1
    lines = [_candidate_line(number, entry, terms, line_chars) for number, entry in enumerate(entries)]
    prompt = _labelled("user", prompt, PROMPT_CHARS)
    message = fenced(earlier_turns="\n".join(history), prompt=prompt, notes="\n".join(lines))
    return Request(SYSTEM, message, _MAX_REPLY_TOKENS)


def kept_numbers(reply: str, count: int) -> list[int]:
    """An empty list is a verdict; nonsense is a failure."""
    listed = find_object(reply, "keep", list)["keep"]
    numbers = {number for number in map(_candidate_number, listed) if 0 <= number < count}
    if listed and not numbers:
        raise unreadable("it keeps nothing that was on the list")
    return sorted(numbers)


def _labelled(label: str, text: str, limit: int) -> str:
    return f"{label}: " + " ".join(head_and_tail(" ".join(text.split()), limit - len(label) - 3).split())


def _candidate_line(number: int, entry: Entry, terms: dict[str, float], limit: int) -> str:
    note = entry.note
    labels = one_line(redact(", ".join(filter(None, [note.type, *note.tags]))), 80)
    start = f"[{number}] {entry.id}: " + (f"({labels}) " if labels else "")
    gist = redact(note.description)
    if not gist:
        title = one_line(redact(note.name), 100)
        gist = f"{title} {best_passages(redact(note.body), terms, max(40, limit - len(start) - len(title) - 1))}"
    return one_line(start + gist, limit)


def _candidate_number(item: object) -> int:
    """-1 for anything but a whole number, a string of digits, or an object with one as its id."""
    value: Any = item.get("id") if isinstance(item, dict) else item
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    return int(value) if is_number(value) and value % 1 == 0 else -1
