"""Logs: which files are one, and their entries as notes."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from unicodedata import normalize

from memory.errors import UserError
from memory.notes.dates import DATE, STAMP, date_in, stated_date
from memory.notes.note import SUMMARY_CHARS, Note, stem_of
from memory.notes.splitting import (
    PARTS,
    PROBLEM_PARTS,
    SERIAL,
    Piece,
    bare_title,
    is_dated,
    is_listed,
    split,
    starts_with_a_date,
    word_count,
)
from memory.notes.status import has_banner, is_marked, stated_status, status_in
from memory.state import checksum
from memory.text.markdown import BULLET, RULE, Line, first_paragraph, has_text, joined, read_lines
from memory.text.secrets import redact
from memory.text.strings import head_and_tail, one_line

MAX_ENTRIES = 10_000

_LOG_WORD = (
    r"(?:lessons|learnings|gotchas|pitfalls|mistakes|corrections|decisions|incidents|quirks|tips|discoveries|insights"
    r"|memories|troubleshooting|known issues|bugs|faq|til|journal|diary|napkin"
    r"|(?:decision|dev|work|lesson|learning|error) ?log)(?: learn(?:ed|t))?(?: log)?"
)
_LOG_NAME = rf"(?:project |my |our |agent |claude |20\d\d )?{_LOG_WORD}(?: (?:and )?{_LOG_WORD}| \d+| local| archive)*"
# Ordinary notes have such names too, so these need more entries and no description.
_VAGUE_NAME = (
    r"(?:(?:project|dev|agent|claude|my|our) )?(?:notes|knowledge(?: base)?|patterns|errors|findings"
    r"|retros?|retrospectives|post ?mortems)|(?:things|what) (?:i|we)\b.*"
)
_NAME_IF_DESCRIBED = rf"(?P<log>{_LOG_NAME})"
_NAME = rf"{_NAME_IF_DESCRIBED}|(?P<topic>(?:\w+ ){{1,3}}{_LOG_NAME})|(?P<vague>{_VAGUE_NAME})"
# A title that adds nothing to an entry's meaning, as "Mistakes" does.
_NEUTRAL_TITLE = rf"(?!.*(?:mistakes|pitfalls))(?:{_LOG_NAME}|(?:project )?(?:memory|notes)(?: index)?)"
# The dated or labelled sections of one text, such as a post-mortem or a runbook.
_WITHIN_ONE_TEXT = r"(?i)\W*(?:(?:timeline|history|updates?|follow.?ups?|addendum)\W*$|(?:step|phase|option) \w{1,2}\b)"
# The lookaheads only make it fail sooner.
_DATED_START = (
    rf"\n(?:#+ (?=.*\d\d)(?:.*?{DATE}|20\d\d-)|(?=.{{0,30}}\d)[-*#\[(`| ]{{0,9}}(?:x\] )?(?:{DATE}|{SERIAL}))"
)
# Under a title, or at the end of a bullet.
_DATED_WITHIN = rf"(?m:^[-*_ ]{{0,4}}(?:(?:Date|Logged|Found|Added)[*_: ]+)?{DATE}|\({DATE}\)[.:]?(?: |$))"
_PROBLEM_LINE, _PART_LINE = (rf"(?im:^[-*# ]{{0,9}}(?:{names})[* ]*(?::|$))" for names in (PROBLEM_PARTS, PARTS))
# For a file whose name does not call it a log. One with a description is about one thing, even after a few updates.
_MIN_ENTRIES, _MIN_ENTRIES_IF_DESCRIBED = 3, 8
_MIN_SHARE_OF_ENTRIES = 0.75
_MIN_WORDS_IN_A_CLAIM = 4

_MAX_ANCHOR_CHARS = 48
_NOT_IN_AN_ANCHOR = r"(?i)^\W*(?:[a-z]+ #?)?\d{1,4}[.):] +(?=\S)|[\[(](?:obsolete|deprecated|superseded)[\])]"
# Not "Deprecated", which may list what not to use.
_OBSOLETE_SECTION = r"(?i)(?:obsolete|superseded|archived|outdated)(?: (?:decisions|lessons|learnings|entries|notes))?"
_MAX_TAGS_OF_AN_ENTRY = 10
_MAX_REPEATED_CHARS, _MAX_REPEATED_PER_CHAR = 50_000, 10
_CONTEXT_CHARS_IN_A_SUMMARY = 100


def log_entries(whole: Note, text: str) -> list[Note]:
    """The entries of the file that `whole` was read from, or [] if it is not a log."""
    if whole.files or whole.before or whole.avoid or whole.errors or whole.pinned:
        # Its triggers are for the whole text.
        return []
    is_described = bool(whole.description or whole.keywords)
    names = _kinds_of_name(whole, _NAME_IF_DESCRIBED if is_described else _NAME)
    min_entries = _MIN_ENTRIES_IF_DESCRIBED if is_described else _MIN_ENTRIES - ("vague" in names)
    signs = _DATED_START if is_described else f"{_DATED_START}|{_DATED_WITHIN}|{_PROBLEM_LINE}"
    if not names and (
        whole.body.count("\n") + 1 < min_entries or len(re.findall(signs, "\n" + whole.body)) < min_entries
    ):
        return []
    pieces = split(body_lines(whole, text))
    is_log = _is_log(pieces, names, min_entries, is_described) and not repeats_too_much(whole, pieces)
    return as_entries(whole, pieces) if is_log else []


def body_lines(whole: Note, text: str) -> list[Line]:
    """Numbered as in the file, whose text ends with the body."""
    rows = text.rstrip().split("\n")
    above = len(rows) - whole.body.count("\n") - 1
    return read_lines("\n".join(rows[above:]), above + 1) if whole.body else []


def repeats_too_much(whole: Note, pieces: list[Piece]) -> bool:
    """Each entry repeats its context and the file's tags. The work must still grow only with the file's size."""
    from_the_file = len(whole.type) + sum(map(len, whole.tags[:_MAX_TAGS_OF_AN_ENTRY]))
    repeated = sum(from_the_file + sum(map(len, piece.context)) for piece in pieces)
    return repeated > _MAX_REPEATED_CHARS + _MAX_REPEATED_PER_CHAR * len(whole.body)


def as_entries(whole: Note, pieces: list[Piece]) -> list[Note]:
    openings = [piece for piece in pieces if piece.is_opening] or [Piece([], is_opening=True)]
    opening = openings[-1]._replace(lines=[line for piece in openings for line in piece.lines])
    pieces = list(filter(_has_content, [opening, *(piece for piece in pieces if not piece.is_opening)]))
    if sum(not piece.is_opening for piece in pieces) > MAX_ENTRIES:
        raise UserError(f"it has more than the limit of {MAX_ENTRIES:,} entries; move the older ones to a second file")
    by_text: dict[str, Note] = {}
    for piece in pieces:
        entry = _entry(whole, piece)
        by_text.setdefault(entry.body, entry)
    return _with_distinct_anchors(list(by_text.values()))


def _kinds_of_name(whole: Note, pattern: str) -> set[str | None]:
    """A file whose name starts with a date or a number is one entry. A year alone may start a log's."""
    stem = stem_of(whole.path)
    if stem[:1].isdigit() and not re.match(r"20\d\d.\D", stem):
        return set()
    names = (stem if stem.islower() else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem), whole.name)
    return {found.lastgroup for name in names if (found := re.fullmatch(pattern, _plain_words(name)))}


