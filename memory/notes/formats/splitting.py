"""Where the entries of a log begin and end."""

from __future__ import annotations

import re
from collections import Counter, namedtuple

from memory.notes.dates import STAMP
from memory.notes.formats.outline import BULLET, SERIAL, Section, has_text, is_part, items, label_of
from memory.text.markdown import RULE, Line, joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# `above` is the headings or table header that it needs to be understood. `is_opening` is for text before any entry.
Piece = namedtuple("Piece", "lines title above is_opening", defaults=["", (), False])

_STAMPED_LINE = rf"(?:\*\*)?(?:\[{STAMP}\]|{STAMP}(?:\*\*)?(?::| [-\u2013—|A-Z\[]|$))"
_STANDS_ALONE = r" *(?:[-*+•]\s|\d+[.)] +\*\*|\|)"
_HAS_ITS_OWN_LEAD = rf" *{BULLET}(?:\*\*|\W{{0,5}}{STAMP})"
_GUIDE_TITLE = (
    r"(?i)\W*(?:(?:table of )?contents|(?:entry )?(?:format|template)|how to use(?: this \w+)?|about this \w+)"
)
_A_PROBLEM, _ITS_ANSWER = (
    r"problem|symptoms?|issue|error|mistake",
    r"(?:root )?cause|solution|fix|resolution|workaround",
)
# Headings are topics where most are short. Then one may be somewhat longer.
_WORDS_IN_MOST_TOPICS, _MOST_WORDS_IN_A_TOPIC = 2, 4
# More bullets than this under one heading are not one thought.
_MOST_BULLETS_IN_AN_ENTRY = 8
# In characters, the words that introduce a group of entries; and in paragraphs, a section on how to keep the log.
_LONGEST_INTRODUCTION, _LONGEST_GUIDE = 100, 6
# So many headings show what kind the others are.
_MOST_VOTERS = 50


def at_stamped_lines(lines: list[Line]) -> list[Piece]:
    """For entries that start with a plain line such as "[2025-01-31 09:00] - Title", whatever headings they hold."""
    pieces = [Piece([], is_opening=True)]
    for line in lines:
        if line.text and not line.is_code and re.match(_STAMPED_LINE, line.text):
            pieces.append(Piece([], line.text))
        pieces[-1].lines.append(line)
    return pieces


def at_headings(root: Section, *, is_list_of_facts: bool = False) -> list[Piece]:
    """A heading that names a topic or a day holds entries, as does each in a list of facts. Any other is one."""
    opening: list[Line] = []
    while len(root.inner) == 1 and not is_marked(root.inner[0].title) and (root.inner[0].inner or not root.level):
        opening += root.own_lines
        root = root.inner[0]
    pieces = _Splitter(root, is_list_of_facts).inside(root, ())
    return [*_with_opening(_listed(opening, (), numbered=False), has_more=True), *pieces]


def is_marked(title: str) -> bool:
    return bool(re.search(rf"^\W*(?:{SERIAL}|20\d\d-[01]\d\b)|{STAMP}", title))


def bare_title(title: str) -> str:
    """Without its date, number and emphasis."""
    bare = re.sub(rf"^\W*{SERIAL}\]?|^\W*\d+[.)] |[\[(]?{STAMP}[\])]?|\*\*", "", title[:500])
    return " ".join(bare.split()).strip(" :.,|—\u2013-")


