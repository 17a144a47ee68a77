"""Where a log's entries begin: at dated lines, else at headings, else at bullets. In doubt, text stays together."""

from __future__ import annotations

import re
from collections import Counter, namedtuple
from collections.abc import Callable

from memory.notes.metadata import STAMP
from memory.text.markdown import BOLD_LEVEL, BULLET, RULE, Line, Section, has_text, joined, outline
from memory.text.strings import head_and_tail

# `above` has the headings and the table header over a piece. `context` has those too, with the file's title and the
# paragraphs that lead in to the piece. The opening is the text before the first entry.
Piece = namedtuple("Piece", "lines title above context is_opening", defaults=["", (), (), False])

# "Step 2" and "Phase 2" number the parts of one text, so only these words count.
SERIAL = (
    r"(?:(?i:decision|lesson|learning|gotcha|pitfall|mistake|incident|entry|bug|issue|session|adr|dec|lrn|err)"
    r"[- #]{0,2}\d+|[A-Z]{2,5}-(?:\d{8}|0\d+)|[DL]-?\d{1,3}(?=[\]:.]| [-\u2013—])|[DL]-?\d{3})(?:-\w{1,6})?\b"
)
# The headings and labels of the parts of one entry.
PROBLEM_PARTS = (
    r"problem|symptoms?|(?:root )?cause|mistake|what (?:happened|went wrong)|lessons?|learning|rule|fix|solution"
    r"|resolution|prevention|workaround|decision|rationale|takeaway"
)
PARTS = (
    rf"(?:{PROBLEM_PARTS}|summary|details?|context|background|overview|status|date|why|how to apply|issue|error"
    r"|consequences|impact|examples?|references|related|see also|metadata|tags|source|suggested \w+|alternatives"
    r"|options|notes?|results?|outcome|correction|pattern|trigger|evidence|verification|next steps"
    r"|answer|a|title|question|q)"
)
_SEQUEL = r"(?i)(?:(?:root )?cause|solution|fix|resolution|workaround):|\W*step (?![01]\b)\d"
_LABEL = rf"(?:{BULLET})?[*_]*([^\W\d][\w ]{{0,29}})[*_]*[:\uff1a]"
_DATED_LINE = rf"(?:\*\*)?(?:\[{STAMP}\]|{STAMP}(?:\*\*)?(?::| [-\u2013—|A-Z\[]|$))"
_DATED_ITEM = rf" *(?:{BULLET})?(?:\[x\] )?[*\[(`| ]*(?:{STAMP}|{SERIAL})"
# More steps, paragraphs or bullets than this are separate entries.
_MAX_PARTS_OF_AN_ENTRY = 8
# Headings this short name topics, such as "Database". Among them, a somewhat longer one does too.
_WORDS_IN_A_TOPIC, _MAX_WORDS_IN_A_TOPIC = 2, 4
_MAX_CHARS_BEFORE_A_GROUP = 100
_MAX_LEAD_IN_CHARS = 400


def split(lines: list[Line], *, is_list_of_facts: bool = False) -> list[Piece]:
    """Each line of text ends up in a piece or in its context. In a list of facts, every heading names a topic."""
    if not is_list_of_facts and (pieces := _at_dated_lines(lines)):
        return pieces
    section = outline(lines)
    splitter, pieces = _Splitter(section, is_list_of_facts), []
    context: tuple[str, ...] = ()
    while _has_a_title(section):
        own, context = splitter.own_pieces(section, (), context)
        pieces += own
        section = section.inner[0]
        context = (*context, section.lines[0].text)
    return pieces + splitter.pieces(section, (), context)


def cut_before(lines: list[Line], is_start: Callable[[Line], object]) -> list[list[Line]]:
    """Runs of lines, each without the blank lines and rules at its start. Code is never cut."""
    runs: list[list[Line]] = [[]]
    for line in lines:
        if not line.is_code and is_start(line):
            runs.append([])
        if runs[-1] or line.is_code or has_text(line):
            runs[-1].append(line)
    return [run for run in runs if run]


def is_dated(title: str) -> bool:
    """Whether a title has a date or a serial number."""
    return bool(re.search(rf"^\W*(?:{SERIAL}|20\d\d-[01]\d\b)|{STAMP}", title))


def starts_with_a_date(line: Line) -> bool:
    return bool(re.match(_DATED_ITEM, line.text))


def is_listed(line: Line) -> bool:
    """Whether it starts a bullet, a numbered item or a table's row."""
    return not line.is_code and bool(re.match(rf" {{0,3}}(?:{BULLET}|\|)", line.text))