def _plain_words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name[:100].lower()))


def _is_log(pieces: list[Piece], names: set[str | None], min_entries: int, is_described: bool) -> bool:
    def make_up_the_file(chosen: list[Piece], min_count: int) -> bool:
        return len(chosen) >= min_count and _size(chosen) >= _MIN_SHARE_OF_ENTRIES * _size(pieces)

    entries = [piece for piece in pieces if not piece.is_opening]
    if "log" in names:
        return len(entries) > 1 or any(map(_is_dated, entries))
    if make_up_the_file([piece for piece in entries if _looks_like_an_entry(piece, is_described)], min_entries):
        return True
    if "topic" in names:
        return sum(bool(piece.title) or is_listed(piece.lines[0]) for piece in entries) > _MIN_ENTRIES
    facts = [
        piece for piece in entries if is_listed(piece.lines[0]) or word_count(piece.title) >= _MIN_WORDS_IN_A_CLAIM
    ]
    return "vague" in names and make_up_the_file(facts, _MIN_ENTRIES_IF_DESCRIBED)


def _looks_like_an_entry(piece: Piece, is_described: bool) -> bool:
    """Whether it has a date of its own, or tells of a problem in labelled parts."""
    if any(re.match(_WITHIN_ONE_TEXT, bare_title(title)) for title in (piece.title, *piece.above[-2:])):
        return False
    if _is_dated(piece) or is_described:
        return _is_dated(piece)
    top, text = joined([*filter(has_text, piece.lines[:4])][:2]), joined(piece.lines)
    return bool(
        re.search(_DATED_WITHIN, top) or (re.search(_PROBLEM_LINE, text) and len(re.findall(_PART_LINE, text)) > 1)
    )