class _Splitter:
    def __init__(self, root: Section, is_list_of_facts: bool) -> None:
        self._repeated, self._is_list_of_facts = _repeated_names(root), is_list_of_facts

    def inside(self, section: Section, above: tuple[str, ...]) -> list[Piece]:
        pieces = _listed(section.own_lines, above, numbered=not self._is_list_of_facts)
        if not above:
            pieces = _with_opening(pieces, has_more=bool(section.inner))
        siblings = section.inner
        holders = self._holders(siblings)
        # Entries with no title may each begin with the same part, such as "Problem".
        first_part = siblings[0].title if siblings and siblings[0].title.lower() in self._repeated else None
        for inner in siblings:
            if (not pieces or pieces[-1].is_opening) and _is_about_the_log(inner):
                continue
            if is_part(inner.title) and inner.title == first_part and not self._is_list_of_facts:
                pieces.append(Piece(inner.all_lines(), above=above))
            elif is_part(inner.title) and not self._is_list(inner) and (pieces or not self._is_list_of_facts):
                if not pieces:
                    pieces.append(Piece([], above=above, is_opening=not above))
                pieces[-1].lines.extend(inner.all_lines())
            elif pieces and _answers(inner.title, pieces[-1].title):
                pieces[-1].lines.extend(inner.all_lines())
            elif inner in holders:
                pieces += self.inside(inner, (*above, inner.lines[0].text))
            else:
                pieces.append(Piece(inner.all_lines(), inner.title, above))
        return pieces

    def _holders(self, siblings: list[Section]) -> set[Section]:
        """Those that hold entries, and are none. A doubtful one is of the same kind as most of the others."""

        def most(test: Callable[[Section], bool]) -> bool:
            voters = siblings[:_MOST_VOTERS]
            return 2 * sum(map(test, voters)) >= len(voters)

        are_topics = most(lambda each: _is_short(each.title, _WORDS_IN_MOST_TOPICS))
        are_groups, are_lists = most(self._has_titled_entries), most(self._is_list)
        holders = set()
        for each in siblings:
            is_topic = self._is_list_of_facts or (are_topics and _is_short(each.title, _MOST_WORDS_IN_A_TOPIC))
            holds, is_like_most = (self._holds_sections, are_groups) if each.inner else (self._holds_items, are_lists)
            if holds(each, is_topic, is_like_most):
                holders.add(each)
        return holders

    def _holds_sections(self, section: Section, is_topic: bool, is_among_groups: bool) -> bool:
        introduction = len(joined(section.own_lines))
        if is_marked(section.title):
            is_group = not introduction and not any(
                _is_short(one.title, _WORDS_IN_MOST_TOPICS) for one in section.inner
            )
        elif is_among_groups:
            is_group = introduction <= _LONGEST_INTRODUCTION
        else:
            is_group = not introduction and _is_short(section.title, _MOST_WORDS_IN_A_TOPIC)
        is_all_marked = all(is_marked(one.title) for one in section.inner)
        return is_all_marked or ((is_topic or is_group) and self._has_titled_entries(section))

    def _holds_items(self, section: Section, is_topic: bool, is_among_lists: bool) -> bool:
        if is_topic or not is_among_lists or is_marked(section.title):
            return is_topic and self._is_list(section)
        starts = [item[0] for item in items(section.own_lines)]
        are_alike = len(starts) > 2 and all(re.match(_HAS_ITS_OWN_LEAD, line.text) for line in starts)
        return (len(starts) > _MOST_BULLETS_IN_AN_ENTRY or are_alike or _are_forms(starts)) and self._is_list(section)

    def _has_titled_entries(self, section: Section) -> bool:
        titles = [each.title.lower() for each in section.inner]
        parts = [title for title in titles if is_part(title) or title in self._repeated]
        # One entry has each part once.
        return 2 * len(parts) < len(titles) or len(set(parts)) < len(parts)

    def _is_list(self, section: Section) -> bool:
        """Whether it is bullets or rows that each stand alone, and not the steps or labelled parts of one entry."""
        if section.title.lower() in self._repeated and is_part(section.title):
            return False
        starts = [item[0] for item in items(section.own_lines)]
        if _are_forms(starts) or _at_openers(section.own_lines, _dated_or_formed):
            return True
        listed = [line for line in starts if re.match(_STANDS_ALONE, line.text)]
        labelled = [label for label in map(label_of, starts) if label in self._repeated or is_part(label)]
        return len(listed) >= max(2, len(starts) / 2) and 2 * len(labelled) < len(starts)


def _is_short(title: str, most_words: int) -> bool:
    """A topic's or a day's. A title with a number or a date is an entry's, however short."""
    words = [word for word in re.findall(r"\w[\w/.'-]*", bare_title(title)) if word.lower() != "and"]
    if re.match(rf"\W*{SERIAL}|\d+[.)] ", title) or (words and is_marked(title)):
        return False
    # In a script without spaces a word is about two characters.
    return sum(1 if word < "\u2e80" else len(word) / 2 for word in words) <= most_words


