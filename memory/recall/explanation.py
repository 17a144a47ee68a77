"""A trace in words, for the debug log and for `memory why`."""

from __future__ import annotations

from typing import Any


def explain(trace: dict[str, Any]) -> list[str]:
    if trace["skipped"]:
        return [f"skipped the prompt: {trace['skipped']}"]
    terms = ", ".join(f"{term} {strength:g}" for term, strength in trace["terms"].items())
    lines = [
        f"prompt: {trace['prompt']}",
        f"terms{' (with the recent turns)' * trace['used_history']}: {terms or 'none that any note has'}",
    ]
    if trace["candidates"]:
        width = max(len(candidate["id"]) for candidate in trace["candidates"])
        lines.append("candidates (score, confidence, id, outcome, matched terms):")
        lines += [
            "  {score:5.2f} {confidence:5.2f}  {id:{width}}  {outcome}  [{matched}]".format(
                **candidate, width=width, matched=" ".join(candidate["terms"])
            )
            for candidate in trace["candidates"]
        ]
    lines += ["you said {id} was {verdict} for: {prompt}".format(**said) for said in trace.get("feedback", ())]
    lines += _judge_lines(trace["judge"])
    lines.append(f"injected: {', '.join(trace['injected']) or 'nothing'}")
    if trace.get("hinted"):
        lines.append(f"hinted: {', '.join(trace['hinted'])}")
    lines.append("timings: " + ", ".join(f"{stage} {time:g} ms" for stage, time in trace["milliseconds"].items()))
    return lines


def _judge_lines(judge: dict[str, Any] | None) -> list[str]:
    if not judge:
        return ["judge: not asked"]
    shuffle = "shuffle: " + ", ".join(f"[{number}] {name}" for number, name in enumerate(judge["shown"]))
    if judge["kept"] is None:
        return [shuffle, f"judge: fallback to BM25, because of this: {judge['failure']}"]
    usage = f"{judge['model']}, {judge['input_tokens']} tokens in, {judge['output_tokens']} out"
    return [shuffle, f"judge: verdict is to keep {', '.join(judge['kept']) or 'nothing'} ({usage})"]
