"""Which files are logs, and their entries as notes. The facts in a MEMORY.md are entries too."""

from __future__ import annotations

import re
from collections import Counter
from functools import lru_cache
from unicodedata import normalize

from memory.errors import UserError
from memory.notes.metadata import DATE, date_in, has_banner, is_marked, stated_date, stated_status, status_in
from memory.notes.note import SUMMARY_CHARS, Note, stem_of
from memory.notes.splitting import (
    PROBLEM_PARTS,
    SERIAL,
    Piece,
    bare_title,
    cut_before,
    is_dated,
    is_listed,
    split,
    word_count,
)
from memory.state import checksum
from memory.text.markdown import BULLET, RULE, Line, first_paragraph, has_text, joined, read_lines, title_of
from memory.text.secrets import redact
from memory.text.strings import head_and_tail, one_line

MAX_ENTRIES = 10_000

_LOG_WORD = (
    r"(?:lessons|learnings|gotchas|pitfalls|mistakes|corrections|decisions|incidents|quirks|tips|discoveries|insights"
    r"|memories|troubleshooting|known issues|bugs|faq|til|journal|diary|napkin"
    r"|(?:decision|dev|work|lesson|learning|error) ?log)(?: learn(?:ed|t))?(?: log)?"
)
_LOG_NAME = rf"(?:project |my |our |agent |claude |20\d\d )?{_LOG_WORD}(?: (?:and )?{_LOG_WORD}| \d+| local| archive)*"
_VAGUE_NAME = (
    r"(?:(?:project|dev|agent|claude|my|our) )?(?:notes|knowledge(?: base)?|patterns|errors|findings"
    r"|retros?|retrospectives|post ?mortems)|(?:things|what) (?:i|we)\b.*"
)
# The less a file's name says, the more entries it takes to make it a log.
_MIN_ENTRIES_IF_NAMED = 2
_MIN_ENTRIES_BY_NAME = ((_LOG_NAME, _MIN_ENTRIES_IF_NAMED), (rf"(?:\w+ ){{1,3}}{_LOG_NAME}", 4), (_VAGUE_NAME, 8))
# With any other name, most of it must be entries with a date, a serial number or a label such as "Problem:".
_MIN_ENTRIES, _MIN_ENTRIES_IF_DESCRIBED, _MIN_SHARE_OF_ENTRIES = 3, 8, 0.75
# The lookaheads only make it fail sooner.
_DATED_START = (
    rf"\n(?:#+ (?=.*\d\d)(?:.*?{DATE}|20\d\d-)|(?=.{{0,30}}\d)[-*#\[(`| ]{{0,9}}(?:x\] )?(?:{DATE}|{SERIAL}))"
)
# Under a title, or at the end of a bullet.
_DATED_WITHIN = rf"(?m:^[-*_ ]{{0,4}}(?:(?:Date|Logged|Found|Added)[*_: ]+)?{DATE}|\({DATE}\)[.:]?(?: |$))"
_SIGN_OF_AN_ENTRY = rf"{_DATED_START}|{_DATED_WITHIN}|(?im:^[-*# ]{{0,9}}(?:{PROBLEM_PARTS})[* ]*(?::|$))"
# The dated or labelled sections of one text, such as a post-mortem or a runbook.
_WITHIN_ONE_TEXT = r"(?i)\W*(?:(?:timeline|history|updates?|follow.?ups?|addendum)\W*$|(?:step|phase|option) \w{1,2}\b)"
# A title that adds nothing to an entry's meaning, as "Mistakes" does.
_NEUTRAL_TITLE = rf"(?!.*(?:mistakes|pitfalls))(?:{_LOG_NAME}|(?:project )?(?:memory|notes)(?: index)?)"

