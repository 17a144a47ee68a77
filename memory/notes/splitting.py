"""Where a log's entries begin: at dated lines, else at headings, else at bullets. In doubt, text stays together."""

from __future__ import annotations

import re
from collections import Counter, namedtuple

from memory.notes.dates import STAMP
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
_LABEL = rf"(?:{BULLET})?[*_]*([^\W\d][\w ]{{0,29}})[*_]*[:\uff1a]"
_DATED_LINE = rf"(?:\*\*)?(?:\[{STAMP}\]|{STAMP}(?:\*\*)?(?::| [-\u2013—|A-Z\[]|$))"
_DATED_ITEM = rf" *(?:{BULLET})?(?:\[x\] )?[*\[(`| ]*(?:{STAMP}|{SERIAL})"
_LISTED = rf"{BULLET}|\|"
_STEP = r" *\d{1,4}[.)]\s"
# More steps, paragraphs or bullets than this are separate entries.
_MAX_PARTS_OF_AN_ENTRY = 8
# Headings this short name topics, such as "Database". Among them, a somewhat longer one does too.
_WORDS_IN_A_TOPIC, _MAX_WORDS_IN_A_TOPIC = 2, 4
_MAX_CHARS_BEFORE_A_GROUP = 100
_MAX_LEAD_IN_CHARS = 400


def split(lines: list[Line], *, is_list_of_facts: bool = False) -> list[Piece]:
    """Each line of text ends up in a piece or in its context. In a list of facts, every heading names a topic."""
    root = outline(lines)
    if not is_list_of_facts and (pieces := _at_dated_lines(lines)):
        return pieces
    splitter, pieces = _Splitter(root, is_list_of_facts), []
    context: tuple[str, ...] = ()
    while _has_a_title(root):
        own, context = splitter.own_pieces(root, (), context)
        pieces += own
        root = root.inner[0]
        context = (*context, root.lines[0].text)
    return pieces + splitter.pieces(root, (), context)


def is_dated(title: str) -> bool:
    """Whether a title has a date or a serial number."""
    return bool(re.search(rf"^\W*(?:{SERIAL}|20\d\d-[01]\d\b)|{STAMP}", title))


def starts_with_a_date(line: Line) -> bool:
    return bool(re.match(_DATED_ITEM, line.text))


def is_listed(line: Line) -> bool:
    """Whether it starts a bullet, a numbered item or a table's row."""
    return not line.is_code and bool(re.match(rf" {{0,3}}(?:{_LISTED})", line.text))


def bare_title(title: str) -> str:
    """Without its date, number and emphasis."""
    bare = re.sub(rf"^\W*{SERIAL}\]?|^\W*\d+[.)] |[\[(]?{STAMP}[\])]?|\*\*", "", title[:500])
    return " ".join(bare.split()).strip(" :.,|—\u2013-")


def word_count(title: str) -> float:
    words = [word for word in re.findall(r"\w[\w/.'-]*", bare_title(title)) if word.lower() != "and"]
    # In a script without spaces a word is about two characters.
    return sum(1 if word < "\u2e80" else len(word) / 2 for word in words)


def _has_a_title(section: Section) -> bool:
    """Whether its only subsection is a title over the entries, and not an entry."""
    if len(section.inner) != 1 or is_dated(section.inner[0].title):
        return False
    return bool(section.inner[0].inner) or (not section.level and any(map(has_text, section.inner[0].own_lines)))


def _at_dated_lines(lines: list[Line]) -> list[Piece]:
    """An entry that starts with a plain line such as "[2025-01-31 09:00] - Title" may hold headings of any level."""
    blocks: list[list[Line]] = [[]]
    for line in lines:
        if _opener(line) == "stamp":
            blocks.append([])
        blocks[-1].append(line)
    opening, *entries = blocks
    if len(entries) < 2:
        return []
    sections = outline(opening).flattened()[1:]
    title = tuple(section.lines[0].text for section in sections[:1] if section.level == 1)
    headings = outline(entries[0]).flattened()[1:]
    # After a section's heading, a date belongs to that section, unless the entry has headings for its own parts. A
    # memory bank appends its timestamps, in brackets, below a form of empty sections.
    has_parts = headings and all(_is_part(section.title) for section in headings)
    is_appended = sections and joined(sections[-1].own_lines) and entries[0][0].text.startswith("[")
    is_in_a_section = len(sections) > len(title) or (title and any(section.level == 1 for section in headings))
    if is_in_a_section and not (has_parts or is_appended):
        return []
    return [Piece(opening, is_opening=True), *(Piece(entry, entry[0].text, context=title) for entry in entries)]


