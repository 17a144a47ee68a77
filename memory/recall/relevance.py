"""The relevance judge: the notes that it is shown, its request and its reply. After any failure, BM25 answers."""

from __future__ import annotations

import hashlib
import random
import re
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from memory.activity import open_activity
from memory.claude.transcript import Turn
from memory.config import Config
from memory.errors import warn
from memory.files import is_number
from memory.index.query import without_locators
from memory.llm.connect import CLIENT, choose_transport, connect, own_key_variable, route_id
from memory.llm.limits import Allowance
from memory.llm.model import Model, ModelError, Reply, Request
from memory.llm.prompting import FENCE_RULE, fenced, find_object, unreadable
from memory.notes.note import Note
from memory.recall.result import Question, Verdict
from memory.recall.search import query_for_words, search
from memory.state import first_time
from memory.text.passages import best_passages, first_and_last_sentences
from memory.text.secrets import redact
from memory.text.strings import head_and_tail, one_line

if TYPE_CHECKING:
    from memory.recall.result import Judge

_DATABASE_WAIT = 0.7
# The failures that last until the user acts, or until tomorrow.
_LASTING = ("no key", "no client", "config", "daily limit")
# No call was made, so these say nothing about the model.
_NOT_CALLED = (*_LASTING, "paused", "uncounted")
_PLAN_NOTICE = "the judge asks Haiku through Claude Code, so its calls (one per prompt at most) draw on your plan"
_UNUSED_KEY_NOTICE = (
    'the judge draws on your plan and not on your API key, because retrieval.judge.transport is "client";'
    " `memory config unset retrieval.judge.transport` makes it use the key"
)

# The message's largest size, whatever the settings. The notes share what the prompt and the turns leave.
_MESSAGE_CHARS = 12_000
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

_SYSTEM = f"""A developer has just sent a prompt to a coding assistant. You get some of the project's saved notes, \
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


def judge_with(model: Model, config: Config) -> Judge:
    def judge(question: Question) -> Verdict | None:
        pool = _pool(question, config["retrieval.judge.candidate_pool_size"])
        if not pool:
            return None
        shown = _shuffled(pool, question.seed)
        turns = question.turns if config["retrieval.judge.include_conversation_context"] else []
        recent = turns[max(0, len(turns) - config["retrieval.judge.context_turns"]) :]
        reply = Reply("")
        try:
            reply = model(_request(question.prompt, recent, shown, question.terms))
            kept = {shown[number].key for number in kept_numbers(reply.text, len(shown))}
            verdict = Verdict(shown, [note for note in pool if note.key in kept])
        except ModelError as error:
            verdict, reply = Verdict(shown, None, error.kind, str(error)), error.paid or reply
        except Exception as error:
            # Its message is left out: it may quote a key.
            verdict = Verdict(shown, None, "bug", f"asking the judge failed with {type(error).__name__}")
        return verdict._replace(model=reply.model, input_tokens=reply.input_tokens, output_tokens=reply.output_tokens)

    return judge


def hook_judge(config: Config) -> Judge:
    """The judge within the daily limit, and paused while it keeps failing."""
    transport = choose_transport(config, "retrieval.judge.transport")
    route = route_id(config, transport, "judge")
    allowance = Allowance(open_activity(_DATABASE_WAIT), route, config["retrieval.judge.daily_call_limit"])

    def counted_model(request: Request) -> Reply:
        model = connect(config, transport=transport)
        allowance.spend()
        return model(request)

    def judge(question: Question) -> Verdict | None:
        verdict = judge_with(counted_model, config)(question)
        if verdict is None:
            return None
        if verdict.kept is not None:
            allowance.record_success()
            notice = _UNUSED_KEY_NOTICE if own_key_variable() else _PLAN_NOTICE
            return verdict._replace(notice=notice) if transport == CLIENT and first_time(notice) else verdict
        warn(f"the judge gave no verdict, so BM25 answers: {verdict.failure}")
        kind = verdict.failure_kind
        is_paused = kind not in _NOT_CALLED and allowance.record_failure(verdict.failure)
        # The screen line always says that the judge failed. The cause is added once a day, if it will last.
        if (is_paused or kind in _LASTING) and first_time(route, kind, time.strftime("%Y-%m-%d")):
            lead = "the judge keeps failing and is paused" if is_paused else "the judge cannot be asked"
            return verdict._replace(notice=f"{lead}, so BM25 answers: {verdict.failure}")
        return verdict

    return judge


def _pool(question: Question, size: int) -> list[Note]:
    """The matches, best first, and then notes that share no word with the prompt. Empty for a bare courtesy."""
    candidates, library = [candidate.note for candidate in question.candidates], question.library
    if not question.terms:
        if without_locators(question.prompt).split() == question.prompt.split():
            return []
        # The prompt is only a link or the like, and was not searched: BM25 would misread it, but a model does not.
        found = search(query_for_words(question.prompt), library, size, question.seen)
        candidates = [candidate.note for candidate in found.candidates if candidate.note.version not in question.seen]
    matches = candidates[:size]
    return matches + library.fill(size - len(matches), {*question.seen, *(note.version for note in matches)})


def _shuffled(notes: list[Note], seed: str) -> list[Note]:
    """Models favour what comes first, so BM25's order is hidden. The same prompt always gets the same order."""
    shuffled = list(notes)
    random.Random(int(hashlib.sha256(seed.encode("utf-8", "replace")).hexdigest()[:8], 16)).shuffle(shuffled)
    return shuffled


def _request(prompt: str, turns: Sequence[Turn], notes: list[Note], terms: dict[str, float]) -> Request:
    """Every text is put on one line behind a label, so that none can pass for a candidate."""
    history, prompt = _history(turns), _turn_line("user", prompt, _PROMPT_CHARS)
    lines = _candidate_lines(notes, terms, _MESSAGE_CHARS - _FENCE_CHARS - len(history) - len(prompt))
    message = fenced(today=time.strftime("%Y-%m-%d"), notes="\n".join(lines), earlier_turns=history, prompt=prompt)
    return Request(_SYSTEM, message, _MAX_REPLY_TOKENS)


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
