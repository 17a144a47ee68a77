"""Secrets in addresses, connection strings and HTTP headers."""

from __future__ import annotations

import re
from collections.abc import Iterator

_QUOTE = r"""\\{0,7}["'`]"""
_HEADER_VALUE = rf"(?:{_QUOTE})?\]?[ \t]{{0,8}}(?:=>|[:=,( ])[ \t]{{0,8}}(?:[fb]?{_QUOTE})?"
_CREDENTIAL = r"([\w.~+/=:|%-]*[\w=])"
_SCHEMES = "bearer|basic|token|digest|negotiate|ntlm|api-?key|key|bot|ssws|oauth|splunk|jwt|dpop"
_WEBHOOKS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/",
    r"office\.com/webhook(?:b2)?/",
    r"hooks\.zapier\.com/hooks/catch/",
    r"/open-apis/bot/v2/hook/",
)

# (lower-case signs, whether any literal value there is a secret, a pattern whose group is the value)
_RULES = (
    (("://",), True, r"""://[^\s:/"'`]{0,200}:(?!\d{1,5}[/?#,])([^\s/"'`]{1,400})@"""),
    (("://",), True, r"""://[\w.%-]{1,80}:(?!\d{1,5}\b|\S{0,20}://)([^\s@"'`]{1,200})@[\w-]"""),
    (("://",), False, r"://([\w.~%+=-]{16,400})(?::[\w-]{0,20})?@"),
    (("jdbc:oracle",), True, r"""jdbc:oracle:\w{1,9}:\w{1,80}/"?([^\s"]{1,200}?)"?@"""),
    (("sqlplus", "expdp", "impdp"), True, r"(?:sqlplus|expdp|impdp)(?: -\w{1,9})? \w{1,80}/([^\s@]{1,200})"),
    (("@tcp(", "@unix("), True, r"""(?<=\w):([^\s:"'`]{1,200})@(?:tcp|unix)\("""),
    (("@",), False, r"""(?<![\w./:-])\w{1,80}[:/]([^\s:/@"'`]{6,200})@[\w.-]{1,200}:\d{2,5}\b"""),
    (("-signature",), False, r"(?i)x-[\w-]{0,40}signature[\w-]{0,9}: ?(?:\w{1,9}=)?([\w+/=-]{12,})"),
    (("sig=", "signature=", "code="), False, r"(?i)[?&;](?:sig|(?:x-\w{1,9}-)?signature|code)=([\w%+/=~-]{12,})"),
    (("hooks.", "/webhook", "/hook/"), False, rf"(?:{'|'.join(_WEBHOOKS)})([\w/@-]+)"),
    (("authorization",), True, rf"(?i)authorization{_HEADER_VALUE}(?:{_SCHEMES}) ([\w.~+/=:|%-]{{7,}}[\w=])(?!\w| \w)"),
    (("authorization",), False, rf"(?i)authorization{_HEADER_VALUE}(?:[\w-]{{1,20}} )?{_CREDENTIAL}"),
    (("authorization",), False, r"""(?i)\b(?:response|oauth_signature|signature)="?([\w%+/=-]{12,})"""),
    (("auth=(", "basicauth("), True, r"""[Aa]uth=?\(["'][^"'\n]{1,100}["'], ?["']([^"'\n]{1,200})"""),
    (("bearer ",), False, r"(?i)bearer ([\w.~+/=|-]{11,}[\w=])"),
)
_COOKIES = rf"""(?i)(?:cookies?{_HEADER_VALUE}| -b ["']?)((?:[\w.-]{{1,80}}="?[^\s;"'`\\]*"?(?:; ?)?)+)"""
_COOKIE_SETTINGS = ("path", "domain", "expires", "max-age", "samesite")


def protocol_secrets(text: str) -> Iterator[tuple[int, int]]:
    lowered = text.lower()
    for signs, is_certain, pattern in _RULES:
        needs_user = pattern.startswith("://")
        if any(sign in lowered for sign in signs) and ("@" in text or not needs_user):
            for found in re.finditer("(?a)" + pattern, text):
                if _is_secret(found[1], is_certain):
                    yield found.span(1)
    if "cookie" in lowered and "=" in text:
        yield from _cookies(text)


def _cookies(text: str) -> Iterator[tuple[int, int]]:
    for header in re.finditer(_COOKIES, text):
        for cookie in re.compile(r'([\w.-]+)="?([^\s;"]*)').finditer(text, *header.span(1)):
            if cookie[1].lower() not in _COOKIE_SETTINGS and _is_secret(cookie[2], len(cookie[2]) >= 16):
                yield cookie.span(2)


def _is_secret(value: str, is_certain: bool) -> bool:
    from memory.text.secret_values import is_literal, is_unlike_words

    return is_literal(value) if is_certain else is_unlike_words(value)
