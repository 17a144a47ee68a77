"""Finding the overrides that `memory judge validate` recorded up to version 0.2.0.

It hashed the text and its source after redaction, and stored neither. So those records cannot be migrated in bulk:
each is found when its text comes back, by redacting that text as the earlier versions did.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from itertools import chain, combinations, islice

from memory.text.secrets import KEY_VARIABLES, REDACTED, replace_spans, spans_by_rule

_MAX_GROUPS = 9

# The rules of 0.1.0, which are part of the stored format. Group 1 is kept.
_PREFIXES = (
    r"sk-|sk_live_|sk_test_|rk_live_|whsec_|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|xox[abprs]-|xapp-|pypi-AgE"
    r"|ya29\.|AIza"
)
_QUOTED = r""""[^"\n$<\[][^"\n]{2,200}"|'[^'\n$<\[][^'\n]{2,200}'"""
_BARE = r"""(?![$<{%*=\[(]|(?:true|false|null|none|str|string)\b|[\w.]{1,80}[(\[])[^\s"'`,;][^\s"'`]{2,}[^\s"'`,;.)]"""
_NOT_A_WORD = r"(?=\S{0,80}[0-9!@#$%^&*+]\S{0,80})"
_PASSWORD = r"(?:password|passwd|passphrase|_pass|_pwd)"
_SECRET = r"(?:secret|token|credentials?|(?:api|access|secret|private|account)[ _-]?key)"
_ASSIGNED = r"""["']?[ \t]{0,8}(?:=>|:=|[:=])[ \t]{0,8}"""
_CURL_USER = r"( (?:-u|--user) [\"']?[^\s:]{1,100}:)(?![$<{\[])[^\s\"']+"
_RULES = (
    r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]+-----|\Z)",
    rf"(?<![A-Za-z0-9])()(?:{_PREFIXES})[A-Za-z0-9_-]{{12,}}",
    r"\b()(?:A[KS]IA[A-Z0-9]{16}|(?:npm|hf)_[A-Za-z0-9]{30,})",
    r"(?<![\w-])()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
    r"(://[^\s:/@]{0,200}:)(?![$<{\[])[^\s/]{1,200}(?=@)",
    r"(hooks\.slack\.com/services/)[\w/]+",
    rf"(?i)(authorization{_ASSIGNED}[\"']?(?:bearer|basic|token) )[\w.~+/=-]{{6,}}",
    rf"(?i)(bearer ){_NOT_A_WORD}[\w.~+/=-]{{12,}}",
    _CURL_USER,
    rf"(?i)({_PASSWORD}{_ASSIGNED}|--password |{_PASSWORD}(?: for \S{{1,60}})?(?: is:?| was| to)? "
    rf"(?={_NOT_A_WORD}|[\"']))`?(?:{_QUOTED}|{_BARE}`?)",
    rf"(?i)({_SECRET}(?:=|{_ASSIGNED}(?=[\"']|{_NOT_A_WORD}\S{{8}})|(?: is:?)? (?={_NOT_A_WORD}[\w+/-]{{16}})))"
    rf"(?:{_QUOTED}|{_BARE})",
)


def earlier_redactions(text: str, source: str) -> Iterator[tuple[str, str]]:
    """Each form in which an earlier version may have hashed this text and its source."""
    yield _as_first_version(text), _as_first_version(source)
    # 0.2.0 had some of today's rules, and skipped some of those. So it removed a subset of what they find now.
    texts = (text, source)
    groups = [(side, spans) for side in (0, 1) for spans in spans_by_rule(texts[side], keep_ids=False)]
    singles = sorted({(side, span) for side, spans in groups for span in spans})
    if len(singles) <= _MAX_GROUPS:
        groups = [(side, [span]) for side, span in singles]
    subsets = chain.from_iterable(combinations(groups, size) for size in range(len(groups), 0, -1))
    for subset in islice(subsets, 2**_MAX_GROUPS):
        removed = [[span for side, spans in subset if side == wanted for span in spans] for wanted in (0, 1)]
        yield replace_spans(text, removed[0]), replace_spans(source, removed[1])


def _as_first_version(text: str) -> str:
    for key in (os.environ.get(variable, "").strip() for variable in KEY_VARIABLES):
        if len(key) >= 8:
            text = text.replace(key, REDACTED)
    for pattern in _RULES:
        if pattern != _CURL_USER or "curl " in text.lower():
            text = re.sub(pattern, r"\1" + REDACTED, text)
    return re.sub("[A-Za-z0-9]{32,}", lambda run: REDACTED if _is_random(run[0]) else run[0], text)


def _is_random(run: str) -> bool:
    return not (run.islower() or run.isupper()) and len(re.findall("[0-9]+", run)) >= 3
