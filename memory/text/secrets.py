"""Removing tokens and passwords from text."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from memory.text.secret_fields import env_secrets, field_secrets
from memory.text.secret_rules import RULES, Rule

REDACTED = "[redacted]"
KEY_VARIABLES = ("MEMORY_RECALL_API_KEY", "CLAUDE_PLUGIN_OPTION_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

Span = tuple[int, int]

_KEYWORDS = [
    (word, rule.flags & re.IGNORECASE.value, number) for number, rule in enumerate(RULES) for word in rule.keywords
]
# Removing one secret can bring the words around it close enough to reveal another.
_MAX_PASSES = 4
_KEY_HEADER = r"-----? ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-{4,5}|Private-Lines: \d+"
# Lines of a key may be indented, quoted or commented out, or be joined by spaces or by escaped line ends.
_GAP = r"""(?:[\s>#"',+]|\\{1,4}[nr]|\\){0,80}"""
_KEY_FOOTER = _GAP + r"-{4,5} ?END [A-Z0-9 ]{0,50}-{4,5}"
_KEY_LINE = _GAP + r"(?:(?:Proc-Type|DEK-Info|Version|Comment|Hash): [^\n\\]{0,120}?(?=[\r\n\\])|([A-Za-z0-9+/=]+))"
# Besides full lines of data, a key has only a few headers, a short last line and a checksum.
_MAX_OTHER_LINES = 4
_PUBLIC_DATA = ("sha256-", "sha384-", "sha512-", "SHA256:", "h1:", "ssh-rsa ", "ssh-ed25519 ", ";base64,", "#diff-")
_SHORTEST_RANDOM_RUN = 32
# A random string is an id after one of these words, or in a link that has one of these or of the next set.
_ID_LABELS = frozenset("id ids doc document folder sheet spreadsheet".split())
_LINK_WORDS = _ID_LABELS | frozenset(
    """
    d docs documents drive file files folders sheets spreadsheets slides presentation form forms wiki page pages paper
    board design diagram notebook list playlist video sharepoint onedrive 1drv dropbox box notion figma miro confluence
    atlassian quip coda airtable
    """.split()
)
# It is not, if a word there starts or ends with one of these.
_ACCESS_WORDS = tuple(
    "key token secret pass pwd cred auth session cookie hook api login reset invit verif magic private".split()
)


def redact(text: str, *, keep_ids: bool = True) -> str:
    """With `keep_ids` off, the random id of a document is removed too."""
    for _ in range(_MAX_PASSES):
        spans = list(chain(*spans_by_rule(text, keep_ids=keep_ids)))
        if not spans:
            break
        text = replace_spans(text, spans)
    return text


def secrets_in(text: str) -> list[str]:
    return [text[start:end] for start, end in _merged(chain(*spans_by_rule(text)))]


def spans_by_rule(text: str, *, keep_ids: bool = True) -> list[list[Span]]:
    """What each rule finds. Spans may overlap."""
    runs = (span for span in _random_runs(text) if not (keep_ids and _is_document_id(text, span)))
    found = [runs, _own_keys(text), _private_keys(text), field_secrets(text), env_secrets(text)]
    found += [_matches(rule, text) for rule in _rules_for(text)]
    return [spans for spans in map(list, found) if spans]


def replace_spans(text: str, spans: Iterable[Span]) -> str:
    edges = [0, *chain(*_merged(spans)), len(text)]
    return REDACTED.join(text[start:end] for start, end in zip(edges[::2], edges[1::2]))


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _rules_for(text: str) -> list[Rule]:
    """The rules that can match, since the text has one of their keywords."""
    lowered = text.lower()
    numbers = {number for keyword, any_case, number in _KEYWORDS if keyword in (lowered if any_case else text)}
    rules = (RULES[number] for number in sorted(numbers))
    return [rule for rule in rules if not rule.context or any(word in lowered for word in rule.context)]


def _matches(rule: Rule, text: str) -> Iterator[Span]:
    keywords = "|".join(map(re.escape, rule.keywords))
    for match in re.finditer(f"{rule.before}(?:{keywords}){rule.after}", text, rule.flags):
        for found in re.compile(rule.inner).finditer(text, *match.span(1)) if rule.inner else [match]:
            group = found.lastindex or 0
            if rule.is_secret(found[group]):
                yield found.span(group)


def _own_keys(text: str) -> Iterator[Span]:
    for variable in KEY_VARIABLES:
        key = os.environ.get(variable, "").strip()
        if len(key) >= 8 and key in text:
            yield from (found.span() for found in re.finditer(re.escape(key), text))


def _random_runs(text: str) -> Iterator[Span]:
    for found in re.finditer(f"[A-Za-z0-9+/]{{{_SHORTEST_RANDOM_RUN},}}={{0,2}}", text):
        if text.endswith(_PUBLIC_DATA, 0, found.start()):
            continue
        # Slashes alone may make a path, of which only a random part should go. An AWS secret key has 40 characters.
        is_encoded = "+" in found[0] or found[0].endswith("=") or len(found[0]) == 40
        if is_encoded and _is_random(found[0]) and len(re.findall("[a-z0-9][A-Z]", found[0])) >= len(found[0]) / 12:
            yield found.span()
            continue
        for run in re.compile("[A-Za-z0-9]+").finditer(text, *found.span()):
            if len(run[0]) >= _SHORTEST_RANDOM_RUN and _is_random(run[0]):
                yield run.span()


def _is_random(run: str) -> bool:
    """Hashes have one case, and identifiers few digits; a generated key mixes both cases with scattered digits."""
    return not (run.islower() or run.isupper()) and len(re.findall("[0-9]+", run)) >= 3


def _is_document_id(text: str, span: Span) -> bool:
    start, end = span
    *earlier, last = text[max(0, start - 200) : min(end, start + 200)].rpartition("\n")[2].split()
    last = re.sub(r"[\w+-]{28,}", "", last)
    if link := re.search(r"(?<![\w.-])([\w.-]+\.[a-z]{2,}(?::\d+)?/[^?#]*)(.*)", last):
        words = _words(link[1])
        # In a query or a fragment, only the parameter's name counts: any other may be what grants access.
        parameter = _words(re.split("[?&#]", link[2])[-1].partition("=")[0])
        is_id = not _LINK_WORDS.isdisjoint(parameter if link[2] else words)
    else:
        words = [word for word in _words(" ".join([*earlier[-5:], last])) if word != "is"]
        is_id = not _ID_LABELS.isdisjoint(words[-1:])
    return is_id and not any(word.startswith(_ACCESS_WORDS) or word.endswith(_ACCESS_WORDS) for word in words)


def _words(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", text)]


def _private_keys(text: str) -> Iterator[Span]:
    end = 0
    for header in re.finditer(_KEY_HEADER, text):
        if header.start() >= end:
            end = _end_of_key(text, header.end())
            if end > header.end():
                yield header.start(), end


def _end_of_key(text: str, start: int) -> int:
    """After the footer; or, with none, after the last line that is encoded data and no word."""
    line, footer = re.compile(_KEY_LINE), re.compile(_KEY_FOOTER)
    end = position = start
    other_lines = 0
    while not (closed := footer.match(text, position)):
        found = line.match(text, position)
        if not found or other_lines > _MAX_OTHER_LINES:
            return end
        position, data = found.end(), found[1] or ""
        is_word = data.isalpha() and (data.islower() or data.istitle() or data.isupper())
        ends_line = text[position : position + 1] in ("", "\n", "\r", "\\")
        is_last_line = ends_line and found.start() == end and found[0].count("\n") < 2 and not is_word
        if data and (len(data) >= 20 or is_last_line):
            end = position
        else:
            other_lines += 1
    return closed.end()
