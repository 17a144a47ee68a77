"""Where the entries of a log begin and end."""

from __future__ import annotations

import re
from collections import Counter, namedtuple

from memory.notes.formats.outline import BULLET, RULE, SERIAL, STAMP, Section, has_text, is_part, items, label_of
from memory.text.markup import Line

# `above` is the headings or table header that it needs to be understood. `is_opening` is for text before any entry.
Piece = namedtuple("Piece", "lines title above is_opening", defaults=["", (), False])

_STAMPED_LINE = rf"(?:\*\*)?(?:\[{STAMP}\]|{STAMP}(?:\*\*)?(?::| [-\u2013—|]|$))"
_STANDS_ALONE = r" *(?:[-*+•] |\d+[.)] +\*\*|\|)"
_MOST_WORDS_IN_A_TOPIC = 2
# More bullets than this under one heading are not one thought.
_MOST_BULLETS_IN_AN_ENTRY = 8


def at_stamped_lines(lines: list[Line]) -> list[Piece]:
    """For entries that start with a plain line such as "[2025-01-31 09:00] - Title", whatever headings they hold."""
    pieces = [Piece([], is_opening=True)]
    for line in lines:
        if not line.is_code and re.match(_STAMPED_LINE, line.text):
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
    return bool(re.search(rf"^\W*{SERIAL}|{STAMP}", title))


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
        # Among long titles, a short one is a title too.
        are_topics = 2 * sum(_is_short(each.title) for each in section.inner) >= len(section.inner)
        for inner in section.inner:
            is_topic = self._is_list_of_facts or (are_topics and _is_short(inner.title))
            if is_part(inner.title) and not self._is_list(inner) and (pieces or not self._is_list_of_facts):
                if not pieces:
                    pieces.append(Piece([], above=above, is_opening=not above))
                pieces[-1].lines.extend(inner.all_lines())
            elif self._holds_entries(inner, is_topic):
                pieces += self.inside(inner, (*above, inner.lines[0].text))
            else:
                pieces.append(Piece(inner.all_lines(), inner.title, above))
        return pieces

    def _holds_entries(self, section: Section, is_topic: bool) -> bool:
        if not section.inner:
            return self._is_list(section) and (is_topic or len(items(section.own_lines)) > _MOST_BULLETS_IN_AN_ENTRY)
        entries = [each for each in section.inner if not (is_part(each.title) or each.title.lower() in self._repeated)]
        is_bare = not any(map(has_text, section.own_lines)) and not is_marked(section.title)
        is_all_marked = all(is_marked(each.title) for each in section.inner)
        return is_all_marked or (2 * len(entries) > len(section.inner) and (is_topic or is_bare))

    def _is_list(self, section: Section) -> bool:
        """Whether it is bullets or rows that each stand alone, and not the steps or labelled parts of one entry."""
        if section.title.lower() in self._repeated and is_part(section.title):
            return False
        starts = [item[0] for item in items(section.own_lines)]
        listed = [line for line in starts if re.match(_STANDS_ALONE, line.text)]
        labelled = [label for label in map(label_of, starts) if label in self._repeated or is_part(label)]
        return len(listed) >= max(2, len(starts) / 2) and 2 * len(labelled) < len(starts)


def _is_short(title: str) -> bool:
    """A topic's or a day's. A title with a number or a date is an entry's, however short."""
    words = [word for word in re.findall(r"\w+", bare_title(title)) if word.lower() != "and"]
    if re.match(rf"\W*{SERIAL}|\d+[.)] ", title) or (words and is_marked(title)):
        return False
    # In a script without spaces a word is about two characters.
    return sum(1 if word < "\u2e80" else len(word) / 2 for word in words) <= _MOST_WORDS_IN_A_TOPIC


def _with_opening(pieces: list[Piece], has_more: bool) -> list[Piece]:
    """The file's first words, up to a bullet or a heading, may be about the log itself."""
    bullets = (at for at, each in enumerate(pieces) if re.match(rf" *(?:{BULLET}|\|)", each.lines[0].text))
    count = next(bullets, len(pieces) if has_more else 1)
    return [each._replace(is_opening=at < count) for at, each in enumerate(pieces)]


def _listed(lines: list[Line], above: tuple[str, ...], *, numbered: bool) -> list[Piece]:
    between_rules: list[list[Line]] = [[]]
    for line in lines:
        if not line.is_code and re.match(RULE, line.text):
            between_rules.append([])
        elif between_rules[-1] or has_text(line):
            between_rules[-1].append(line)
    between_rules = list(filter(None, between_rules))
    if len(between_rules) > 2 and not any(re.match(BULLET, each[0].text) for each in between_rules):
        return [Piece(each, above=above) for each in between_rules]
    pieces, header = [], ""
    for item in items(lines, numbered=numbered):
        is_row = item[0].text.startswith("|")
        if is_row and len(item) > 1 and "--" in item[1].text and not has_text(item[1]):
            header = item[0].text
        elif any(map(has_text, item)):
            pieces.append(Piece(item, above=(*above, header) if is_row and header else above))
    return pieces


def _repeated_names(root: Section) -> set[str]:
    """Headings and labels that come again are the parts of a form."""
    counts = Counter(filter(None, map(label_of, root.all_lines())))
    sections = list(root.inner)
    for section in sections:
        sections += section.inner
        counts[section.title.lower()] += 1
    return {name for name, count in counts.items() if count > 1}