class _Splitter:
    def __init__(self, root: Section, is_list_of_facts: bool) -> None:
        self._is_list_of_facts = is_list_of_facts
        names = Counter([*map(_label, root.all_lines()), *(section.title.lower() for section in root.flattened())])
        # Headings and labels that come again are the parts of a form.
        self._repeated = {name for name, count in names.items() if name and count > 1}
        self._known_starts: dict[Section, list[Line]] = {}

    def pieces(self, section: Section, above: tuple[str, ...], context: tuple[str, ...]) -> list[Piece]:
        """The entries in a section that is not one itself."""
        pieces, with_lead_in = self.own_pieces(section, above, context)
        first_part = next((inner.title for inner in section.inner if _is_part(inner.title)), "")
        short = [inner for inner in section.inner if _is_short(inner.title, _WORDS_IN_A_TOPIC)]
        has_topics = sum(map(self._is_list, short)) > 1 or 2 * len(short) >= len(section.inner)
        previous = None
        for inner in section.inner:
            is_topic = has_topics and _is_short(inner.title, _MAX_WORDS_IN_A_TOPIC)
            inner_context = context if is_dated(inner.title) else with_lead_in
            if self._holds_entries(inner, is_topic and not _is_part(inner.title), is_nested=bool(above)):
                heading = inner.lines[0].text
                pieces += self.pieces(inner, (*above, heading), (*inner_context, heading))
                previous = None
            elif previous and self._continues(previous, inner, first_part):
                previous.lines.extend(inner.all_lines())
            else:
                title = "" if _is_part(inner.title) else inner.title
                previous = Piece(inner.all_lines(), title, above, inner_context)
                pieces.append(previous)
            if inner is section.inner[0] and inner.level == BOLD_LEVEL and not joined(inner.own_lines):
                # A sentence in bold looks like a heading, but leads in to the real ones.
                with_lead_in = (*with_lead_in, inner.lines[0].text)
        return pieces

    def own_pieces(
        self, section: Section, above: tuple[str, ...], context: tuple[str, ...]
    ) -> tuple[list[Piece], tuple[str, ...]]:
        """The pieces before a section's first subsection, and the context that it passes to its subsections."""
        pieces: list[Piece] = []
        lead_in: tuple[str, ...] = ()
        header: tuple[str, ...] = ()
        blocks, follows_prose = self._blocks(section.own_lines, is_top_level=not above), False
        openers = Counter(_opener(block[0]) for block in blocks)
        for at, block in enumerate(blocks):
            first = block[0]
            if _is_table_header(block) and any(
                row[0].text.startswith("|") and not _is_table_header(row) for row in blocks[at + 1 : at + 2]
            ):
                header = (first.text,)
                continue
            opener = "listed" if is_listed(first) else _opener(first)
            # A label such as "Note:" opens entries only where it comes again.
            is_prose = opener in ("", "bold") or (opener not in ("listed", "stamp") and openers[opener] == 1)
            is_opening = opener in ("", "bold") and not above and not pieces
            row_header = header if first.text.startswith("|") else ()
            own_context = (*context, *(() if is_prose else lead_in), *row_header)
            title = first.text if opener == "stamp" and not self._is_list_of_facts else ""
            pieces.append(Piece(block, title, (*above, *row_header), own_context, is_opening))
            text = joined(block)
            is_prose = is_prose and not any(map(is_listed, block))
            if is_prose or text.rstrip("* ").endswith(":"):
                paragraphs = [*lead_in, text] if follows_prose else [text]
                lead_in = (head_and_tail("\n\n".join(paragraphs), _MAX_LEAD_IN_CHARS),)
            follows_prose = is_prose
        ends_with_a_rule = re.match(RULE, joined(section.own_lines).rpartition("\n")[2])
        leads_on = pieces and not is_listed(pieces[-1].lines[0]) and not ends_with_a_rule
        return pieces, (*context, *lead_in) if leads_on else context

    def _blocks(self, lines: list[Line], *, is_top_level: bool) -> list[list[Line]]:
        """The runs of lines that could each be an entry, in a text with no headings."""
        blocks = _between_rules(lines) or _at_openers(lines, is_top_level and not self._is_list_of_facts)
        if blocks:
            return blocks
        items = _items(lines)
        if self._is_list_of_facts or sum(not is_listed(item[0]) for item in items) > _MAX_PARTS_OF_AN_ENTRY:
            return items
        for item in items:
            if blocks and not any(is_listed(block[0]) or _opener(block[0]) == "stamp" for block in (item, blocks[-1])):
                blocks[-1].extend(item)
            else:
                blocks.append(item)
        return blocks

    def _holds_entries(self, section: Section, is_topic: bool, *, is_nested: bool) -> bool:
        if _is_part(section.title) and section.title.lower() in self._repeated:
            return False
        if section.inner:
            return self._holds_sections(section, is_topic or self._is_list_of_facts)
        starts = self._starts(section)
        if len(starts) < 2 or (is_dated(section.title) and not is_topic and not self._is_list_of_facts):
            return False
        are_dated = [line for line in starts if starts_with_a_date(line)]
        is_form = len({_label(line) for line in starts}) == 1 and _is_part(_label(starts[0]))
        if is_form or len(are_dated) == len(starts) or (is_topic and len(are_dated) > 1):
            return True
        listed = sum(map(is_listed, starts))
        if self._is_list_of_facts:
            return listed > 1 and not self._are_labelled(starts)
        rows = sum(line.text.startswith("|") for line in starts)
        if listed > _MAX_PARTS_OF_AN_ENTRY or (rows > 1 and is_topic and not is_nested):
            return is_topic or self._is_list(section)
        have_titles = len(starts) > 2 and all(re.match(rf" *{BULLET}\*\*", line.text) for line in starts)
        return self._is_list(section) and ((is_topic and rows > 1) if is_nested else (is_topic or have_titles))

    def _holds_sections(self, section: Section, is_topic: bool) -> bool:
        titles = [inner.title for inner in section.inner]
        if all(map(is_dated, titles)):
            return True
        parts = [title.lower() for title in titles if _is_part(title) or title.lower() in self._repeated]
        if 2 * len(parts) >= len(titles) and len(set(parts)) == len(parts):
            # One entry, which has each of its parts once.
            return False
        introduction = joined(section.own_lines)
        if is_topic:
            return len(introduction) <= _MAX_CHARS_BEFORE_A_GROUP or self._is_list_of_facts or self._is_list(section)
        are_claims = not any(_is_short(title, _WORDS_IN_A_TOPIC) for title in titles)
        is_group = _is_short(section.title, _MAX_WORDS_IN_A_TOPIC) or len(titles) > 2
        return not introduction and (are_claims if is_dated(section.title) else is_group)

    def _continues(self, previous: Piece, section: Section, first_part: str) -> bool:
        """As "Fix" continues "Problem". The part that comes first starts an entry, unless a title has just done so."""
        if not _is_part(section.title):
            is_answer = re.match(r"(?i)(?:(?:root )?cause|solution|fix|resolution|workaround):", section.title)
            return bool(is_answer and re.match(r"(?i)(?:problem|symptoms?|issue|error|mistake):", previous.title))
        return section.title != first_part or (bool(previous.title) and first_part.lower() in self._repeated)

    def _starts(self, section: Section) -> list[Line]:
        if section not in self._known_starts:
            blocks = self._blocks(section.own_lines, is_top_level=False)
            self._known_starts[section] = [block[0] for block in blocks if not _is_table_header(block)]
        return self._known_starts[section]

    def _is_list(self, section: Section) -> bool:
        """Whether it has only bullets or rows, and they are not the labelled parts of one entry."""
        starts = self._starts(section)
        return len(starts) > 1 and all(map(is_listed, starts)) and not self._are_labelled(starts)

    def _are_labelled(self, starts: list[Line]) -> bool:
        return 2 * sum(label in self._repeated or _is_part(label) for label in map(_label, starts)) >= len(starts)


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


