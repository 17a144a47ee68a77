"""Secrets that are recognised by the name before them: in config files, code, long options and sentences."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache

from memory.text.secret_rules import (
    QUOTE,
    is_checksum_or_id,
    is_filler,
    is_generated,
    is_literal,
    is_reference,
    is_unlike_words,
    looks_random,
)

# What a name says about its value. A password may be any text, and a token any text without spaces. A key must look
# generated. Under a vague name such as `key`, it must also not be a checksum or an id.
PASSWORD, TOKEN, KEY, VAGUE = "password", "token", "key", "vague"

_PASSWORD_ENDINGS = tuple(
    "password passwd passphrase passcode pwd psk storepass keypass dbpass sshpass userpass rootpw bindpw".split()
)
_TOKEN_ENDINGS = tuple(
    """
    secret token credential credentials apikey accesskey secretkey privatekey accountkey authkey signingkey masterkey
    encryptionkey licensekey subscriptionkey presharedkey secretkeybase secretstring clientkeydata dockerconfigjson
    """.split()
)
_KEY_ENDINGS = ("auth", "salt", "creds", "secrets", "secretid", "tokens", "passwords", "apikeys", "jwt", "bearer")
_VAGUE_ENDINGS = ("jsessionid", "sessid", "hmac")
_SECRET_PARTS = frozenset(("password", "secret", "token", "key", "apikey", "pass", "pw"))
# With one of these, the name is of something public, or of something about the secret.
_HARMLESS_PARTS = frozenset(
    """
    no ask is has use max min num public pub publishable cache sort partition foreign idempotency object s3 row page
    next continuation id ids name names file path dir url uri endpoint type ref env var header field length count hash
    fingerprint address arn version stdin policy prefix first second single commit
    """.split()
)

_NAME = r"(?<![A-Za-z0-9_])[A-Za-z_][A-Za-z0-9_-]*"
_NAME_PART = "[A-Z]?[a-z]+|[A-Z]+(?![a-z])"
_SPACE = r"[ \t\xa0]{0,40}"
_CLOSED = rf"(?:{QUOTE}\]?|\*\*)?"
# What may stand between a name and its value. The first that fits is taken.
_SEPARATORS = {
    "pair": rf"{_CLOSED},?\s{{1,80}}(?:{QUOTE})?(?:Parameter)?[Vv]alue{_CLOSED}{_SPACE}[:=]{_SPACE}"
    rf"|{QUOTE},{QUOTE}[Vv]alue{QUOTE}:",
    "element": r"""(?:</\w{1,9}>\s{0,80}<(?:value|string)|["']?(?: [\w:]{1,40}="[^"\n]{0,200}"){0,4})>\s{0,80}"""
    r"(?:<!\[CDATA\[)?(?=[^<\n]{1,4000}\s{0,80}</)",
    "block": r":(?: [|>][+-]?)?[ \t]{0,8}\r?\n[ \t]{1,80}(?:- )?(?![\w-]{1,80}:|- )",
    "equals": r"=(?![ =>])",
    "assigned": rf"{_CLOSED}(?:: ?\w{{1,20}}(?= =))?{_SPACE}(?:=>|:=|\?=|:-|[:=\uff1a](?![=:]))(?:\*\*)?{_SPACE}"
    r"""(?:\[(?=["']))?""",
    "sentence": r"(?: for \S{1,60})? (?:is:?|was|to|-) ",
    "beside": rf"{QUOTE}, ?(?={QUOTE})|\((?={QUOTE})|{_CLOSED} \| |[ \t]{{1,8}}",
}
_SEPARATOR = "|".join(f"(?P<{name}>{pattern})" for name, pattern in _SEPARATORS.items())
# A bare value ends at a space or a quote, at the next field, or where a script without spaces begins.
_BARE = r"""(?:(?!["'`]|\\[n"\\]|</|\]\]>|[,&;][\w .-]{1,40}=|;(?:\s|$))[!-~\xa1-\u04ff])"""
_QUOTED = rf"(?P<quote>{QUOTE})(?P<quoted>[^\n]*?)(?<!\\)(?P=quote)"
_VALUE = rf"""(?:""(?=")|''(?=')|[bfrN](?=["']))?(?:{_QUOTED}|["']?(?P<bare>{_BARE}{{1,120}}))"""
# A pair of a name and a value, written the other way round.
_VALUE_FIRST = r"""\bvalue"?[:=] ?["']?([^\s"']{1,200})["']?,?\s{1,80}"?(?:name|key)"?[:=] ?["']?\Z"""
_CODE = r"[A-Za-z_]+(?:[(\[<]|(?:(?:\??\.|::|->)[A-Za-z_]\w*)+(?:$|[(\[!]))"
# A name at the start of a line, as in a .env, INI or YAML file, even if that is quoted, numbered or commented out.
_SETTING = (
    r"(?m)^[ \t>#+*\d:|\u2192\ufeff-]{0,40}(?:(?:export|set|ENV|ARG) )?(?P<name>[A-Za-z_][\w.-]{0,200})"
    r"(?P<sign>[ \t]{0,40}=[ \t]{0,40}|:[ \t]{1,40})(?=\S)"
)
# An environment variable elsewhere in a line. `opener` is the quote or escaped line end before it, if any.
_INLINE_VARIABLE = r"""(?P<opener>["'`]|\\n|(?<=\s))(?P<name>[A-Z][A-Z0-9_]{2,80})=(?=[^\s"'`]|`[^\s`]{8,200}\s)"""
# On one line it may contain its own quote. Over several it may not, and it stops at a blank line or the next variable.
_SHELL_STRING = r"""(["'])(.{0,4000}?|(?:(?!\1|\n[\r\n]|\n\w+=)[\s\S]){0,4000})(?<!\\)\1(?=[,;]?(?:\s|$))"""
# Code that yields the value: a command substitution, a template, a call, a subscript or an attribute.
_EXPRESSION = (
    r"""\$\([a-z]+$|\$?\{\{$|["'].*["']\.[a-z]+\(|[A-Za-z_][\w.]*[(\[](?:["')]|[\w.]*[)\]]*[,;]?$)"""
    r"|[A-Za-z_]+(?:\.[A-Za-z_]+){2,}[,;!]?$"
)


def field_secrets(text: str) -> Iterator[tuple[int, int]]:
    resume_at = 0
    for name in re.finditer(_NAME, text):
        kind = _kind_of_name(name[0])
        if kind and name.start() >= resume_at:
            span = _secret_after(text, name, kind) or _secret_before(text, name, kind)
            if span:
                resume_at = span[1]
                yield span


@lru_cache(maxsize=8192)
def _kind_of_name(name: str) -> str:
    """One of the four kinds, or "" for a name that does not suggest a secret."""
    parts = [name.lower()] if _is_one_word(name) else [part.lower() for part in re.findall(_NAME_PART, name)]
    joined = "".join(parts)
    if not parts or (len(parts) > 1 and parts[-2] in ("no", "ask", "page", "has", "public", "continuation")):
        return ""
    if joined.endswith(_PASSWORD_ENDINGS):
        return PASSWORD
    if joined.endswith(_TOKEN_ENDINGS):
        return TOKEN
    if joined.endswith(_KEY_ENDINGS) or parts[-1] == "pat":
        return KEY
    if joined.endswith(_VAGUE_ENDINGS):
        return VAGUE
    if _SECRET_PARTS.isdisjoint(parts) or not _HARMLESS_PARTS.isdisjoint(parts):
        return ""
    if parts[-1] in ("pass", "pw"):
        return PASSWORD if len(parts) > 1 else TOKEN
    if "password" in parts and name.isupper():
        return TOKEN
    return VAGUE if joined == "key" else KEY


def _secret_after(text: str, name: re.Match[str], kind: str) -> tuple[int, int] | None:
    separator = re.compile(_SEPARATOR).match(text, name.end())
    found = separator and re.compile(_VALUE).match(text, separator.end())
    if not separator or not found:
        return None
    is_quoted = found["quote"] is not None
    start, end = found.span("quoted" if is_quoted else "bare")
    if separator.lastgroup == "element":
        end = start + len(text[start : text.find("<", start)].rstrip().removesuffix("]]>"))
    value = text[start:end] if is_quoted else _trimmed(text[start:end])
    if not is_quoted and re.match(_CODE, value) and not is_generated(value):
        return None
    is_sentence = separator.lastgroup in ("sentence", "beside") and not text.endswith("-", 0, name.start())
    if not _is_secret(value, kind, _is_setting(name, separator, found, value), is_sentence):
        return None
    if is_quoted or separator.lastgroup == "element":
        return start, end
    return start, _end_of_bare_value(text, start, separator)


def _secret_before(text: str, name: re.Match[str], kind: str) -> tuple[int, int] | None:
    start = max(0, name.start() - 300)
    if text.find("value", start, name.start()) < 0:
        return None
    found = re.compile(_VALUE_FIRST).search(text, start, name.start())
    return found.span(1) if found and _is_secret(found[1], kind, is_setting=False, is_sentence=False) else None


def _is_secret(value: str, kind: str, is_setting: bool, is_sentence: bool) -> bool:
    if not is_literal(value):
        return False
    if kind == PASSWORD:
        is_label = " " in value and (" pass" in f" {value.lower()}" or value.strip() != value or value.endswith("."))
        return not is_label if is_setting else is_unlike_words(value)
    if " " in value:
        return False
    if is_sentence:
        is_id = kind != TOKEN and (is_checksum_or_id(value) or len(value) < 20)
        return len(value) >= 12 and is_generated(value) and not is_id
    if kind == TOKEN:
        return len(value) >= 6 and (is_setting or is_unlike_words(value))
    return len(value) >= 12 and is_generated(value) and not (kind == VAGUE and is_checksum_or_id(value))


def _is_setting(name: re.Match[str], separator: re.Match[str], found: re.Match[str], value: str) -> bool:
    """Whether the syntax says that this is the value itself, so that even a plain word counts."""
    text, form = name.string, separator.lastgroup
    before = text[max(0, name.start() - 80) : name.start()]
    is_password = _kind_of_name(name[0]) == PASSWORD
    if (
        form in ("beside", "assigned")
        and not found["quote"]
        and value.isalpha()
        and value.endswith(("ly", "ed", "ing"))
    ):
        return False
    if form == "beside":
        is_statement = name[0] == "PASSWORD" and (found["quote"] or "").endswith("'")
        return is_statement or (is_password and before.endswith("-") and separator[0].isspace())
    if form in ("pair", "element"):
        return True
    if found["quote"]:
        return not found["quote"].endswith("`") and (form != "sentence" or separator[0].split()[-1] not in ("to", "-"))
    if not name[0].isupper() and value.replace("_", "").isalpha() and _kind_of_name(value) and not _is_one_word(value):
        return False  # A variable, as in `password=db_password`.
    if form == "equals":
        return is_password or name[0].isupper() or not value.replace("_", "").isalpha()
    starts_line = re.fullmatch(r"[ \t#-]*(?:[\w-]+\.)*", before.rpartition("\n")[2])
    ends_line = re.compile(r"[ \t\r]{0,40}(?:\n|$|#)").match(text, found.start("bare") + len(value))
    names_a_secret = is_password or (not _is_one_word(name[0]) and not value[:1].isupper())
    return form != "sentence" and bool(starts_line and ends_line) and names_a_secret


def _is_one_word(text: str) -> bool:
    return text.isalpha() and (text.islower() or text.istitle())


def _trimmed(value: str) -> str:
    """Without the punctuation of the sentence or the code around it."""
    closers = "".join(closer for opener, closer in ("()", "[]", "{}") if opener not in value)
    return value.removesuffix("**").rstrip(".,;:\\" + closers)


def _end_of_bare_value(text: str, start: int, separator: re.Match[str]) -> int:
    """A value is judged by its beginning, so that rejecting one is quick. This finds the rest."""
    pattern = _BARE + "+"
    if separator.lastgroup == "block":
        indent = separator[0].rpartition("\n")[2]
        pattern += rf"(?:\r?\n{indent}\S+(?=\r?\n|$))*"
    elif separator.lastgroup == "equals" and text[max(0, separator.start() - 10) : separator.start()].lower().endswith(
        (";pwd", ";password", "; password")
    ):
        pattern = r"\{[^\n}]{1,200}\}|[^\n;=]{1,80}(?=;[\w ]{1,40}=)|" + pattern
    whole = re.compile(pattern).match(text, start)
    return start + len(_trimmed(whole[0])) if whole else start


def env_secrets(text: str) -> Iterator[tuple[int, int]]:
    """Values in a .env file or the like, where any character may be part of a password."""
    for setting in re.finditer(_SETTING, text):
        if kind := _kind_of_name(setting["name"].rpartition(".")[2]):
            start, end = _setting_value(text, setting)
            is_variable = setting["name"].isupper() and setting["sign"] == "="
            if _is_env_secret(text[start:end], kind, is_variable):
                yield start, end
    resume_at = 0
    for variable in re.finditer(_INLINE_VARIABLE, text):
        if variable.start() >= resume_at and (kind := _kind_of_name(variable["name"])):
            start, resume_at = variable.end(), _inline_value_end(text, variable)
            if _is_env_secret(text[start:resume_at], kind, is_variable=False):
                yield start, resume_at


def _setting_value(text: str, setting: re.Match[str]) -> tuple[int, int]:
    start = setting.end()
    if quoted := re.compile(_SHELL_STRING).match(text, start):
        return quoted.span(2)
    value = re.split(r"\s#", _line_from(text, start))[0].rstrip()
    if setting["sign"] != "=":
        value = "" if " " in value else value.removesuffix(",")
    elif " " in value and not is_reference(value) and not _is_one_value(value, setting):
        value = value.split()[0].removesuffix(";")
    return start, start + len(value)


def _is_one_value(words: str, setting: re.Match[str]) -> bool:
    """In a list of variables, a space is part of the value. In a script, a command follows it."""
    if re.search(r"; | [-$&|\\./]| \w+=", words):
        return False
    text = setting.string
    previous = text.rfind("\n", 0, max(0, setting.start() - 1)) + 1
    following = setting.end() + len(_line_from(text, setting.end())) + 1
    return any(re.fullmatch(r"[A-Z][A-Z0-9_]*=\S*\s*", _line_from(text, start)) for start in (previous, following))


def _line_from(text: str, start: int) -> str:
    end = text.find("\n", start)
    return text[start:] if end < 0 else text[start:end]


def _inline_value_end(text: str, variable: re.Match[str]) -> int:
    opener = variable["opener"]
    closer = r'\\[nr]|"' if opener == "\\n" else rf"\\{{0,7}}{opener}" if opener else r"""[.,;:)`"']{1,4}(?!\S)"""
    found = re.compile(rf"\s|{closer}").search(text, variable.end())
    return found.start() if found else len(text)


def _is_env_secret(value: str, kind: str, is_variable: bool) -> bool:
    """In `NAME=value` on a line of its own, any password counts. Elsewhere the value may be code or prose."""
    if is_filler(value) or (re.match(_EXPRESSION, value) and not is_generated(value)):
        return False
    if is_reference(value):
        return False
    if is_variable and kind in (PASSWORD, TOKEN):
        return kind == PASSWORD or len(value) >= 6
    return kind != VAGUE and len(value) >= (8 if kind == PASSWORD else 12) and looks_random(value)