def bare_title(title: str) -> str:
    """Without its date, number and emphasis."""
    bare = re.sub(rf"^\W*{SERIAL}\]?|^\W*\d+[.)] |[\[(]?{STAMP}[\])]?|\*\*", "", title[:500])
    return " ".join(bare.split()).strip(" :.,|—\u2013-")


def word_count(title: str) -> float:
    words = [word for word in re.findall(r"\w[\w/.'-]*", bare_title(title)) if word.lower() != "and"]
    # In a script without spaces a word is about two characters.
    return sum(1 if word < "\u2e80" else len(word) / 2 for word in words)


def _at_dated_lines(lines: list[Line]) -> list[Piece]:
    """An entry that starts with a plain line such as "[2025-01-31 09:00] - Title" may have headings of its own."""
    entries = cut_before(lines, lambda line: re.match(_DATED_LINE, line.text))
    opening = entries.pop(0) if entries and _kind(entries[0][0]) != "dated" else []
    if len(entries) < 2:
        return []
    sections = outline(opening).flattened()[1:]
    title = tuple(section.lines[0].text for section in sections[:1] if section.level == 1)
    headings = outline(entries[0]).flattened()[1:]
    is_in_a_section = len(sections) > len(title) or (title and any(section.level == 1 for section in headings))
    has_parts = headings and all(_is_part(section.title) for section in headings)
    # A memory bank appends its entries, with the date in brackets, below a form of empty sections.
    is_appended = sections and joined(sections[-1].own_lines) and entries[0][0].text.startswith("[")
    if is_in_a_section and not (has_parts or is_appended):
        return []
    lead_in = "" if is_in_a_section else joined(sections[0].own_lines if sections else opening)
    context = (*title, head_and_tail(lead_in, _MAX_LEAD_IN_CHARS)) if lead_in else title
    return [Piece(opening, is_opening=True), *(Piece(entry, entry[0].text, context=context) for entry in entries)]


def _has_a_title(section: Section) -> bool:
    """Whether its only subsection is a title over the entries, and not an entry."""
    if len(section.inner) != 1 or is_dated(section.inner[0].title):
        return False
    return bool(section.inner[0].inner) or (not section.level and any(map(has_text, section.inner[0].own_lines)))


