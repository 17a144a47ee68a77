"""The one pipeline: gather candidates, select among them, render the text. It records nothing."""

from __future__ import annotations

import time

from memory.notes.reasons import BY_FEEDBACK, HAD, HAD_HINT, HINTED, INJECTED, Reason
from memory.recall import gate
from memory.recall.need import Pool
from memory.recall.searching import search
from memory.recall.trace import Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.claude.events import Event
    from memory.config import Config
    from memory.library import Library
    from memory.recall.context import Context
    from memory.recall.need import Need, Outcomes, Verdict
    from memory.recall.triggers import Trigger

    Judge = Callable[[Need, Pool, Context], Verdict]


def recall(trigger: Trigger, event: Event, library: Library, context: Context, judge: Judge | None = None) -> Trace:
    config, laps = library.config, {"": time.perf_counter()}
    need = trigger(event, library, context)
    laps["query"] = time.perf_counter()
    pool = gather(need, library, context, is_judged=bool(judge and need.judge_seed))
    laps["search"] = time.perf_counter()
    verdict = None
    if judge and pool.for_judge:
        verdict = judge(need, pool, context)
        laps["judge"] = time.perf_counter()
    outcomes, text = select(need, pool, verdict, context, config), need.request
    if INJECTED in outcomes.values() or HINTED in outcomes.values():
        from memory.recall.rendering import render

        ways = {each.entry.path: "" for each in outcomes}
        text, outcomes = render(outcomes, pool.terms, config["retrieval.max_chars"], need.opening, ways)
        laps["render"] = time.perf_counter()
    return Trace(need, pool, verdict, outcomes, text, laps)


def gather(need: Need, library: Library, context: Context, *, is_judged: bool) -> Pool:
    if not need.query or not need.query.weights:
        return Pool({}, list(need.asked), [])
    pool_size, most = library.config["retrieval.judge.candidate_pool_size"], library.config["retrieval.max_inject"]
    # Only a judge's pool is topped up for the notes that Claude has, so a silent gate never reads the transcript.
    depth, given = (max(pool_size, gate.DEPTH), context.marks) if is_judged else (gate.DEPTH, set())
    terms, candidates = search(need.query, library, max(depth, most + library.config["retrieval.max_hints"]), given)
    if library.has_feedback(need.query.weights):
        from memory.recall.feedback import with_feedback

        candidates = with_feedback(need, candidates, library)
    unseen = [each for each in candidates if is_judged and not context.has(each.entry) and not any(each.feedback)]
    return Pool(terms, candidates, unseen[:pool_size] if most else [])


def select(need: Need, pool: Pool, verdict: Verdict | None, context: Context, config: Config) -> Outcomes:
    """The outcomes are in the order in which the notes are to be given: the user's own before a repository's."""
    wishes, most_whole = need.rate(pool, config), config["retrieval.max_inject"]
    # A limit of 0 switches every note off.
    most_hints = config["retrieval.max_hints"] if most_whole else 0
    if most_whole and need.most is not None:
        most_whole = need.most
    is_judged = False
    if verdict and verdict.kept is not None:
        is_judged = True
        wishes.update({each: Reason("not kept") for each in pool.candidates if not context.has(each.entry)})
        wishes.update(dict.fromkeys(verdict.kept, INJECTED))
    elif verdict:
        most_whole = min(most_whole, config["retrieval.judge.fallback_top_k"])
        most_hints = most_hints if most_whole else 0
    wishes.update({each: BY_FEEDBACK[each.feedback[0]] for each in pool.candidates if any(each.feedback)})
    room = {INJECTED: most_whole, HINTED: most_hints}
    overflow = {INJECTED: Reason("too many", most_whole), HINTED: Reason("too many hints", most_hints)}
    outcomes = {}
    for each in sorted(pool.candidates, key=lambda each: (not any(each.feedback), each.entry.store.from_repository)):
        outcome = wish = wishes[each]
        if wish in room:
            if not need.holds and context.has(each.entry):
                outcome = HAD
            elif not need.holds and wish == HINTED and context.has_hint(each.entry):
                outcome = HAD_HINT
            elif room[wish] <= 0:
                outcome = overflow[wish]
            # At the gate a note that Claude has keeps its place, or a repeated prompt would work down the ranking.
            if outcome == wish or not is_judged:
                room[wish] -= 1
        outcomes[each] = outcome
    return outcomes
