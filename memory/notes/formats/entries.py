"""The pieces of a log as notes, each with a title, a date, a status and an anchor of its own."""

from __future__ import annotations

import re
from collections import Counter
from unicodedata import normalize

from memory.errors import UserError
from memory.notes.dates import STAMP, date_in, stated_date
from memory.notes.formats.outline import BULLET, has_text
from memory.notes.formats.splitting import Piece, bare_title
from memory.notes.note import Note, stem_of
from memory.notes.status import is_marked, stated_status, status_in
from memory.state import checksum
from memory.text.markdown import RULE, Line, joined
from memory.text.secrets import redact
from memory.text.strings import one_line

MAX_ENTRIES = 10_000
_LONGEST_ANCHOR = 48
_ABOUT_THE_LOG = (
    r"(?i)^\W*(?:\w+ ){0,2}(?:lessons|learnings|gotchas|mistakes|decisions|corrections|things (?:we|i|that))\b"
    r"|^\W*(?:append|newest|format:)|\b(?:this (?:file|log|document|list|index)|(?:an|each|one|new) (?:entry|lesson)s?"
    r"|entries (?:are|below|go)|review (?:this )?at|append (?:one|after|new|here|to this)"
    r"|newest (?:first|last|at|on)|after (?:each|any|every) correction)\b"
    r"|YYYY-MM-DD HH"
)
_UNSTABLE = r"(?i)^\W*(?:[a-z]+ #?)?\d{1,4}[.):] +(?=\S)|[\[(](?:obsolete|deprecated|superseded)[\])]"
_GONE_SECTION = r"(?i)(?:obsolete|superseded|archived|outdated)(?: (?:decisions|lessons|learnings|entries|notes))?"
_NOTHING_YET = r"(?i)[\W_]*(?:none|nothing(?: here)?|no \w+)(?: yet| so far)[\W_]*"
_LONGEST_EMPTY_TOPIC = 20
_LONGEST_PREFACE = 300
# In a log of lessons these are about acting on one. The lesson holds.
_ONLY_FOR_DECISIONS = ("pending", "rejected")


def with_entries(whole: Note, pieces: list[Piece]) -> list[Note]:
    """The whole file, which keeps its id, and then its entries. [] when it has none."""
    if sum(not piece.is_opening for piece in pieces) > MAX_ENTRIES:
        raise UserError(f"it has more than the limit of {MAX_ENTRIES:,} entries; move the older ones to a second file")
    opening = [line for piece in pieces if piece.is_opening for line in _without_preface(piece).lines]
    pieces = [Piece(opening, is_opening=True), *(piece for piece in pieces if not piece.is_opening)]
    by_text: dict[str, Note] = {}
    for piece in pieces:
        if _says_something(piece):
            note = _entry(whole, piece)
            by_text.setdefault(note.body, note)
    entries = list(by_text.values())
    # No anchor depends on an entry's place, so namesakes are told apart by their text.
    uses = Counter(note.anchor for note in entries)
    for note in entries:
        if uses[note.anchor] > 1:
            note.anchor += "-" + checksum(note.body)
    whole.is_log = True
    return [whole, *entries] if entries else []


def _says_something(piece: Piece) -> bool:
    """A heading alone may state a fact, but a short one only waits for entries."""
    below = [line for line in piece.lines[bool(piece.title) :] if has_text(line)]
    is_empty = not below or (len(below) == 1 and re.fullmatch(_NOTHING_YET, below[0].text))
    return not is_empty or len(bare_title(piece.title).encode()) > _LONGEST_EMPTY_TOPIC


def _without_preface(piece: Piece) -> Piece:
    """What is said of the log itself is no lesson, but other words before the first entry may be."""
    paragraphs: list[list[Line]] = [[]]
    for line in piece.lines:
        if line.is_code or (has_text(line) and not line.text.startswith("#")):
            paragraphs[-1].append(line)
        elif paragraphs[-1]:
            paragraphs[-1].append(line._replace(text=""))
            paragraphs.append([])
    kept, is_preface = [], False
    for lines in filter(None, paragraphs):
        text = joined(lines)
        # Code after a preface shows how to write an entry.
        if not lines[0].is_code:
            is_preface = len(text) < _LONGEST_PREFACE and bool(re.search(_ABOUT_THE_LOG, text))
        if not is_preface:
            kept += lines
    return piece._replace(lines=kept)


def _entry(whole: Note, piece: Piece) -> Note:
    lines = list(piece.lines)
    while not lines[-1].is_code and (not lines[-1].text.strip() or re.match(RULE, lines[-1].text)):
        lines.pop()
    text = joined(lines)
    first = re.sub(rf"^{BULLET}", "", text[:500].partition("\n")[0])
    note = Note(whole.path, text, "opening" if piece.is_opening else _anchor(piece.title or first))
    note.name = _title(piece.title, first, text)
    note.line = next(line.number for line in lines if line.text.strip())
    note.type, note.tags = whole.type, whole.tags
    closing = re.search(rf"\({STAMP}\)", text[:300] + text[-30:])
    note.date = date_in(piece.title or first[:40]) or stated_date(text) or date_in(" ".join(piece.above))
    note.date = note.date or date_in(text.partition("\n")[2].lstrip()[:14]) or date_in(closing[0] if closing else "")
    note.date = note.date or whole.date
    note.status = stated_status(text) or _status_of_a_row(text, piece.above)
    is_decision = re.search(r"(?i)decision|\badr", stem_of(whole.path)) or re.match(r"(?i)\W*(?:decision|adr)", first)
    if note.status in _ONLY_FOR_DECISIONS and not is_decision:
        note.status = ""
    is_marked_gone = is_marked(bare_title(first.lstrip("# "))) or any(map(_holds_the_gone, piece.above))
    note.hidden_reason = "banner" if is_marked_gone else ""
    if piece.above:
        note.body = "\n".join([*piece.above, text])
    return note


def _status_of_a_row(row: str, above: tuple[str, ...]) -> str:
    columns = above[-1].lower().split("|") if above and row.startswith("|") else []
    return "".join(status_in(cell) for name, cell in zip(columns, row.split("|")) if name.strip("* ") == "status")


def _holds_the_gone(heading: str) -> bool:
    """A section called "Obsolete" holds such entries. One called "Deprecated" may list what not to use."""
    title = heading.strip("#* ")
    return bool(re.fullmatch(_GONE_SECTION, title)) or (title != "DEPRECATED" and is_marked(title))


def _title(heading: str, first: str, text: str) -> str:
    if not heading:
        lead = re.search(r"\*\*([^*]+)\*\*", first)
        return bare_title(lead[1]) if lead and not bare_title(first[: lead.start()]) else ""
    title = bare_title(heading)
    # The heading may be only a number and a category.
    summary = re.search(r"(?im)^(?:#+ |\*\*)summary\b[*:\s]*(.+)", text[:1000]) if " " not in title else None
    return one_line(summary[1], 200) if summary else title


def _anchor(title: str) -> str:
    """Without what changes when entries are renumbered or marked as obsolete."""
    # An id is shown and logged, and in its spelling a secret could no longer be told.
    title = re.sub(_UNSTABLE, "", normalize("NFC", redact(title)))
    words = " ".join(re.findall(r"\w+", title.lower().replace("'", "")))
    if len(words) > _LONGEST_ANCHOR:
        words = words[: _LONGEST_ANCHOR + 1].rsplit(" ", 1)[0]
    return words.replace(" ", "-") or "entry"
