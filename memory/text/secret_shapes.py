"""Secrets that show by their own shape: vendors' tokens, private keys and long random runs."""

from __future__ import annotations

import re
from collections.abc import Iterator

_PREFIXES = """
    sk- sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- gldt- glrt- glptt- glcbt- gloas- glsa_
    glc_ GR1348941 xoxa- xoxb- xoxc- xoxd- xoxe- xoxe. xoxp- xoxr- xoxs- xapp- pypi-Ag npm_ rubygems_ hf_ ya29. AIza
    GOCSPX- 1//0 dop_v1_ doo_v1_ dor_v1_ shpat_ shpca_ shppa_ shpss_ hvs. hvb. hvr. dckr_pat_ dckr_oat_ SG. sq0atp-
    sq0csp- lin_api_ lin_oauth_ ntn_ secret_ figd_ PMAK- pul- dp.pt. dp.st. dp.sa. dp.ct. sntrys_ sntryu_ NRAK- NRII-
    ATATT ATCTT ATBB sbp_ sb_secret_ pscale_tkn_ pscale_pw_ pscale_oauth_ nfp_ vcp_ fo1_ fm2_ rnd_ HRKU- tskey- gsk_
    xai- pplx- r8_ nvapi- pcsk_ lsv2_ tvly- xkeysib- xsmtpsib- re_ phx_ CCIPAT_ bkua_ AKCp cmVmdGtu sqp_ squ_ sqa_
    AGE-SECRET-KEY-1 ops_eyJ dt0c01. CFPAT- pat-na1- pat-eu1- shippo_live_ EZAK ABSK napi_ sl. waka_ access_token$
""".split()
# (a sign that the text must hold, the token). These have no prefix that is rare enough by itself.
_TOKENS = (
    ("eyJ", r"eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*[^\W_][\w-]*){0,3}"),
    ("AKIA", r"AKIA[A-Z0-9]{16}\b"),
    ("ASIA", r"ASIA[A-Z0-9]{16}\b"),
    ("LTAI", r"LTAI[A-Za-z0-9]{16,20}\b"),
    ("dapi", r"dapi[0-9a-f]{32}(?:-\d)?\b"),
    ("SK", r"SK[0-9a-f]{32}\b"),
    ("key-", r"key-[0-9a-f]{32}\b"),
    ("-us", r"[0-9a-f]{32}-us\d\d?\b"),
    (":AA", r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    ("Q~", r"[\w.~-]{3}\dQ~[\w.~-]{31,34}"),
    (".atlasv1.", r"\w{14}\.atlasv1\.[\w=-]{40,}"),
    (".G", r"[MNO][\w-]{23,27}\.G[\w-]{5}\.[\w-]{27,}"),
    ("pat", r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}"),
)
_KEY_HEADER = r"-{4,5} ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-{4,5}|Private-Lines: \d+"
# Lines of a key may be indented, quoted or commented out, or be joined by spaces or by escaped line ends.
_GAP = r"""(?:[\s>#"',+]|\\{1,4}[nr]|\\){0,80}"""
_KEY_FOOTER = _GAP + r"-{4,5} ?END [A-Z0-9 ]{0,50}-{4,5}"
_KEY_LINE = _GAP + r"(?:(?:Proc-Type|DEK-Info|Version|Comment|Hash): [^\n\\]{0,120}?(?=[\r\n\\])|([A-Za-z0-9+/=]+))"
# Besides full lines of data, a key has only a few headers, a short last line and a checksum.
_MOST_OTHER_LINES = 4
_PUBLIC_DATA = ("sha256-", "sha384-", "sha512-", "SHA256:", "h1:", "ssh-rsa ", "ssh-ed25519 ", ";base64,", "#diff-")
_SHORTEST_TOKEN = 12
_SHORTEST_RANDOM_RUN = 32


def shaped_secrets(text: str) -> Iterator[tuple[int, int]]:
    if "PRIVATE KEY" in text or "Private-Lines" in text:
        yield from _private_keys(text)
    words = " ".join(word for word in text.split() if len(word) > _SHORTEST_TOKEN)
    yield from _prefixed(text, [prefix for prefix in _PREFIXES if prefix in words])
    for sign, pattern in _TOKENS:
        if sign in words:
            yield from (found.span() for found in re.finditer(r"(?a)(?<![\w-])" + pattern, text))
    if any(len(word) >= _SHORTEST_RANDOM_RUN for word in words.split() if not word.islower()):
        yield from _random_runs(text)


def _prefixed(text: str, prefixes: list[str]) -> Iterator[tuple[int, int]]:
    if not prefixes:
        return
    from memory.text.secret_values import is_generated

    start = r"(?a)(?:(?<![A-Za-z0-9_])|(?<=\\n))(?:" + "|".join(map(re.escape, prefixes)) + ")"
    for found in re.finditer(start + r"([\w$-]{12,}(?:[.+/%][\w+/%-]{12,})*=*)", text):
        is_numbered = re.search(r"\d{4}", found[1]) and found[0].startswith("xox")
        if is_numbered or is_generated(found[1]) or re.search("[A-Za-z0-9]{24}", found[1].replace("xxxx", " ")):
            yield found.span()


def _random_runs(text: str) -> Iterator[tuple[int, int]]:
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


def _private_keys(text: str) -> Iterator[tuple[int, int]]:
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
        if not found or other_lines > _MOST_OTHER_LINES:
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