_LINK = r"\[[^\]\n]*\]\((?!\w+://)[^)\n]*(?:\.mdc?|/)(?:#[^)\n]*)?\)|\[\[[^\]\n]+\]\]"
# A name in capitals, such as README.md, is not a note's.
_FILE_NAME = r"(?<![\w./-])(?![A-Z]+\.)[\w./-]+\.mdc?\b"
# A line of MEMORY.md with a link or a file's name at its start, or after a label.
_POINTER = (
    rf"\s*(?:{BULLET})?(?:\W{{0,4}}?(?:{_LINK}|{_FILE_NAME}[`*]* *(?:[-—\u2013:|(→]|$))"
    rf"|[\w* /-]{{0,40}}(?::|\b[Ss]ee|→)[*` ]*(?:[Ss]ee `?)?(?:{_LINK}|{_FILE_NAME})(?: +[-—\u2013]|\W*$))"
)
_MAX_BULLETS_IN_A_FACT = 15

_MAX_ANCHOR_CHARS = 48
_NOT_IN_AN_ANCHOR = r"(?i)^\W*(?:[a-z]+ #?)?\d{1,4}[.):] +(?=\S)|[\[(](?:obsolete|deprecated|superseded)[\])]"
# Not "Deprecated", which may list what not to use.
_OBSOLETE_SECTION = r"(?i)(?:obsolete|superseded|archived|outdated)(?: (?:decisions|lessons|learnings|entries|notes))?"
_MAX_TAGS_OF_AN_ENTRY = 10
_MAX_REPEATED_CHARS, _MAX_REPEATED_PER_CHAR = 50_000, 10
_CONTEXT_CHARS_IN_A_SUMMARY = 100


def log_entries(whole: Note, text: str) -> list[Note]:
    """The entries of the file that `whole` was read from, or [] if it is not a log."""
    if whole.sets_triggers:
        # Its triggers are for the whole text.
        return []
    # A note with a description is about one thing, even after a few updates.
    is_described = bool(whole.description or whole.keywords)
    signs, min_signs = (_DATED_START, _MIN_ENTRIES_IF_DESCRIBED) if is_described else (_SIGN_OF_AN_ENTRY, _MIN_ENTRIES)
    min_entries = _min_entries_by_name(whole, is_described)
    if not min_entries and len(re.findall(signs, "\n" + whole.body)) < min_signs:
        return []
    pieces = _under_its_front_matter(whole, split(_body_lines(whole, text)))
    entries = [piece for piece in pieces if not piece.is_opening]
    evident = [piece for piece in entries if _shows_that_it_is_an_entry(piece, signs)]
    if min_entries == _MIN_ENTRIES_IF_NAMED:
        is_log = len(entries) > 1 or any(is_dated(piece.lines[0].text[:500]) for piece in entries)
    else:
        titled = sum(bool(piece.title) or is_listed(piece.lines[0]) for piece in entries)
        is_evident = len(evident) >= min_signs and _size(evident) >= _MIN_SHARE_OF_ENTRIES * _size(pieces)
        is_log = is_evident or 0 < min_entries <= titled
    return _as_entries(whole, pieces) if is_log and not _repeats_too_much(whole, pieces) else []


def facts_after(loaded_lines: int, whole: Note, text: str) -> list[Note]:
    """The facts in a MEMORY.md that end after the lines which Claude Code loads itself."""
    lines = _body_lines(whole, text)
    kept = _without_pointers(lines)
    numbers, with_text = {line.number for line in kept}, list(filter(has_text, lines))
    # A heading over pointers states no fact.
    over_pointers = {
        line for line, below in zip(with_text, with_text[1:]) if line.text[0] == "#" and below.number not in numbers
    }
    unloaded = {line for line in with_text if line.number > loaded_lines} - over_pointers
    pieces = (fact for piece in split(kept, is_list_of_facts=True) for fact in _facts_in(piece))
    facts = _under_its_front_matter(whole, [fact for fact in pieces if not unloaded.isdisjoint(fact.lines)])
    if _repeats_too_much(whole, facts):
        raise UserError("its headings are too long to repeat above each fact")
    return _as_entries(whole, facts)


def _body_lines(whole: Note, text: str) -> list[Line]:
    """Numbered as in the file, whose text ends with the body."""
    rows = text.rstrip().split("\n")
    above = len(rows) - whole.body.count("\n") - 1
    return read_lines("\n".join(rows[above:]), above + 1) if whole.body else []


def _under_its_front_matter(whole: Note, pieces: list[Piece]) -> list[Piece]:
    """A name or a description such as "Never do these" introduces every entry."""
    introduction = tuple(filter(None, (whole.name if whole.name != title_of(whole.body) else "", whole.description)))
    return [piece._replace(context=(*introduction, *piece.context)) for piece in pieces] if introduction else pieces


