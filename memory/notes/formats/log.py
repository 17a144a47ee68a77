"""A Markdown file that is a log of many entries. An ordinary note with sections is none."""

from __future__ import annotations

import re

from memory.notes.dates import DATE, STAMP
from memory.notes.formats import markdown
from memory.notes.formats.entries import with_entries
from memory.notes.formats.outline import BULLET, PARTS, SERIAL, TELLING_PARTS, has_text, outline
from memory.notes.formats.splitting import Piece, at_headings, at_stamped_lines, bare_title, is_marked
from memory.notes.note import Note, stem_of
from memory.text.markdown import Line, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.stores import Store

_LOG_NAME = (
    r"(?:lessons|learnings|gotchas|pitfalls|mistakes|corrections|decisions|incidents|quirks|tips|discoveries|insights"
    r"|memories|troubleshooting|known issues|bugs|faq|til|journal|diary|napkin"
    r"|(?:decision|dev|work|lesson|learning|error) ?log)(?: learn(?:ed|t))?(?: log)?"
)
_ANY_LOG = rf"(?:project |my |our |agent |claude |20\d\d )?{_LOG_NAME}(?: (?:and )?{_LOG_NAME}| \d+| local| archive)*"
# "Cache gotchas" may as well be one note, so it takes more entries, and no description.
_LOG_OF_A_TOPIC = rf"(?:\w+ ){{1,3}}{_ANY_LOG}"
# These are also names of ordinary notes, which have fewer sections.
_MAYBE_A_LOG = (
    r"(?:(?:project|dev|agent|claude|my|our) )?(?:notes|knowledge(?: base)?|patterns|errors|findings"
    r"|retros?|retrospectives|post ?mortems)"
    r"|(?:things|what) (?:i|we)\b.*"
)
# The dated or formed sections of one text, such as a post-mortem or a runbook.
_WITHIN_ONE_TEXT = r"(?i)\W*(?:(?:timeline|history|updates?|follow.?ups?|addendum)\W*$|(?:step|phase|option) \w{1,2}\b)"
_FEWEST_WORDS_IN_A_CLAIM = 4
_MARKED_LINE = rf"(?m:^(?:#+ (?:.*?{DATE}|20\d\d-)|[-*#\[(`| ]{{0,9}}(?:x\] )?(?:{DATE}|{SERIAL})))"
# Under a title, or at the end of a bullet.
_DATED_WITHIN = rf"(?m:^[-*_ ]{{0,4}}(?:(?:Date|Logged|Found|Added)[*_: ]+)?{DATE}|\({DATE}\)[.:]?(?: |$))"
_TELLING_LINE, _PART_LINE = (rf"(?im:^[-*# ]{{0,9}}(?:{each})[* ]*(?::|$))" for each in (TELLING_PARTS, PARTS))
# The fewest entries in a file whose name does not call it a log. One with a description is about one thing, and a few
# dated updates do not change that.
_FEWEST, _FEWEST_WHEN_DESCRIBED = 3, 8
_SHARE_OF_ENTRIES = 0.75


def parse(path: str, text: str, store: Store) -> list[Note]:
    whole = markdown.parse_markdown(path, text)
    if whole.files or whole.before or whole.pinned:
        # It asks to be given as one.
        return []
    is_described, is_plain_log = bool(whole.description or whole.keywords), _is_named(whole, _ANY_LOG)
    is_named = is_plain_log or (not is_described and _is_named(whole, _LOG_OF_A_TOPIC))
    may_be_one = not is_described and _is_named(whole, _MAYBE_A_LOG)
    fewest = _FEWEST_WHEN_DESCRIBED if is_described else _FEWEST - may_be_one
    signs = _MARKED_LINE if is_described else f"{_MARKED_LINE}|{_DATED_WITHIN}|{_TELLING_LINE}"
    if not (is_named or may_be_one) and len(re.findall(signs, whole.body)) < fewest:
        return []
    lines = markdown.body_lines(text, whole)
    pieces = _best_split(lines)
    entries = [piece for piece in pieces if not piece.is_opening]
    evident = [] if is_plain_log else [each for each in entries if _is_evident(each, is_described)]
    is_log = _make_up(evident, pieces, fewest)
    if is_plain_log:
        is_log = len(entries) > 1 or any(map(_is_dated, entries))
    elif is_named:
        is_log |= sum(bool(each.title) or _is_bullet(each) for each in entries) > _FEWEST
    elif may_be_one:
        facts = [each for each in entries if _is_bullet(each) or len(each.title.split()) >= _FEWEST_WORDS_IN_A_CLAIM]
        is_log |= _make_up(facts, pieces, _FEWEST_WHEN_DESCRIBED)
    if not is_log:
        return []
    return with_entries(markdown.as_whole_log(whole, text, lines, pieces), pieces)


def _is_named(note: Note, pattern: str) -> bool:
    """A name that starts with a date or number is one entry's. A year alone is a log's."""
    stem = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", stem_of(note.path))
    if stem[:1].isdigit() and not re.match(r"20\d\d.\D", stem):
        return False
    names = (" ".join(re.findall(r"[^\W_]+", name[:100].lower())) for name in (stem, note.name))
    return any(re.fullmatch(pattern, name) for name in names)


def _best_split(lines: list[Line]) -> list[Piece]:
    """A dated line may open an entry, or be a detail of one that has a heading."""
    stamped, headed = at_stamped_lines(lines), at_headings(outline(lines))
    titled = [piece for piece in headed if piece.title and not piece.is_opening]
    starts = {piece.lines[0].number for piece in stamped[1:]}
    holding_one = [piece for piece in titled if any(line.number in starts for line in piece.lines[1:3])]
    is_detail = bool(titled) and 2 * len(holding_one) >= len(starts)
    return stamped if len(starts) > 1 and not is_detail and 2 * _size(stamped[1:]) > _size(stamped) else headed


def _make_up(entries: list[Piece], pieces: list[Piece], fewest: int) -> bool:
    return len(entries) >= fewest and _size(entries) >= _SHARE_OF_ENTRIES * _size(pieces)


def _is_evident(piece: Piece, is_described: bool) -> bool:
    """Whether it would be an entry in a file of any name."""
    is_formed = _is_dated(piece) or (not is_described and _has_an_entrys_form(piece))
    return is_formed and not any(re.match(_WITHIN_ONE_TEXT, bare_title(each)) for each in (piece.title, *piece.above))


def _is_bullet(piece: Piece) -> bool:
    return piece.lines[0].text.lstrip()[:2] in ("- ", "* ", "+ ")


def _is_dated(piece: Piece) -> bool:
    starts_so = re.match(rf"(?:{BULLET})?(?:\[x\] )?[*\[(`| ]*(?:{STAMP}|{SERIAL})", piece.lines[0].text)
    return bool(starts_so) or is_marked(piece.title) or any(map(is_marked, piece.above))


def _has_an_entrys_form(piece: Piece) -> bool:
    """It has a date of its own, or tells of a problem in labelled parts."""
    opening, text = joined([*filter(has_text, piece.lines[:4])][:2]), joined(piece.lines)
    tells = re.search(_TELLING_LINE, text) and len(re.findall(_PART_LINE, text)) > 1
    return bool(tells or re.search(_DATED_WITHIN, opening))


def _size(pieces: list[Piece]) -> int:
    return sum(len(line.text) for piece in pieces for line in piece.lines)