def _is_dated(piece: Piece) -> bool:
    return starts_with_a_date(piece.lines[0]) or any(is_dated(title[:500]) for title in (piece.title, *piece.above))


def _size(pieces: list[Piece]) -> int:
    return sum(len(line.text) for piece in pieces for line in piece.lines)


def _has_content(piece: Piece) -> bool:
    """False for a heading that waits for entries. A dated or longer heading may state a fact by itself."""
    lines = [line for line in piece.lines[bool(piece.title) :] if has_text(line)]
    if any(line.is_code or not re.match(r"#+ ", line.text) for line in lines):
        return True
    return any(
        word_count(title) > (not is_dated(title))
        for title in [piece.title, *(line.text for line in lines if not piece.is_opening)]
    )


def _entry(whole: Note, piece: Piece) -> Note:
    lines = list(piece.lines)
    while not lines[-1].is_code and (not lines[-1].text.strip() or re.match(RULE, lines[-1].text)):
        lines.pop()
    text = joined(lines)
    first = re.sub(rf"^{BULLET}", "", text[:500].partition("\n")[0])
    name = _name(piece.title, first, text)
    context, gist = _context(piece.context)
    body, own_body = "\n".join([*context, text]), "\n".join([*piece.above, text])
    return Note(
        path=whole.path,
        body=body,
        anchor="opening" if piece.is_opening else _anchor(piece.title or first),
        line=next(line.number for line in lines if line.text.strip()),
        former_anchors=tuple(_anchor(heading.lstrip("# ")) for heading in piece.above if heading[0] != "|"),
        body_without_lead_in=own_body if own_body != body else "",
        opening=_opening(name, text),
        context=gist,
        name=name,
        type=whole.type,
        tags=whole.tags[:_MAX_TAGS_OF_AN_ENTRY],
        date=_date(piece, first, text) or whole.date,
        status=_status(whole, piece, first, text),
        warning=whole.warning,
        hidden_reason=_hidden_reason(piece, first, text),
    )


def _name(heading: str, first: str, text: str) -> str:
    if not heading:
        bold = re.search(r"\*\*([^*]+)\*\*", first)
        return bare_title(bold[1]) if bold and not bare_title(first[: bold.start()]) else ""
    title = bare_title(heading)
    # The heading may be only a number and a category.
    summary = re.search(r"(?im)^(?:#+ |\*\*)summary\b[*:\s]*(.+)", text[:1000]) if " " not in title else None
    return one_line(summary[1], SUMMARY_CHARS) if summary else title


def _opening(name: str, text: str) -> str:
    """With its title first, since no file's name says what it is about."""
    opening = " ".join(first_paragraph(text).removeprefix("- ").removeprefix("* ").replace("**", "").split())
    start = opening.find(name.rstrip("…"), 0, len(name) + 30)
    return one_line(opening[start:] if start >= 0 else ": ".join(filter(None, (name, opening))), SUMMARY_CHARS)


