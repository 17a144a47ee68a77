"""Charts as inline SVG. Their colours come from the page's style sheet."""

from __future__ import annotations

from html import escape

from memory.text.strings import one_line

_ROW = 26


def daily_columns(days: list[tuple[str, int, int]]) -> str:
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


def bars(title: str, counts: dict[str, int], label_width: int = 120) -> str:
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
