"""Removing tokens and passwords from text, by their shape or by the words before them."""

from __future__ import annotations

import os
import re

REDACTED = "[redacted]"
KEY_VARIABLES = ("MEMORY_RECALL_API_KEY", "CLAUDE_PLUGIN_OPTION_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

_TOKEN_PREFIXES = tuple(
    """
    sk- sk_live_ sk_test_ rk_live_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- xoxa- xoxb- xoxp- xoxr- xoxs-
    xapp- pypi-AgE ya29. AIza
    """.split()
)
_QUOTED = r""""[^"\n$<\[][^"\n]{2,200}"|'[^'\n$<\[][^'\n]{2,200}'"""
# Not a variable, a placeholder, a type or an expression, all of which a note may need.
_BARE = r"""(?![$<{%*=\[(]|(?:true|false|null|none|str|string)\b|[\w.]{1,80}[(\[])[^\s"'`,;][^\s"'`]{2,}[^\s"'`,;.)]"""
_NOT_A_WORD = r"(?=\S{0,80}[0-9!@#$%^&*+]\S{0,80})"
_PASSWORD = r"(?:password|passwd|passphrase|_pass|_pwd)"
_SECRET = r"(?:secret|token|credentials?|(?:api|access|secret|private|account)[ _-]?key)"
_ASSIGNED = r"""["']?[ \t]{0,8}(?:=>|:=|[:=])[ \t]{0,8}"""

# (lower-case triggers, pattern). Group 1 is kept. Compiling them all would cost each prompt some milliseconds.
_RULES = (
    (("private key",), r"()-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?s:.*?)(?:-----END [A-Z ]+-----|\Z)"),
    (
        tuple(prefix.lower() for prefix in _TOKEN_PREFIXES),
        r"(?<![A-Za-z0-9])()(?:" + "|".join(_TOKEN_PREFIXES).replace(".", r"\.") + r")[A-Za-z0-9_-]{12,}",
    ),
    (("akia", "asia", "npm_", "hf_"), r"\b()(?:A[KS]IA[A-Z0-9]{16}|(?:npm|hf)_[A-Za-z0-9]{30,})"),
    (("eyj",), r"(?<![\w-])()eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    (("://",), r"(://[^\s:/@]{0,200}:)(?![$<{\[])[^\s/]{1,200}(?=@)"),
    (("hooks.slack.com",), r"(hooks\.slack\.com/services/)[\w/]+"),
    (("authorization",), rf"(?i)(authorization{_ASSIGNED}[\"']?(?:bearer|basic|token) )[\w.~+/=-]{{6,}}"),
    (("bearer ",), rf"(?i)(bearer ){_NOT_A_WORD}[\w.~+/=-]{{12,}}"),
    (("curl ",), r"( (?:-u|--user) [\"']?[^\s:]{1,100}:)(?![$<{\[])[^\s\"']+"),
    (
        ("pass", "_pwd"),
        rf"(?i)({_PASSWORD}{_ASSIGNED}|--password |{_PASSWORD}(?: for \S{{1,60}})?(?: is:?| was| to)? "
        rf"(?={_NOT_A_WORD}|[\"']))`?(?:{_QUOTED}|{_BARE}`?)",
    ),
    (
        ("secret", "token", "key", "credential"),
        rf"(?i)({_SECRET}(?:=|{_ASSIGNED}(?=[\"']|{_NOT_A_WORD}\S{{8}})|(?: is:?)? (?={_NOT_A_WORD}[\w+/-]{{16}})))"
        rf"(?:{_QUOTED}|{_BARE})",
    ),
)
_SHORTEST_RANDOM_RUN = 32


def redact(text: str) -> str:
    for variable in KEY_VARIABLES:
        key = os.environ.get(variable, "").strip()
        if len(key) >= 8:
            text = text.replace(key, REDACTED)
    lowered = text.lower()
    for triggers, pattern in _RULES:
        if any(trigger in lowered for trigger in triggers):
            text = re.sub(pattern, r"\1" + REDACTED, text)
    if max(map(len, text.split()), default=0) >= _SHORTEST_RANDOM_RUN:
        text = re.sub(f"[A-Za-z0-9]{{{_SHORTEST_RANDOM_RUN},}}", _unless_readable, text)
    return text


def _unless_readable(match: re.Match[str]) -> str:
    """Hashes have one case, and identifiers few digits; a generated key mixes both cases with scattered digits."""
    run = match.group()
    is_random = not (run.islower() or run.isupper()) and len(re.findall("[0-9]+", run)) >= 3
    return REDACTED if is_random else run
