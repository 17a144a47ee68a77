"""A trace in words, for the debug log and for `memory why`."""

from __future__ import annotations

from typing import Any

from memory.text.clipping import one_line


def explain(trace: dict[str, Any]) -> list[str]:
    if trace["skipped"]:
        return [f"skipped the prompt: {trace['skipped']}"]
    strengths: dict[str, float] = {}
    for term, strength in trace["terms"].items():
        for word in typed_words([term], trace):
            strengths.setdefault(word, strength)
    terms = ", ".join(f"{word} {strength:g}" for word, strength in strengths.items())
    source = " (with the recent turns)" if trace["used_history"] else ""
    lines = [f"{trace['moment']}: {trace['prompt']}", f"terms{source}: {terms or 'none that any note has'}"]
    lines += _candidate_lines(trace)
    lines += ["you said {id} was {verdict} for: {prompt}".format(**said) for said in trace.get("feedback", ())]
    lines += _judge_lines(trace["judge"])
    lines.append(f"injected: {', '.join(trace['injected']) or 'nothing'}")
    if trace.get("hinted"):
        lines.append(f"hinted: {', '.join(trace['hinted'])}")
    lines.append("timings: " + ", ".join(f"{stage} {time:g} ms" for stage, time in trace["milliseconds"].items()))
    return lines


def typed_words(terms: list[str], trace: dict[str, Any]) -> list[str]:
    """The user's words for these terms, each once. An earlier release's trace has only the terms."""
    words = trace.get("words") or {term: term for term in terms}
    return list(dict.fromkeys(words[term] for term in terms if term in words))


def _candidate_lines(trace: dict[str, Any]) -> list[str]:
    groups: dict[str, list[str]] = {}
    width = max((len(candidate["id"]) for candidate in trace["candidates"]), default=0)
    for candidate in trace["candidates"]:
        matched = " ".join(typed_words(candidate["terms"], trace))
        line = f"    {candidate['score']:5.2f} {candidate['confidence']:5.2f}  {candidate['id']:{width}}  [{matched}]"
        groups.setdefault(candidate["outcome"], []).append(line)
    lines = [line for outcome, members in groups.items() for line in (f"  {outcome}:", *members)]
    return ["candidates (score, confidence, id, matched words):", *lines] if lines else []


def summary(trace: dict[str, Any]) -> str:
    return f"{trace['moment']}: {one_line(trace['prompt'], 80)} => {result_of(trace)}"


def result_of(trace: dict[str, Any]) -> str:
    whole = "held for " if trace["moment"] == "command" else ""
    parts = ((whole, trace["injected"]), ("hint: ", trace["hinted"]), ("already given: ", trace["already_given"]))
    return "; ".join(label + ", ".join(ids) for label, ids in parts if ids) or "(nothing)"


def _judge_lines(judge: dict[str, Any] | None) -> list[str]:
    if not judge:
        return ["judge: not asked"]
    shuffle = "shuffle: " + ", ".join(f"[{number}] {name}" for number, name in enumerate(judge["shown"]))
    if judge["kept"] is None:
        return [shuffle, f"judge: fallback to BM25, because of this: {judge['failure']}"]
    usage = f"{judge['model']}, {judge['input_tokens']} tokens in, {judge['output_tokens']} out"
    return [shuffle, f"judge: verdict is to keep {', '.join(judge['kept']) or 'nothing'} ({usage})"]