@lru_cache(maxsize=64)
def _context(lines: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
    """The lines that are worth repeating above an entry, and their gist for its summary."""
    kept = tuple(line for at, line in enumerate(lines) if at or not re.fullmatch(_NEUTRAL_TITLE, _plain_words(line)))
    labels = [label for label in (bare_title(line.lstrip("# ")) for line in kept) if label][-3:]
    gists = (head_and_tail(label, _CONTEXT_CHARS_IN_A_SUMMARY // len(labels)) for label in labels)
    return kept, " ".join(": ".join(gists).split())


def _date(piece: Piece, first: str, text: str) -> str:
    in_brackets = re.search(rf"\({STAMP}\)", text[:300] + text[-30:])
    return (
        date_in(piece.title or first[:40])
        or stated_date(text)
        or date_in(" ".join(piece.above))
        or date_in(text.partition("\n")[2].lstrip()[:14])
        or date_in(in_brackets[0] if in_brackets else "")
    )


def _status(whole: Note, piece: Piece, first: str, text: str) -> str:
    columns = piece.above[-1].lower().split("|") if piece.above and text.startswith("|") else []
    cells = [cell for column, cell in zip(columns, text.split("|")) if column.strip("* ") == "status"]
    status = status_in(cells[0]) if cells else "" if piece.is_opening else stated_status(text)
    if not status and piece.above and piece.above[0][0] != "|":
        # A Status line under a heading is for every entry in that section.
        status = stated_status("\n".join(piece.context[piece.context.index(piece.above[0]) : -1 if cells else None]))
    is_decision = re.search(r"(?i)decision|\badr", stem_of(whole.path)) or re.match(r"(?i)\W*(?:decision|adr)", first)
    # In a log of lessons these say whether one was acted on. The lesson is still true.
    return "" if status in ("pending", "rejected") and not is_decision else status


def _hidden_reason(piece: Piece, first: str, text: str) -> str:
    headings = [heading.strip("#* ") for heading in piece.above if heading[0] != "|"]
    is_filed_away = any(
        re.fullmatch(_OBSOLETE_SECTION, title) or (title != "DEPRECATED" and is_marked(title)) for title in headings
    )
    if is_filed_away or has_banner(bare_title(first.lstrip("# ")), "", text.partition("\n")[2] if piece.title else ""):
        return "banner"
    return "template" if re.match(r"\W*YYYY-MM-DD", text) else ""


@lru_cache(maxsize=64)
def _anchor(title: str) -> str:
    """A stored format. It leaves out what changes when entries are renumbered or marked as obsolete."""
    # Ids are shown and logged, and a secret could not be recognised once it is spelt as one.
    title = re.sub(_NOT_IN_AN_ANCHOR, "", normalize("NFC", redact(title, keep_ids=False)))
    words = " ".join(re.findall(r"\w+", title.lower().replace("'", "")))
    if len(words) > _MAX_ANCHOR_CHARS:
        words = words[: _MAX_ANCHOR_CHARS + 1].rsplit(" ", 1)[0]
    return words.replace(" ", "-") or "entry"


def _with_distinct_anchors(entries: list[Note]) -> list[Note]:
    """No anchor depends on an entry's position, so namesakes are told apart by their text."""
    uses = Counter(entry.anchor for entry in entries)
    oldest = {
        entry.anchor: entry for entry in sorted(entries, key=lambda entry: (entry.date, entry.line), reverse=True)
    }
    distinct: dict[str, Note] = {}
    for entry in entries:
        if uses[entry.anchor] > 1:
            former = (entry.anchor,) if oldest[entry.anchor] is entry else ()
            anchor = f"{entry.anchor}-{checksum(entry.own_body)}"
            if anchor in distinct:
                # The same words under two lead-ins.
                anchor = f"{entry.anchor}-{checksum(entry.body)}"
            entry = entry._replace(anchor=anchor, former_anchors=(*former, *entry.former_anchors))
        distinct[entry.anchor] = entry
    return list(distinct.values())
