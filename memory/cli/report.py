"""memory report: what the hook has done in this project, as a summary and as an HTML page."""

from __future__ import annotations

import os
import re
import time
from collections import Counter
from dataclasses import dataclass
from datetime import date, timedelta
from html import escape
from pathlib import Path
from typing import Any

from memory.activity import recorded_key
from memory.cli.common import Args, Commands, add_command, emit, open_library
from memory.curate.enrich import CueCoverage, cue_coverage
from memory.curate.review import Waiting, awaiting_review
from memory.files import write_atomically
from memory.judge import VerdictCache
from memory.judge.validation import ACCEPT
from memory.library import Library
from memory.llm.model import dollars
from memory.recall.explain import explain, result_of
from memory.recall.history import EventRecord, History
from memory.state import make_private_folder, state_path
from memory.text.secrets import redact
from memory.text.strings import counted, one_line

_DAYS_SHOWN = 30
_TRACES_SHOWN = 15
_MOST_LISTED = 300
_LATENCY_STEPS = (5, 10, 20, 50, 100, 250, 1000, 3000)
# The page's words for some keys of the facts.
_LABELS = {
    "a note": "a full note",
    "already given": "nothing new",
    "silence": "nothing",
    "not_retried": "not retried",
    "client error": "Claude Code error",
    "no client": "out of reach",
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
    # The prompts with a full note.
    recalls: int
    prompt_results: dict[str, int]
    # (day, prompts with a full note, all other prompts)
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


def add_commands(commands: Commands) -> None:
    parser = add_command(commands, "report", _report)
    parser.add_argument("--output", metavar="FILE", help="default: report.html in the state folder")


def _report(args: Args) -> None:
    """Count what was injected and blocked, and write a page of charts."""
    facts = _gather_facts(open_library())
    make_private_folder(state_path())
    path = os.path.abspath(args.output or state_path("report.html"))
    write_atomically(path, _page(facts), private=True)
    emit(args.json, {"path": path, "facts": facts}, [*_summary(facts), "", f"Wrote {path}"])


def _summary(facts: Facts) -> list[str]:
    """Only counts: whether a note changed what Claude did cannot be told from them."""
    if not facts.since:
        return [f"Nothing has been recorded in {facts.project} yet."]
    blocks, hints, only_hints = facts.blocks, facts.hints, facts.prompt_results.get("only hints", 0)
    rows = {
        "Prompts": f"{facts.prompts:,} ({facts.recalls:,} with a full note, {only_hints:,} with only hints)",
        "Blocks": f"{sum(blocks.values()):,} ({blocks['retried']:,} retried, {blocks['not_retried']:,} not retried)",
        "Hints": f"{hints['injected']:,} ({hints['opened']:,} opened)",
        "Injected most": _listed([f"{name} ({count:,})" for name, count in facts.most_used.items()][:5], 5),
        "Never injected": _listed(facts.never_used, 5),
    }
    if facts.waiting:
        rows["To review"] = f"{counted(len(facts.waiting), 'note')}; see `memory review`"
    return [f"{facts.project}, since {facts.since}", *(f"  {label:16}{value}" for label, value in rows.items())]


def _listed(names: list[str], limit: int) -> str:
    more = f", and {len(names) - limit:,} more" if len(names) > limit else ""
    return (", ".join(names[:limit]) or "none") + more


def _gather_facts(library: Library) -> Facts:
    history, main_key = History(library.project), library.project.in_main_checkout
    events = history.events()
    prompts = [event for event in events if event.moment == "prompt"]
    others = [event for event in events if event.moment != "prompt" and (event.injected or event.hinted)]
    live = {recorded_key(library.stored_key(note)): note.id for note in library.live()}
    used = {main_key(key) for event in events for key in event.injected + event.hinted}
    # Pinned notes are injected in every session, so they would top the list.
    uses = Counter(main_key(key) for event in events if event.moment != "pinned" for key in event.injected)
    times = sorted(prompt.milliseconds for prompt in prompts)
    costs = [_cost(prompt) for prompt in prompts if prompt.model]
    opinions = VerdictCache().second_opinions()
    return Facts(
        project=library.project.main_root,
        since=date.fromtimestamp(events[0].at).isoformat() if events else "",
        prompts=len(prompts),
        recalls=sum(bool(prompt.injected) for prompt in prompts),
        prompt_results=dict(Counter(map(_result, prompts)).most_common()),
        days=_by_day(prompts),
        other_moments=dict(Counter(event.moment for event in others).most_common()),
        blocks=dict(zip(("retried", "not_retried"), history.blocks())),
        hints=dict(zip(("injected", "opened"), history.hints())),
        median_ms=times[len(times) // 2] if times else None,
        p95_ms=times[int(len(times) * 0.95)] if times else None,
        latency=_latency(times),
        judge_outcomes=dict(Counter(prompt.judge for prompt in prompts if prompt.judge).most_common()),
        dollars=sum(filter(None, costs)),
        unpriced_calls=costs.count(None),
        most_used=dict([(live[key], count) for key, count in uses.most_common() if key in live][:10]),
        never_used=[name for key, name in live.items() if key not in used],
        cues=cue_coverage(library),
        waiting=awaiting_review(library),
        reviewed=len(opinions),
        agreed=sum((judge == ACCEPT) == (person == ACCEPT) for judge, person in opinions),
        traces=history.traces(_TRACES_SHOWN),
    )


def _result(prompt: EventRecord) -> str:
    if prompt.injected or prompt.hinted:
        return "a note" if prompt.injected else "only hints"
    return "already given" if prompt.already_seen else "silence"


def _by_day(prompts: list[EventRecord]) -> list[tuple[str, int, int]]:
    counts = Counter((date.fromtimestamp(prompt.at), bool(prompt.injected)) for prompt in prompts)
    last = max((day for day, _ in counts), default=date.today())
    days = (last - timedelta(back) for back in reversed(range(_DAYS_SHOWN)))
    return [(day.isoformat(), counts[day, True], counts[day, False]) for day in days]


def _latency(times: list[float]) -> dict[str, int]:
    labels = [f"{low}-{high} ms" for low, high in zip((0, *_LATENCY_STEPS), _LATENCY_STEPS)] + ["longer"]
    counts = Counter(sum(taken >= step for step in _LATENCY_STEPS) for taken in times)
    return {labels[step]: counts[step] for step in range(max(counts, default=-1) + 1)}


def _cost(prompt: EventRecord) -> float | None:
    """In dollars, or None for a call on the user's plan or to a model with no known price."""
    is_on_the_plan = prompt.model.endswith("(client)")
    return None if is_on_the_plan else dollars(prompt.model, prompt.input_tokens, prompt.output_tokens)


def _page(facts: Facts) -> str:
    """Text from a note or a prompt is redacted, then cut, then escaped."""
    style = Path(__file__).with_name("report.css").read_text(encoding="utf-8")
    name = escape(os.path.basename(facts.project))
    period = f"{facts.since} to " if facts.since else ""
    blocks = "A block stops a call once and shows Claude the note. This counts whether Claude made the call again."
    hints = "A hint is one line about a note, which Claude may then open."
    latency = f"95% took {facts.p95_ms:,.0f} ms or less, not counting Python's start." if facts.prompts else ""
    judge = "Any outcome but “kept” or “none kept” is a failure, after which BM25 answered."
    cues = ". Next: ".join(filter(None, (str(facts.cues), facts.cues.next_step)))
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
{_section("Prompts by day", _daily_columns(facts.days) if facts.prompts else _paragraph("No prompts yet."), "wide")}
{_chart("What was injected for prompts", _labelled(facts.prompt_results))}
{_chart("Other events that injected a note", _labelled(facts.other_moments))}
{_chart("Blocks", _labelled(facts.blocks), blocks)}
{_chart("Hints", facts.hints, hints)}
{_chart("Injected most", facts.most_used, "Pinned notes are left out.", label_width=230)}
{_section(f"Never injected ({len(facts.never_used):,})", _paragraph(_listed(facts.never_used, _MOST_LISTED)))}
{_chart("Latency of a prompt", facts.latency, latency)}
{_chart("The relevance judge", _labelled(facts.judge_outcomes), judge)}
{_section("Cues", _paragraph(cues), "wide")}
{_section(f"To review ({len(facts.waiting):,})", _review(facts), "wide")}
{_section("Recent events", "".join(map(_trace, facts.traces)) or _paragraph("None yet."), "wide")}
</main>
</html>
"""


def _headlines(facts: Facts) -> str:
    figures = {
        "prompts": f"{facts.prompts:,}",
        "with a full note": f"{facts.recalls / facts.prompts:.0%}" if facts.prompts else "none",
        "blocks": f"{sum(facts.blocks.values()):,}",
        "median latency": "none" if facts.median_ms is None else f"{facts.median_ms:,.0f} ms",
    }
    # Calls on a plan have no price, and $0.00 would say that they were free.
    if facts.dollars:
        unpriced = f", without {counted(facts.unpriced_calls, 'unpriced call')}" if facts.unpriced_calls else ""
        figures[f"judge cost at list prices{unpriced}"] = f"${facts.dollars:.4f}"
    tiles = "".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in figures.items())
    return f'<dl class="wide">{tiles}</dl>'


def _labelled(counts: dict[str, int]) -> dict[str, int]:
    return {_LABELS.get(key, key): count for key, count in counts.items()}


def _review(facts: Facts) -> str:
    text = "Approve or reject each with `memory review`." if facts.waiting else "Nothing is waiting."
    if facts.reviewed:
        text += f" In all your projects, you agreed with the model in {facts.agreed} of {facts.reviewed} reviews."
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
    return "<p>" + re.sub("`([^`]+)`", r"<code>\1</code>", escape(redact(text))) + "</p>"


def _timestamp(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def _daily_columns(days: list[tuple[str, int, int]]) -> str:
    """A column for each day: the prompts with a full note, and the others on top."""
    left, top, step, height = 40, 10, 30, 150
    tallest = max(recalls + silences for _, recalls, silences in days)
    shapes = [_svg_text(left - 8, top + 8, str(tallest), "end"), _svg_text(left - 8, top + height, "0", "end")]
    for number, (day, recalls, silences) in enumerate(days):
        x, y = left + number * step, float(top + height)
        for kind, label, count in (("recall", "with a full note", recalls), ("silence", "without", silences)):
            size = height * count / tallest
            y -= size
            shapes.append(_bar(kind, x, y, step - 6, size, f"{day}, {label}: {count}"))
        if number % 5 == 4:
            shapes.append(_svg_text(x + step / 2 - 3, top + height + 18, day[5:], "middle"))
    legend = '<p><i class="recall"></i> with a full note <i class="silence"></i> without</p>'
    return legend + _svg(left + len(days) * step + 10, top + height + 26, "Prompts by day", shapes)


def _chart(title: str, counts: dict[str, int], caption: str = "", label_width: int = 120) -> str:
    """A section with a horizontal bar for each count."""
    if not any(counts.values()):
        return _section(title, _paragraph("None yet."))
    width, row_height, largest = 440, 26, max(counts.values())
    shapes = []
    for row, (name, count) in enumerate(counts.items()):
        label = redact(name)
        y, length = row * row_height, (width - label_width - 48) * count / largest
        shapes += [
            _svg_text(label_width - 8, y + 17, one_line(label, label_width // 7), "end"),
            _bar("recall", label_width, y + 4, length, row_height - 8, f"{label}: {count}"),
            _svg_text(label_width + length + 6, y + 17, f"{count:,}", "start"),
        ]
    return _section(title, _svg(width, len(counts) * row_height, title, shapes) + _paragraph(caption))


def _bar(kind: str, x: float, y: float, width: float, height: float, title: str) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect class="{kind}" {place}><title>{escape(title)}</title></rect>'


def _svg_text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _svg(width: int, height: int, title: str, shapes: list[str]) -> str:
    return f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(title)}">{"".join(shapes)}</svg>'
