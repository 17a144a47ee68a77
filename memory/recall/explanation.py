"""A trace in words, for the debug log and for `memory why`."""

from __future__ import annotations

from typing import Any

from memory.notes.reasons import HINTED, INJECTED
from memory.text.strings import one_line

# What Claude got comes first, whatever its rank.
_PLACES = {str(INJECTED): 0, str(HINTED): 1}


def explain(trace: dict[str, Any]) -> list[str]:
    if trace["skipped"]:
        return [f"skipped the prompt: {trace['skipped']}"]
    lines = [f"{trace['moment']}: {trace['prompt']}", *_term_lines(trace), *_candidate_lines(trace)]
    lines += ["you said {id} was {verdict} for: {prompt}".format(**said) for said in trace.get("feedback", ())]
    if trace["judge"]:
        lines.append(_judge_line(trace["judge"]))
    lines.append(f"injected: {', '.join(trace['injected']) or 'nothing'}")
    if trace.get("hinted"):
        lines.append(f"hinted: {', '.join(trace['hinted'])}")
    return lines


def debug_lines(trace: dict[str, Any]) -> list[str]:
    """The explanation, and what only someone who looks for a fault needs."""
    lines = explain(trace)
    if trace["judge"]:
        shown = enumerate(trace["judge"]["shown"])
        lines.append("shuffle: " + ", ".join(f"[{number}] {name}" for number, name in shown))
    return [*lines, "timings: " + ", ".join(f"{stage} {time:g} ms" for stage, time in trace["milliseconds"].items())]


def typed_words(terms: list[str], trace: dict[str, Any]) -> list[str]:
    """The user's words for these terms, each once. An earlier release's trace has only the terms."""
    words = trace.get("words") or {term: term for term in terms}
    return list(dict.fromkeys(words[term] for term in terms if term in words))


def _term_lines(trace: dict[str, Any]) -> list[str]:
    if trace["candidates"] and not trace["terms"]:
        # The notes asked for this moment, and nothing was searched for.
        return []
    strengths: dict[str, float] = {}
    for term, strength in sorted(trace["terms"].items(), key=lambda pair: -pair[1]):
        for word in typed_words([term], trace):
            strengths.setdefault(word, strength)
    terms = ", ".join(f"{word} {strength:g}" for word, strength in strengths.items())
    source = " (with the recent turns)" if trace["used_history"] else ""
    return [f"terms{source}: {terms or 'none that any note has'}"]


def _candidate_lines(trace: dict[str, Any]) -> list[str]:
    groups: dict[str, list[str]] = {}
    width = max((len(candidate["id"]) for candidate in trace["candidates"]), default=0)
    for candidate in sorted(trace["candidates"], key=lambda each: _PLACES.get(each["outcome"], len(_PLACES))):
        matched = " ".join(typed_words(candidate["terms"], trace))
        line = f"    {candidate['score']:5.2f} {candidate['confidence']:5.2f}  {candidate['id']:{width}}  [{matched}]"
        groups.setdefault(candidate["outcome"], []).append(line)
    lines = [line for outcome, members in groups.items() for line in (f"  {outcome}:", *members)]
    return ["candidates (score, confidence, id, matched words):", *lines] if lines else []


def summary(trace: dict[str, Any]) -> str:
    return f"{trace['moment']}: {one_line(trace['prompt'], 80)} => {result_of(trace)}"


def result_of(trace: dict[str, Any]) -> str:
    """What Claude already had is named only where it explains a silence."""
    whole = "held for " if trace["moment"] == "command" else ""
    parts = [(label, ids) for label, ids in ((whole, trace["injected"]), ("hint: ", trace["hinted"])) if ids]
    parts = parts or [("already given: ", trace["already_given"])]
    return "; ".join(label + ", ".join(ids) for label, ids in parts if ids) or "(nothing)"


def _judge_line(judge: dict[str, Any]) -> str:
    if judge["kept"] is None:
        return f"judge: fallback to search alone, because of this: {judge['failure']}"
    usage = f"{judge['model']}, {judge['input_tokens']} tokens in, {judge['output_tokens']} out"
    return f"judge: verdict is to keep {', '.join(judge['kept']) or 'nothing'} ({usage})"
