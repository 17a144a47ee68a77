"""A trace in words, for `memory why`, `replay`, the report and the debug log."""

from __future__ import annotations

from typing import Any

from memory.claude.events import Call, Event
from memory.claude.prompts import users_words
from memory.errors import warn
from memory.recall.result import FULL, HINT, Result
from memory.recall.trace import stored_trace
from memory.text.secrets import redact
from memory.text.strings import one_line

PROMPT_CHARS = 300
_WORD_CHARS = 40
_GONE = "(no longer in Claude Code's transcript)"


def full_trace(event: Event, result: Result) -> dict[str, Any]:
    """The trace of an event that is at hand, with its text and its search terms."""
    calls = [describe_call(call) for call in event.calls if call.id == result.call]
    text = users_words(event.prompt) or "".join(calls[:1]) or {"pinned": "the start"}.get(result.moment, "")
    is_skipped = result.moment == "prompt" and not result.found
    skipped = "it is empty, a machine's, or one of our own skills" if is_skipped else ""
    return with_terms({"prompt": shortened(text), **stored_trace(result), "skipped": skipped}, result, text)


def with_terms(trace: dict[str, Any], result: Result, text: str) -> dict[str, Any]:
    """The trace, with the search terms and the feedback of this result. Words that were part of a secret stay out."""
    terms, typed = (result.found.terms, result.found.query.typed) if result.found else ({}, {})
    clean = redact(text)
    words = {term: typed[term] for term in terms if term in typed and (typed[term] in clean or typed[term] not in text)}
    matched = {choice.note.key: [term for term in choice.terms if term in words][:8] for choice in result.choices}
    said = ((choice.note.id, *choice.feedback) for choice in result.choices if choice.feedback)
    return {
        **trace,
        "terms": {term: round(terms[term], 2) for term in words},
        "words": {term: word[:_WORD_CHARS] for term, word in words.items()},
        "candidates": [{**candidate, "terms": matched.get(candidate["key"], [])} for candidate in trace["candidates"]],
        "feedback": [dict(zip(("id", "verdict", "prompt"), feedback)) for feedback in said],
    }


def shortened(text: str) -> str:
    return one_line(redact(text), PROMPT_CHARS)


def describe_call(call: Call) -> str:
    last_line = redact(call.output).strip().rpartition("\n")[2] if call.has_failed else ""
    return " -> ".join(filter(None, [call.command or call.path or call.tool, last_line]))


def explain(trace: dict[str, Any]) -> list[str]:
    if trace["skipped"]:
        return [f"skipped the prompt: {trace['skipped']}"]
    lines = [f"{trace['moment']}: {trace['prompt'] or _GONE}", *_term_lines(trace), *_candidate_lines(trace)]
    lines += ["you said {id} was {verdict} for: {prompt}".format(**said) for said in trace["feedback"]]
    if trace["judge"]:
        lines.append(_judge_line(trace["judge"]))
    lines.append(f"injected: {', '.join(trace['injected']) or 'nothing'}")
    if trace["hinted"]:
        lines.append(f"hinted: {', '.join(trace['hinted'])}")
    return lines


def log(event: Event, result: Result) -> None:
    """For the `debug` setting."""
    if not (result.choices or result.moment == "prompt"):
        return
    trace = full_trace(event, result)
    lines = explain(trace)
    if trace["judge"]:
        shown = enumerate(trace["judge"]["shown"])
        lines.append("shuffle: " + ", ".join(f"[{number}] {name}" for number, name in shown))
    lines.append("timings: " + ", ".join(f"{stage} {time:g} ms" for stage, time in trace["milliseconds"].items()))
    for line in lines:
        warn(line)


def summary(trace: dict[str, Any]) -> str:
    return f"{trace['moment']}: {one_line(trace['prompt'] or _GONE, 80)} => {result_of(trace)}"


def result_of(trace: dict[str, Any]) -> str:
    """Names what Claude already had only where that explains a silence."""
    by_model = {candidate["id"] for candidate in trace["candidates"] if candidate.get("by_model")}
    full = "blocked once for " if trace.get("blocked", trace["moment"] == "command") else ""
    parts = [(label, ids) for label, ids in ((full, trace["injected"]), ("hint: ", trace["hinted"])) if ids]
    parts = parts or [("already seen: ", trace["already_given"])]
    groups = (label + ", ".join(id + " (a model's trigger)" * (id in by_model) for id in ids) for label, ids in parts)
    return "; ".join(groups) if parts[0][1] else "(nothing)"


def typed_words(terms: list[str], trace: dict[str, Any]) -> list[str]:
    """The user's words for these terms, each once."""
    return list(dict.fromkeys(trace["words"][term] for term in terms if term in trace["words"]))


def _term_lines(trace: dict[str, Any]) -> list[str]:
    strengths: dict[str, float] = {}
    for term, strength in sorted(trace["terms"].items(), key=lambda pair: -pair[1]):
        for word in typed_words([term], trace):
            strengths.setdefault(word, strength)
    if not strengths:
        return [] if trace["candidates"] or not trace["prompt"] else ["no note has any of its words"]
    source = " (with the recent turns)" if trace["used_history"] else ""
    return [f"terms{source}: " + ", ".join(f"{word} {strength:g}" for word, strength in strengths.items())]


def _candidate_lines(trace: dict[str, Any]) -> list[str]:
    groups: dict[str, list[str]] = {str(FULL): [], str(HINT): []}
    width = max((len(candidate["id"]) for candidate in trace["candidates"]), default=0)
    for candidate in trace["candidates"]:
        matched = " ".join(typed_words(candidate["terms"], trace))
        if candidate.get("trigger"):
            matched = f"its `{candidate['trigger']}`" + ", which a model wrote" * candidate["by_model"]
        line = f"    {candidate['score']:5.2f} {candidate['confidence']:5.2f}  {candidate['id']:{width}}  [{matched}]"
        groups.setdefault(candidate["outcome"], []).append(line)
    lines = [line for outcome, members in groups.items() if members for line in (f"  {outcome}:", *members)]
    return ["candidates (score, confidence, id, matched words):", *lines] if lines else []


def _judge_line(judge: dict[str, Any]) -> str:
    if judge["kept"] is None:
        return f"judge: it failed, so BM25 answered: {judge['failure']}"
    usage = f"{judge['model']}, {judge['input_tokens']} tokens in, {judge['output_tokens']} out"
    return f"judge: kept {', '.join(judge['kept']) or 'nothing'} ({usage})"