def _is_table_header(block: list[Line]) -> bool:
    is_ruled = len(block) > 1 and "--" in block[1].text and not any(map(has_text, block[1:]))
    return is_ruled and block[0].text.startswith("|")


def _between_rules(lines: list[Line]) -> list[list[Line]]:
    blocks: list[list[Line]] = [[]]
    for line in lines:
        if not line.is_code and re.match(RULE, line.text):
            blocks.append([])
        elif blocks[-1] or has_text(line):
            blocks[-1].append(line)
    blocks = list(filter(None, blocks))
    return blocks if len(blocks) > 2 and not any(is_listed(block[0]) for block in blocks) else []


def _opener(line: Line) -> str:
    """How a line that is no bullet may open an entry: "stamp", a label such as "mistake", "number", "bold" or ""."""
    if not line.text or line.is_code:
        return ""
    if re.match(_DATED_LINE, line.text):
        return "stamp"
    if re.match(BULLET, line.text):
        return "number" if line.text[0].isdigit() else ""
    label = _label(line)
    return label if _is_part(label) else "bold" if line.text.startswith("**") else ""


def _at_openers(lines: list[Line], is_top_level: bool) -> list[list[Line]]:
    """Where all entries open as the first does, everything up to the next such line belongs to one."""
    blocks: list[list[Line]] = [[]]
    opener = ""
    for line in lines:
        kind = _opener(line)
        if not (opener or kind) and is_listed(line):
            return []
        if kind and kind == (opener or kind) and (is_top_level or kind != "bold"):
            opener = kind
            blocks.append([])
        if blocks[-1] or has_text(line):
            blocks[-1].append(line)
    preface, *entries = blocks
    if opener == "number":
        # After a heading or a sentence, a few numbered items are the steps of one procedure.
        are_entries = (is_top_level and not preface) or all(starts_with_a_date(entry[0]) for entry in entries)
        are_entries = are_entries or (
            is_top_level and len(entries) > _MAX_PARTS_OF_AN_ENTRY and not joined(preface).endswith(":")
        )
    else:
        # Two lines of a preface may look alike too, and the second would take in the whole log.
        are_entries = len(entries) > 3 or (len(entries) > 1 and len(entries[-1]) <= 2 * max(map(len, entries[:-1])) + 1)
    return list(filter(None, blocks)) if are_entries else []


