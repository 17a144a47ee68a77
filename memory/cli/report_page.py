"""The report's HTML page. Text from a note or a prompt is redacted, then cut, then escaped."""

from __future__ import annotations

import os
import re
import time
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from memory.curate.enrich import CueCoverage
from memory.curate.review import Waiting
from memory.recall.explain import explain, result_of
from memory.text.secrets import redact
from memory.text.strings import counted, one_line

DAYS_SHOWN = 30
_MOST_LISTED = 300
_ROW_HEIGHT = 26
# The page's words for some keys of the facts.
_LABELS = {
    "a note": "a full note",
    "already given": "nothing new",
    "silence": "nothing",
    "not_retried": "not retried",
    "prompt": "a prompt",
    "failure": "an error",
    "command": "a command",
    "file": "a file",
    "pinned": "a session's start",
    "subagent": "a subagent",
}


@dataclass(frozen=True)
class Facts:
    """What the page shows. The names are also the keys of `facts` in `memory report --json`."""

    project: str
    # The day of the oldest event on record, or "".
    since: str
    prompts: int
    # The prompts that got a full note.
    recalls: int
    prompt_results: dict[str, int]
    # (day, prompts that got a full note, all other prompts)
    days: list[tuple[str, int, int]]
    # For each kind of event but prompts, how often it injected something.
    other_moments: dict[str, int]
    blocks: dict[str, int]
    hints: dict[str, int]
    median_ms: float | None
    p95_ms: float | None
    latency: dict[str, int]
    judge_outcomes: dict[str, int]
    dollars: float
    unpriced_calls: int
    most_used: dict[str, int]
    never_used: list[str]
    cues: CueCoverage
    waiting: list[Waiting]
    # The verdicts that a person has reviewed, and those with which they agreed.
    reviewed: int
    agreed: int
    traces: list[dict[str, Any]]


