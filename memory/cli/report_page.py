"""The report's HTML. Every text that comes from a note or a prompt is escaped."""

from __future__ import annotations

import os
import re
import time
from html import escape
from pathlib import Path
from typing import Any

from memory.cli.report_facts import DAYS_SHOWN, Facts
from memory.curate.review import Waiting
from memory.recall.explanation import explain, result_of
from memory.text.strings import counted, one_line

_MOST_LISTED = 300
_ROW = 26


def render_page(facts: Facts) -> str:
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    name = escape(os.path.basename(facts.project))
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>memory-recall: {name}</title>
<style>{style}</style>
<main>
<header><h1>What was recalled in {name}</h1><p>{escape(facts.project)} · {_moment(time.time())}</p></header>
{_headlines(facts)}
{_section("Prompts by day", _over_time(facts), "wide")}
{_section("What prompts got", _bars("Prompts", facts.prompt_results) if facts.prompts else _aside("None yet."))}
{_section("While Claude worked", _other_moments(facts))}
{_section("Latency", _latency(facts))}
{_section("The judge", _judge(facts))}
{_section("Cues", _cues(facts), "wide")}
{_section("Used most, apart from pins", _most_used(facts.most_used))}
{_section(f"Never used ({len(facts.never_used):,})", _never_used(facts.never_used))}
{_section(f"Awaiting review ({len(facts.waiting):,})", _review(facts), "wide")}
{_section("Recent prompts and moments", "".join(map(_trace, facts.traces)) or _aside("None yet."), "wide")}
</main>
</html>
"""


def _headlines(facts: Facts) -> str:
    figures = {
        "prompts": f"{facts.prompts:,}",
        "got a note": f"{facts.recalls / facts.prompts:.0%}" if facts.prompts else "none",
        "median latency": "none" if facts.median_ms is None else f"{facts.median_ms:,.0f} ms",
    }
    # Calls on a plan have no price, and $0.00 would say that they were free.
    if facts.dollars:
        figures["estimated judge cost"] = f"${facts.dollars:.{4 if facts.dollars < 0.1 else 2}f}"
    tiles = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in figures.items())
    return f'<dl class="wide">{tiles}</dl>'


def _over_time(facts: Facts) -> str:
    if not facts.prompts:
        return _aside("No prompts yet. This fills in as you use Claude Code in this project.")
    legend = f'<p><i class="recall"></i> got a note <i class="silence"></i> did not · the last {DAYS_SHOWN} days</p>'
    return legend + _daily_columns(facts.days)


def _other_moments(facts: Facts) -> str:
    if not facts.other_moments:
        return _aside("No note has come on a failure, a file, a command, a start or a subagent yet.")
    return _bars("Moments that brought a note or a hint", facts.other_moments)


def _latency(facts: Facts) -> str:
    if not facts.prompts:
        return _aside("Nothing measured yet.")
    aside = f"95% took {facts.p95_ms:,.0f} ms or less. The judge is included; starting Python is not."
    return _bars("Prompts by latency", facts.latency) + _aside(aside)


def _judge(facts: Facts) -> str:
    if not facts.judge_outcomes:
        return _aside("It has not been asked.")
    aside = "After any outcome but “kept” or “none kept”, search answered alone."
    if facts.dollars:
        aside += " The cost is the hook's, at list prices."
    if facts.unpriced_calls:
        aside += f" No price is known for {counted(facts.unpriced_calls, 'call')} on your plan or to another model."
    return _bars("Judge outcomes", facts.judge_outcomes) + _aside(aside)


def _cues(facts: Facts) -> str:
    if not facts.cues.notes:
        return _aside("There are no notes yet.")
    step = facts.cues.next_step
    return _aside(f"{facts.cues}." + (f" {step[0].upper()}{step[1:]}." if step else ""))


def _most_used(counts: dict[str, int]) -> str:
    return _bars("Times recalled", counts, 230) if counts else _aside("None yet.")


def _never_used(names: list[str]) -> str:
    more = [f"and {len(names) - _MOST_LISTED:,} more"] if len(names) > _MOST_LISTED else []
    items = "".join(f"<li>{escape(name)}</li>" for name in names[:_MOST_LISTED] + more)
    return f'<ul tabindex="0">{items}</ul>' if names else _aside("None.")


def _review(facts: Facts) -> str:
    agreement = "Decide on each with `memory review`." if facts.waiting else "Nothing awaits review."
    if facts.reviewed:
        agreement = (
            f"You agreed with the judge on {facts.agreed} of {facts.reviewed} ({facts.agreed / facts.reviewed:.0%}),"
            " in all projects: you approved what it accepted, or rejected what it doubted."
        )
    return _aside(agreement) + "".join(map(_waiting, facts.waiting[:_MOST_LISTED]))


def _waiting(note: Waiting) -> str:
    detail = f"{note.text}\n\nWhy it waits: {note.reason}\n\n{note.evidence}".strip()
    return _details(one_line(note.text, 120), f"{note.kind}: {note.id}", detail)


def _trace(trace: dict[str, Any]) -> str:
    label = f"{_moment(trace['at'])} · {trace['moment']} · {result_of(trace)}"
    return _details(one_line(trace["prompt"], 120), label, "\n".join(explain(trace)))


def _details(title: str, label: str, detail: str) -> str:
    summary = f"<summary>{escape(title)} <small>{escape(label)}</small></summary>"
    return f"<details>{summary}<pre>{escape(detail)}</pre></details>"


def _section(title: str, body: str, layout: str = "") -> str:
    return f'<section class="{layout}"><h2>{title}</h2>{body}</section>'


def _aside(text: str) -> str:
    return "<p>" + re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)) + "</p>"


def _moment(at: float) -> str:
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
        shapes.append(f'<line x1="{left}" x2="{width}" y1="{y}" y2="{y}"/>{_text(left - 8, y + 4, str(value), "end")}')
    for number, (day, recalls, silences) in enumerate(days):
        x, y = left + number * step + 3, float(top + height)
        for kind, label, count in (("recall", "got a note", recalls), ("silence", "did not", silences)):
            size = height * count / tallest
            y -= size
            shapes += [_bar(kind, x, y, step - 6, size, f"{day}, {label}: {count}")] if count else []
        if (len(days) - 1 - number) % 5 == 0:
            shapes.append(_text(x + step / 2 - 3, top + height + 18, day[5:], "middle"))
    return _svg(width + 10, top + height + 26, "Prompts by day", shapes)


def _bars(title: str, counts: dict[str, int], label_width: int = 120) -> str:
    width, largest = 440, max(1, *counts.values())
    shapes = []
    for row, (label, count) in enumerate(counts.items()):
        y, length = row * _ROW, (width - label_width - 48) * count / largest
        shapes += [
            _text(label_width - 8, y + 17, one_line(label, label_width // 7), "end"),
            _bar("recall", label_width, y + 4, length, _ROW - 8, f"{label}: {count}"),
            _text(label_width + length + 6, y + 17, f"{count:,}", "start"),
        ]
    return _svg(width, len(counts) * _ROW, title, shapes)


def _bar(kind: str, x: float, y: float, width: float, height: float, title: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect class="{kind}" {place}><title>{escape(title)}</title></rect>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _svg(width: int, height: int, title: str, shapes: list[str]) -> str:
    return f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'