def _items(lines: list[Line]) -> list[list[Line]]:
    """Each bullet, row or paragraph with what belongs to it: indented lines, steps, and a list after a colon."""
    items: list[list[Line]] = []
    margin = min((len(line.text) - len(line.text.lstrip(" ")) for line in lines if is_listed(line)), default=0)
    is_after_gap, first, introduces_a_list = True, Line(0, "", False), False
    for line in lines:
        bare = line._replace(text=line.text[:margin].lstrip(" ") + line.text[margin:]) if margin else line
        if not line.is_code and bare.text[:1].strip() and has_text(line):
            is_step = re.match(_STEP, bare.text) and not starts_with_a_date(bare)
            starts = not (introduces_a_list or is_step) if is_listed(bare) else is_after_gap
            if not items or (starts and not _is_further_part(bare, first, is_after_gap)):
                items.append([])
                first = bare
            if not is_listed(bare):
                introduces_a_list = not is_listed(first) and bare.text.rstrip("* ").endswith(":")
            introduces_a_list |= bool(is_step)
        elif not items and (line.is_code or has_text(line)):
            items.append([])
        if items:
            items[-1].append(line)
        is_after_gap = not line.is_code and not has_text(line)
    return items


def _is_further_part(line: Line, first: Line, is_after_gap: bool) -> bool:
    """As "Fix:" is of the item that began with "Problem:"."""
    opens_a_list = is_after_gap and is_listed(line) and not is_listed(first)
    return _is_part(_label(line)) and _label(line) != _label(first) and not opens_a_list