def render_page(facts: Facts) -> str:
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    name = escape(os.path.basename(facts.project))
    period = f"{facts.since} to " if facts.since else ""
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>memory-recall: {name}</title>
<style>{style}</style>
<main>
<header><h1>Notes injected in {name}</h1><p>{escape(facts.project)} · {period}{_timestamp(time.time())}</p></header>
{_headlines(facts)}
{_section("Prompts by day", _over_time(facts), "wide")}
{_section("What prompts got", _bars("Prompts", _labelled(facts.prompt_results)))}
{_section("Other events that injected a note", _bars("Events", _labelled(facts.other_moments)))}
{_section("Blocks", _blocks(facts))}
{_section("Hints", _hints(facts))}
{_section("Injected most, apart from pinned notes", _bars("Times injected", facts.most_used, 230))}
{_section(f"Never injected ({len(facts.never_used):,})", _never_used(facts.never_used))}
{_section("Latency of a prompt", _latency(facts))}
{_section("The relevance judge", _judge(facts))}
{_section("Cues", _cues(facts), "wide")}
{_section(f"To review ({len(facts.waiting):,})", _review(facts), "wide")}
{_section("Recent events", "".join(map(_trace, facts.traces)) or _paragraph("None yet."), "wide")}
</main>
</html>
"""


def _headlines(facts: Facts) -> str:
    figures = {
        "prompts": f"{facts.prompts:,}",
        "got a full note": f"{facts.recalls / facts.prompts:.0%}" if facts.prompts else "none",
        "blocks": f"{sum(facts.blocks.values()):,}",
        "median latency": "none" if facts.median_ms is None else f"{facts.median_ms:,.0f} ms",
    }
    # Calls on a plan have no price, and $0.00 would say that they were free.
    if facts.dollars:
        figures["estimated judge cost"] = f"${facts.dollars:.{4 if facts.dollars < 0.1 else 2}f}"
    tiles = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in figures.items())
    return f'<dl class="wide">{tiles}</dl>'


def _over_time(facts: Facts) -> str:
    if not facts.prompts:
        return _paragraph("No prompts yet. This fills in as you use Claude Code in this project.")
    return '<p><i class="recall"></i> got a full note <i class="silence"></i> did not</p>' + _daily_columns(facts.days)


def _labelled(counts: dict[str, int]) -> dict[str, int]:
    return {_LABELS.get(key, key): count for key, count in counts.items()}


def _blocks(facts: Facts) -> str:
    explanation = "A block stops a call once and shows Claude the note. This counts whether Claude made the call again."
    return _bars("Blocks", _labelled(facts.blocks)) + _paragraph(explanation)


def _hints(facts: Facts) -> str:
    return _bars("Hints", facts.hints) + _paragraph("A hint is one line about a note, which Claude may then open.")


def _never_used(names: list[str]) -> str:
    more = [f"and {len(names) - _MOST_LISTED:,} more"] if len(names) > _MOST_LISTED else []
    items = "".join(f"<li>{escape(redact(name))}</li>" for name in names[:_MOST_LISTED] + more)
    return f'<ul tabindex="0">{items}</ul>' if names else _paragraph("None.")


def _latency(facts: Facts) -> str:
    if not facts.prompts:
        return _paragraph("Nothing measured yet.")
    explanation = f"95% took {facts.p95_ms:,.0f} ms or less. The judge is included; starting Python is not."
    return _bars("Prompts by latency", facts.latency) + _paragraph(explanation)


def _judge(facts: Facts) -> str:
    if not facts.judge_outcomes:
        return _paragraph("It has not been asked.")
    explanation = "Any outcome but “kept” or “none kept” is a failure, after which BM25 answered."
    if facts.dollars:
        explanation += " The cost is at list prices."
    if facts.unpriced_calls:
        calls = counted(facts.unpriced_calls, "call")
        explanation += f" No price is known for {calls} on your plan or to another model."
    return _bars("Judge outcomes", facts.judge_outcomes) + _paragraph(explanation)


def _cues(facts: Facts) -> str:
    if not facts.cues.notes:
        return _paragraph("There are no notes yet.")
    step = facts.cues.next_step
    return _paragraph(f"{facts.cues}." + (f" {step[0].upper()}{step[1:]}." if step else ""))


def _review(facts: Facts) -> str:
    text = "Approve or reject each with `memory review`." if facts.waiting else "Nothing is waiting."
    if facts.reviewed:
        share = f"{facts.agreed} of {facts.reviewed} ({facts.agreed / facts.reviewed:.0%})"
        text += f" In all your projects, your reviews agreed with the model's verdict on {share}."
    return _paragraph(text) + "".join(map(_waiting, facts.waiting[:_MOST_LISTED]))


def _waiting(note: Waiting) -> str:
    detail = f"{note.text}\n\nWhy it needs review: {note.reason}\n\n{note.evidence}".strip()
    return _details(note.text, f"{note.kind}: {note.id}", detail)


def _trace(trace: dict[str, Any]) -> str:
    label = f"{_timestamp(trace['at'])} · {_LABELS.get(trace['moment'], trace['moment'])} · {result_of(trace)}"
    # The search words are left out: a secret cannot be recognised once it is apart from its context.
    lines = explain({**trace, "words": {}})
    return _details(trace["prompt"] or "(no longer in the transcript)", label, "\n".join(lines))


def _details(title: str, label: str, detail: str) -> str:
    summary = f"<summary>{escape(one_line(redact(title), 120))} <small>{escape(redact(label))}</small></summary>"
    return f"<details>{summary}<pre>{escape(redact(detail))}</pre></details>"


def _section(title: str, body: str, layout: str = "") -> str:
    return f'<section class="{layout}"><h2>{title}</h2>{body}</section>'


def _paragraph(text: str) -> str:
    return "<p>" + re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)) + "</p>"


def _timestamp(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def _daily_columns(days: list[tuple[str, int, int]]) -> str:
    """The prompts that got a note, with the others on top, a column for each day."""
    width, left, top, height = 920, 40, 10, 150
    tallest = max(2, *(recalls + silences for _, recalls, silences in days))
    tallest += tallest % 2
    step = (width - left) / len(days)
    shapes = []
    for value in (0, tallest // 2, tallest):
        y = top + height * (1 - value / tallest)
        shapes.append(
            f'<line x1="{left}" x2="{width}" y1="{y}" y2="{y}"/>{_svg_text(left - 8, y + 4, str(value), "end")}'
        )
    for number, (day, recalls, silences) in enumerate(days):
        x, y = left + number * step + 3, float(top + height)
        for kind, label, count in (("recall", "got a full note", recalls), ("silence", "did not", silences)):
            size = height * count / tallest
            y -= size
            shapes += [_bar(kind, x, y, step - 6, size, f"{day}, {label}: {count}")] if count else []
        if (len(days) - 1 - number) % 5 == 0:
            shapes.append(_svg_text(x + step / 2 - 3, top + height + 18, day[5:], "middle"))
    return _svg(width + 10, top + height + 26, "Prompts by day", shapes)


def _bars(title: str, counts: dict[str, int], label_width: int = 120) -> str:
    if not any(counts.values()):
        return _paragraph("None yet.")
    width, largest = 440, max(counts.values())
    shapes = []
    for row, (name, count) in enumerate(counts.items()):
        label = redact(name)
        y, length = row * _ROW_HEIGHT, (width - label_width - 48) * count / largest
        shapes += [
            _svg_text(label_width - 8, y + 17, one_line(label, label_width // 7), "end"),
            _bar("recall", label_width, y + 4, length, _ROW_HEIGHT - 8, f"{label}: {count}"),
            _svg_text(label_width + length + 6, y + 17, f"{count:,}", "start"),
        ]
    return _svg(width, len(counts) * _ROW_HEIGHT, title, shapes)


def _bar(kind: str, x: float, y: float, width: float, height: float, title: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect class="{kind}" {place}><title>{escape(title)}</title></rect>'


def _svg_text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _svg(width: int, height: int, title: str, shapes: list[str]) -> str:
    return f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'
