"""The one pipeline: search, then the judge or the gate, then the text to inject. It records nothing."""

from __future__ import annotations

from memory.client.transcript import users_words
from memory.errors import UserError
from memory.recall import gate
from memory.recall.prompt import query_for
from memory.recall.trace import ALREADY_INJECTED, INJECTED, Candidate, Trace
from memory.text.secrets import redact

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.config import Config
    from memory.notes.note import Note
    from memory.recall.conversation import Conversation
    from memory.recall.trace import Verdict
    from memory.search.ranking import Query, Ranking
    from memory.workspace import Workspace

    # Given the prompt as it was typed, the conversation, and the trace with its pool.
    Judge = Callable[[str, Conversation, Trace], Verdict]


def recall(prompt: str, conversation: Conversation, workspace: Workspace, judge: Judge | None = None) -> Trace:
    """Adds what it injects to `conversation.injected`."""
    config, trace = workspace.config, Trace()
    trace.prompt = redact(users_words(prompt))
    if not trace.prompt:
        trace.skipped = "it is empty, a machine's, or one of our own skills"
        return trace
    conversation.catch_up()
    query, trace.used_history = query_for(trace.prompt, conversation)
    trace.lap("query")
    if not query.weights:
        return trace

    pool_size = config["retrieval.judge.candidate_pool_size"]
    ranking = _gather(trace, workspace, query, conversation, max(pool_size, config["retrieval.max_inject"]))
    trace.lap("search")
    if judge and trace.pool and config["retrieval.max_inject"]:
        del trace.pool[pool_size:]
        trace.verdict = judge(prompt, conversation, trace)
        trace.lap("judge")
    chosen = _choose(trace, ranking, config)
    if chosen:
        _inject(trace, chosen, workspace)
        conversation.injected.update(candidate.entry.version for candidate in trace.injected)
        trace.lap("render")
    return trace


def _gather(trace: Trace, workspace: Workspace, query: Query, conversation: Conversation, size: int) -> Ranking:
    """Fill the pool with notes that Claude does not have. Those it has still set the standard for the gate."""
    ranking, found = workspace.index.search(query, size, not_counting=conversation.injected)
    trace.terms, trace.problems = ranking.terms, workspace.index.problems()
    for entry, match in found:
        candidate = Candidate(entry, match, gate.confidence(match, ranking))
        trace.candidates.append(candidate)
        if entry.version in conversation.injected:
            candidate.outcome = ALREADY_INJECTED
        else:
            trace.pool.append(candidate)
    return ranking


def _choose(trace: Trace, ranking: Ranking, config: Config) -> list[Candidate]:
    limit = config["retrieval.max_inject"]
    if trace.verdict and trace.verdict.kept is not None:
        passed = [trace.pool[position] for position in trace.verdict.kept]
        for candidate in trace.candidates:
            candidate.outcome = candidate.outcome or ("" if candidate in passed else "not kept by the judge")
    else:
        if trace.verdict:
            limit = min(limit, config["retrieval.judge.fallback_top_k"])
        for candidate in trace.candidates:
            objection = gate.objection(candidate, ranking, config["retrieval.min_confidence"])
            candidate.outcome = candidate.outcome or objection
        # A note that Claude has keeps its place, or a repeated prompt would work its way down the ranking.
        passed = [candidate for candidate in trace.candidates if candidate.outcome in ("", ALREADY_INJECTED)]
    for candidate in passed[limit:]:
        candidate.outcome = candidate.outcome or f"past the limit of {limit} notes"
    return [candidate for candidate in passed if not candidate.outcome]


def _inject(trace: Trace, chosen: list[Candidate], workspace: Workspace) -> None:
    from memory.recall.injection import render

    notes: list[tuple[Candidate, Note]] = []
    for candidate in chosen:
        try:
            notes.append((candidate, candidate.entry.read()))
        except UserError as error:
            candidate.outcome = f"left out because {error}"
    max_chars = workspace.config["retrieval.max_chars"]
    pairs = [(candidate.entry, note) for candidate, note in notes]
    trace.context, shown = render(pairs, trace.terms, workspace.project.root, max_chars)
    for position, (candidate, _) in enumerate(notes):
        candidate.outcome = INJECTED if position < shown else f"no room within {max_chars} characters"