class _Splitter:
    """Splits at headings. A section is one entry, unless it is a group of them, such as a topic or a day."""

    def __init__(self, root: Section, is_list_of_facts: bool) -> None:
        self._is_list_of_facts = is_list_of_facts
        names = Counter([*map(_label, root.all_lines()), *(section.title.lower() for section in root.flattened())])
        # In any language, the headings and labels that come again are the parts of a form.
        self._repeated = {name for name, count in names.items() if name and count > 1}

    def pieces(self, group: Section, above: tuple[str, ...], context: tuple[str, ...]) -> list[Piece]:
        pieces, context = self.own_pieces(group, above, context)
        first_part = next((inner.title for inner in group.inner if _is_part(inner.title)), "")
        short = [inner for inner in group.inner if _is_short(inner.title, _WORDS_IN_A_TOPIC)]
        has_topics = 2 * len(short) >= len(group.inner) or sum(self._is_list(inner, True, above) for inner in short) > 1
        previous = None
        for inner in group.inner:
            heading = inner.lines[0].text
            is_topic = has_topics and _is_short(inner.title, _MAX_WORDS_IN_A_TOPIC) and not _is_part(inner.title)
            if previous and self._continues(previous, inner.title, first_part):
                previous.lines.extend(inner.all_lines())
            elif self._is_group(inner, is_topic) if inner.inner else self._is_list(inner, is_topic, above):
                pieces += self.pieces(inner, (*above, heading), (*context, heading))
                previous = None
            else:
                previous = Piece(inner.all_lines(), "" if _is_part(inner.title) else inner.title, above, context)
                pieces.append(previous)
            if inner is group.inner[0] and inner.level == BOLD_LEVEL and not joined(inner.own_lines):
                # A sentence in bold looks like a heading, but leads in to the real ones.
                context = (*context, heading)
        return pieces

    def own_pieces(
        self, group: Section, above: tuple[str, ...], context: tuple[str, ...]
    ) -> tuple[list[Piece], tuple[str, ...]]:
        """The pieces before a group's first subsection, and the context that it passes to its subsections."""
        pieces: list[Piece] = []
        lead_in: tuple[str, ...] = ()
        header: tuple[str, ...] = ()
        blocks = _blocks(group.own_lines, is_top_level=not above, is_list_of_facts=self._is_list_of_facts)
        kinds = Counter(_kind(block[0]) for block in blocks)
        follows_prose, list_start = False, 0
        for at, block in enumerate(blocks):
            first, kind, text = block[0], _kind(block[0]), joined(block)
            if _is_table_header(block) and any(map(_is_row, blocks[at + 1 : at + 2])):
                header = (first.text,)
                continue
            is_prose = kind in ("", "bold") or (_is_part(kind) and kinds[kind] == 1)
            is_opening = kind in ("", "bold") and not above and not pieces
            row_header = header if kind == "row" else ()
            own_context = context if is_prose else (*context, *lead_in, *row_header)
            title = first.text if kind == "dated" and not self._is_list_of_facts else ""
            pieces.append(Piece(block, title, (*above, *row_header), own_context, is_opening))
            is_prose = is_prose and not any(map(is_listed, block))
            if is_prose and re.search(r"\babove\b", text):
                # "Never do any of the above" says as much about a list as a lead-in does.
                closing, items = head_and_tail(text, _MAX_LEAD_IN_CHARS), pieces[list_start:-1]
                pieces[list_start:-1] = [item._replace(context=(*item.context, closing)) for item in items]
            list_start = len(pieces) if is_prose else list_start
            if is_prose or text.rstrip("* ").endswith(":"):
                paragraphs = [*lead_in, text] if follows_prose else [text]
                lead_in = (head_and_tail("\n\n".join(paragraphs), _MAX_LEAD_IN_CHARS),)
            follows_prose = is_prose
        ends_with_a_rule = re.match(RULE, joined(group.own_lines).rpartition("\n")[2])
        leads_on = blocks and not is_listed(blocks[-1][0]) and not ends_with_a_rule
        return pieces, (*context, *lead_in) if leads_on else context

    def _continues(self, previous: Piece, title: str, first_part: str) -> bool:
        """As "Fix" continues "Problem". The part that comes first starts an entry, unless a title has just done so."""
        if not _is_part(title):
            return bool(re.match(_SEQUEL, title))
        return title != first_part or (bool(previous.title) and first_part.lower() in self._repeated)

    def _is_group(self, section: Section, is_topic: bool) -> bool:
        """Whether its subsections are entries."""
        titles = [inner.title for inner in section.inner]
        if all(map(is_dated, titles)):
            return True
        if self._are_parts([title.lower() for title in titles]):
            return False
        introduction = joined(section.own_lines)
        if self._is_list_of_facts or (is_topic and len(introduction) <= _MAX_CHARS_BEFORE_A_GROUP):
            return True
        is_short = _is_short(section.title, _MAX_WORDS_IN_A_TOPIC)
        return not introduction and not is_dated(section.title) and (is_short or len(titles) > 2)

    def _is_list(self, section: Section, is_topic: bool, above: tuple[str, ...]) -> bool:
        """Whether its bullets, rows or dated lines are entries."""
        blocks = _blocks(section.own_lines, is_top_level=False, is_list_of_facts=self._is_list_of_facts)
        starts = [block[0] for block in blocks if not _is_table_header(block)]
        labels = list(map(_label, starts))
        if len(starts) < 2 or self._are_parts(labels):
            return False
        listed, dated = sum(map(is_listed, starts)), sum(map(starts_with_a_date, starts))
        rows, is_long = sum(_kind(line) == "row" for line in starts), listed > _MAX_PARTS_OF_AN_ENTRY
        if self._is_list_of_facts and listed > 1:
            return True
        if is_topic and (is_long or rows > 1 or dated > 1 or (listed == len(starts) and not above)):
            return True
        # Under any other heading, each must show that it is an entry.
        in_bold = sum(bool(re.match(rf" *{BULLET}\*\*", line.text)) for line in starts)
        are_alike = dated == len(starts) or all(map(_is_part, labels)) or (in_bold == len(starts) > 2 and not above)
        return (are_alike or (is_long and listed == len(starts))) and (is_topic or not is_dated(section.title))

    def _are_parts(self, names: list[str]) -> bool:
        """Whether these headings or labels are those of one entry, which has each of its parts once."""
        parts = [name for name in names if _is_part(name) or name in self._repeated]
        return 2 * len(parts) >= len(names) and len(set(parts)) == len(parts)