def _is_about_the_log(section: Section) -> bool:
    return bool(re.fullmatch(_GUIDE_TITLE, section.title)) and len(items(section.all_lines())) <= _LONGEST_GUIDE


def _are_forms(starts: list[Line]) -> bool:
    """Whether these items all begin with one label, such as "Mistake:"."""
    return len(starts) > 1 and len(set(map(label_of, starts))) == 1 and is_part(label_of(starts[0]))


def _answers(title: str, earlier: str) -> bool:
    return bool(re.match(rf"(?i)(?:{_ITS_ANSWER}):", title) and re.match(rf"(?i)(?:{_A_PROBLEM}):", earlier))


def _with_opening(pieces: list[Piece], has_more: bool) -> list[Piece]:
    """The file's first words, up to a bullet, a form or a heading, may be about the log itself."""
    firsts = [each.lines[0] for each in pieces]
    is_entry = [re.match(rf" *(?:{BULLET}|\|)", line.text) or _dated_or_formed(line) for line in firsts]
    count = next((at for at, found in enumerate(is_entry) if found), len(pieces) if has_more else 1)
    return [each._replace(is_opening=at < count) for at, each in enumerate(pieces)]


def _listed(lines: list[Line], above: tuple[str, ...], *, numbered: bool) -> list[Piece]:
    """The entries of a text with no headings."""
    blocks = _between_rules(lines) or _at_openers(lines, _led_or_formed if numbered else _dated_or_formed)
    if blocks:
        return [Piece(each, above=above) for each in blocks]
    pieces, header = [], ""
    for item in items(lines, numbered=numbered):
        is_row = item[0].text.startswith("|")
        if is_row and len(item) > 1 and "--" in item[1].text and not has_text(item[1]):
            header = item[0].text
        elif any(map(has_text, item)):
            pieces.append(Piece(item, above=(*above, header) if is_row and header else above))
    return pieces


def _between_rules(lines: list[Line]) -> list[list[Line]]:
    blocks: list[list[Line]] = [[]]
    for line in lines:
        if not line.is_code and re.match(RULE, line.text):
            blocks.append([])
        elif blocks[-1] or has_text(line):
            blocks[-1].append(line)
    blocks = list(filter(None, blocks))
    return blocks if len(blocks) > 2 and not any(re.match(BULLET, each[0].text) for each in blocks) else []


def _at_openers(lines: list[Line], kind_of: Callable[[Line], str]) -> list[list[Line]]:
    """Where entries all begin as the first does, any paragraphs and bullets up to the next such line belong to one."""
    blocks: list[list[Line]] = [[]]
    opener = ""
    for line in lines:
        kind = kind_of(line) if line.text and not line.is_code else ""
        if not (opener or kind) and re.match(_STANDS_ALONE, line.text):
            return []
        if kind and kind == (opener or kind):
            opener = kind
            blocks.append([])
        if blocks[-1] or has_text(line):
            blocks[-1].append(line)
    # Two lines of a preface may look alike too, and the second would take in the whole log.
    is_even = len(blocks) > 2 and len(blocks[-1]) <= 2 * max(map(len, blocks[1:-1])) + 1
    return list(filter(None, blocks)) if is_even or len(blocks) > 4 else []


def _dated_or_formed(line: Line) -> str:
    if re.match(_STAMPED_LINE, line.text):
        return "a date"
    label = "" if re.match(BULLET, line.text) else label_of(line)
    return label if is_part(label) else ""


def _led_or_formed(line: Line) -> str:
    lead = "a number" if re.match(r"\d{1,4}[.)] ", line.text) else "bold" if line.text.startswith("**") else ""
    return _dated_or_formed(line) or lead


def _repeated_names(root: Section) -> set[str]:
    """Headings and labels that come again are the parts of a form."""
    counts = Counter(filter(None, map(label_of, root.all_lines())))
    sections = list(root.inner)
    for section in sections:
        sections += section.inner
        counts[section.title.lower()] += 1
    return {name for name, count in counts.items() if count > 1}
