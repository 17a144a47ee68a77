"""Asking the relevance judge. No failure gets past here: it becomes a verdict after which BM25 answers."""

from __future__ import annotations

import hashlib
import random
import time

from memory.activity import open_activity
from memory.config import Config
from memory.errors import warn
from memory.index.query import without_locators
from memory.llm.connect import CLIENT, choose_transport, connect, own_key_variable, route_id
from memory.llm.limits import Allowance
from memory.llm.model import Model, ModelError, Reply, Request
from memory.notes.note import Note
from memory.recall.judge_request import kept_numbers, relevance_request
from memory.recall.result import Question, Verdict
from memory.recall.search import query_for_words, search
from memory.state import first_time

TYPE_CHECKING = False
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
            reply = model(relevance_request(question.prompt, recent, shown, question.terms))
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