def _min_entries_by_name(whole: Note, is_described: bool) -> int:
    """0 if neither its name nor its title suggests a log."""
    stem = stem_of(whole.path)
    if stem[:1].isdigit() and not re.match(r"20\d\d.\D", stem):
        # A name that starts with a date or a number is that of one entry. A year alone may start a log's.
        return 0
    names = [_plain_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem)), _plain_words(whole.name)]
    kinds = _MIN_ENTRIES_BY_NAME[:1] if is_described else _MIN_ENTRIES_BY_NAME
    return next((count for pattern, count in kinds for name in names if re.fullmatch(pattern, name)), 0)


def _plain_words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", name[:100].lower()))


def _shows_that_it_is_an_entry(piece: Piece, signs: str) -> bool:
    if any(re.match(_WITHIN_ONE_TEXT, bare_title(title)) for title in (piece.title, *piece.above[-2:])):
        return False
    return bool(re.search(signs, "\n".join(["", *piece.above, joined(piece.lines)])))


def _size(pieces: list[Piece]) -> int:
    return sum(len(line.text) for piece in pieces for line in piece.lines)


def _without_pointers(lines: list[Line]) -> list[Line]:
    """Without the lines that only point to other notes."""
    kept: list[Line] = []
    is_pointer = False
    for line in lines:
        is_wrapped = is_pointer and re.match(rf" +(?! |{BULLET})\S", line.text)
        is_pointer = bool(is_wrapped or (not line.is_code and re.match(_POINTER, line.text[:1000])))
        if not is_pointer:
            kept.append(line)
    return kept


def _facts_in(piece: Piece) -> list[Piece]:
    """A long run of bullets is many facts, whatever introduces it."""
    head, *bullets = cut_before(piece.lines, lambda line: re.match(rf"\s*{BULLET}", line.text)) or [[]]
    if len(bullets) < _MAX_BULLETS_IN_A_FACT:
        return [piece]
    above = (*piece.above, head[0].text) if piece.title else piece.above
    is_a_sibling = is_listed(head[0]) and re.match(BULLET, bullets[0][0].text)
    context = piece.context if is_a_sibling else (*piece.context, joined(head))
    return [piece._replace(lines=head, title=""), *(Piece(lines, "", above, context) for lines in bullets)]


def _repeats_too_much(whole: Note, pieces: list[Piece]) -> bool:
    """Each entry repeats its context and the file's tags. The work must still grow only with the file's size."""
    from_the_file = len(whole.type) + sum(map(len, whole.tags[:_MAX_TAGS_OF_AN_ENTRY]))
    repeated = sum(from_the_file + sum(map(len, piece.context)) for piece in pieces)
    return repeated > _MAX_REPEATED_CHARS + _MAX_REPEATED_PER_CHAR * len(whole.body)


def _as_entries(whole: Note, pieces: list[Piece]) -> list[Note]:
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
    within = re.search(_DATED_WITHIN, text[:300] + text[-30:])
    stated = date_in(piece.title or first[:40]) or stated_date(text) or date_in(" ".join(piece.above))
    return stated or date_in(within[0] if within else "")


def _status(whole: Note, piece: Piece, first: str, text: str) -> str:
    columns = piece.above[-1].lower().split("|") if piece.above and text.startswith("|") else []
    cells = [cell for column, cell in zip(columns, text.split("|")) if column.strip("* ") == "status"]
    status = status_in(cells[0]) if cells else "" if piece.is_opening else stated_status(text)
    if not status and piece.above and piece.above[0][0] != "|":
        # A Status line under a heading is for every entry in that section.
        section = piece.context[piece.context.index(piece.above[0]) :]
        status = stated_status("\n".join(line for line in section if not (cells and line == piece.above[-1])))
    is_decision = re.search(r"(?i)decision|\badr", stem_of(whole.path)) or re.match(r"(?i)\W*(?:decision|adr)", first)
    # A pending lesson has not been acted on yet, but it is true.
    return "" if status == "pending" and not is_decision else status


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