def _blocks(lines: list[Line], *, is_top_level: bool, is_list_of_facts: bool) -> list[list[Line]]:
    """The runs of lines that could each be an entry, in a text with no headings."""
    blocks = cut_before(lines, lambda line: re.match(RULE, line.text))
    if len(blocks) > 2 and not any(is_listed(block[0]) for block in blocks):
        return blocks
    items = _items(lines)
    if opener := _opener(items, is_top_level and not is_list_of_facts):
        starts = {item[0] for item in items if _kind(item[0]) == opener}
        return cut_before(lines, starts.__contains__)
    paragraphs = sum(not is_listed(item[0]) for item in items)
    joins_paragraphs = not is_list_of_facts and paragraphs <= _MAX_PARTS_OF_AN_ENTRY
    blocks, takes_a_list = [], False
    for item in items:
        line, kind = item[0], _kind(item[0])
        first = blocks[-1][0] if blocks else line
        is_further_part = _is_part(_label(line)) and _label(line) != _label(first)
        if is_listed(line):
            belongs = takes_a_list or kind == "number" or (is_further_part and is_listed(first))
        else:
            belongs = is_further_part or (joins_paragraphs and not is_listed(first) and kind != "dated")
        if not (blocks and belongs):
            blocks.append([])
        blocks[-1].extend(item)
        if kind not in ("bullet", "row"):
            takes_a_list = kind == "number" or joined(item).rstrip("* ").endswith(":")
    return blocks


def _items(lines: list[Line]) -> list[list[Line]]:
    """Each bullet, row or paragraph, with the indented lines and the code below it."""
    margin = min((len(line.text) - len(line.text.lstrip()) for line in lines if is_listed(line)), default=0)
    after_a_gap = {below for line, below in zip(lines, lines[1:]) if not line.is_code and not has_text(line)}

    def is_start(line: Line) -> bool:
        is_at_the_margin = has_text(line) and bool(line.text[: margin + 1].strip())
        return is_at_the_margin and (line in after_a_gap or _kind(line) not in ("", "bold"))

    return cut_before(lines, is_start)


def _opener(items: list[list[Line]], is_top_level: bool) -> str:
    """The kind of line with which every entry starts, whatever follows it; or "" if there is none."""
    kinds = [_kind(item[0]) for item in items]
    kind = next(filter(None, kinds), "")
    count = kinds.count(kind)
    if count < 2 or kind in ("", "bullet", "row") or (kind in ("bold", "number") and not is_top_level):
        return ""
    if kind == "number":
        # After a colon, or if they are few and follow a sentence, they are the steps of one procedure.
        preface = joined([line for item in items[: kinds.index(kind)] for line in item])
        return kind if not preface or (count > _MAX_PARTS_OF_AN_ENTRY and not preface.endswith(":")) else ""
    # Two lines of a preface may look alike too, and the second would take in the whole log.
    items_after_the_last = kinds[::-1].index(kind)
    return kind if count > 3 or items_after_the_last < len(kinds) / 2 else ""


def _kind(line: Line) -> str:
    """One of dated, row, bullet, number and bold; a label such as "mistake"; or "" for any other line."""
    if not line.text or line.is_code:
        return ""
    if is_listed(line):
        is_numbered = re.match(r" *\d|\W*Step \d", line.text) and not starts_with_a_date(line)
        return "row" if line.text.lstrip()[0] == "|" else "number" if is_numbered else "bullet"
    if re.match(_DATED_LINE, line.text):
        return "dated"
    label = _label(line)
    return label if _is_part(label) else "bold" if line.text.startswith("**") else ""


def _is_short(title: str, max_words: int) -> bool:
    """True for a topic or a day. A title with a number, or with both a date and words, is an entry's."""
    words = word_count(title)
    return words <= max_words and not re.match(rf"\W*{SERIAL}|\d+[.)] ", title) and not (words and is_dated(title))


def _is_part(name: str) -> bool:
    return bool(name and re.fullmatch(PARTS, name.strip("*_: ").lower()))


def _label(line: Line) -> str:
    """The name in a line such as "**Cause:** ...", in lower case."""
    found = re.match(_LABEL, line.text[:60]) if line.text and not line.is_code else None
    return found[1].strip().lower() if found else ""


def _is_row(block: list[Line]) -> bool:
    return _kind(block[0]) == "row" and not _is_table_header(block)


def _is_table_header(block: list[Line]) -> bool:
    is_ruled = len(block) > 1 and "--" in block[1].text and not any(map(has_text, block[1:]))
    return is_ruled and block[0].text.startswith("|")
