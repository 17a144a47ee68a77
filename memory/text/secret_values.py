"""Telling a secret from a word, a placeholder or a piece of code, by the value alone."""

from __future__ import annotations

import re

# Quotes may be escaped, as they are in JSON inside a string.
QUOTE = r"""\\{0,7}["'`]"""
QUOTED = rf"(?P<quote>{QUOTE})(?P<quoted>[^\n]*?)(?<!\\)(?P=quote)"

# What stands where a value would: a type, a setting, or the next word of a sentence.
_WORDS = frozenset(
    """
    true false null none nil undefined yes no on off str string int bool boolean bytes text varchar any object number
    secretstr optional required empty blank unset missing invalid unknown default include omit same-origin inherit read
    write auto new await self this that the a an and or not is are was as at by for from in into if of to with without
    when which will can must may should it its but so then only also instead see use uses takes works sets needs flag
    flags option options argument parameter switch prompt field value header here below above same ask env file stdin
    password passwd pass pwd pw secret token key apikey credentials username user bearer basic changeme todo tbd n/a
    expired hashed encrypted hidden masked rotated enabled disabled reset bcrypt scrypt argon2 argon2id pbkdf2 md5 sha1
    sha256 sha512 base64 base32 utf8 oauth2 auth0 ed25519 x25519 secp256k1 aes128 aes256 hs256 rs256 es256 x509 pkcs8
    pkcs12 x-oauth-basic 1password 2fa k8s uint8array
    """.split()
)
_PLACEHOLDER = (
    r"\$(?:[A-Z_][A-Z0-9_]*|[a-z_][a-zA-Z_]*|\d)(?:$|[-./:\[])|\$[{(]|%\w+%$|%[s(]|[#@]?\{[{ ]?[\w.]*(?:$|[} :\[(])"
    r"|<[\w <-]|\[[\w -]*(?:\]|$)|\(|[*&!:@?][A-Za-z_]+$|[A-Z]+(?:_[A-Z0-9]+)+$|(?:~|\.\.?|[A-Z]:)[/\\]|[a-z]+://"
    r"|(?:env|file|fd|arn|vault):|[\w./-]+\.(?:pem|key|txt|json|ya?ml|env|p12|pfx|crt|md|py|[jt]sx?|sh)(?::[\d-]+)?$"
)
_PLACEHOLDER_MARKS = ("redacted", "...", "\u2026", "xxxx", "***", "${", "{{", "placeholder", "-here", "_here")


def is_literal(value: str) -> bool:
    """Whether this could be a secret itself, and is no variable, placeholder, path or keyword."""
    lowered = value.lower()
    if len(value) < 3 or lowered in _WORDS or len(set(lowered)) == 1 or not any(map(str.isalnum, value)):
        return False
    if lowered.startswith(("your", "example")) or any(mark in lowered for mark in _PLACEHOLDER_MARKS):
        return False
    is_path = value.startswith("/") and not is_generated(value.rpartition("/")[2] if "." in value else value)
    return not is_path and not re.match(_PLACEHOLDER, value)


def is_unlike_words(value: str) -> bool:
    """True of `hunter2` and `let!mein`, and false of `15-minute`, `24h` and `read-only`."""
    if " " in value or not is_literal(value):
        return False
    pieces = [piece for piece in re.split("[-_/.:,]", value) if piece.lower() not in _WORDS]
    mixes = any(re.search(r"[A-Za-z]{2}\d|\d[A-Za-z]+\d|\w[!@#$%^&*+]+\w|\d{6}", piece) for piece in pieces)
    return mixes or is_generated(value) or bool(re.fullmatch(r"[A-Za-z]+(?:[-_][A-Za-z]+)*[-_]\d+!", value))


def is_generated(value: str) -> bool:
    """Words are long runs of one kind of character. In a generated value the kinds keep changing."""
    for piece in re.findall("[A-Za-z0-9+]{8,}", value):
        runs = re.findall("[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+", piece)
        numbers = sum(map(str.isdigit, runs))
        if len(runs) >= 4 and len(piece) < len(runs) * (5 if numbers >= 2 else 2.9):
            return True
        if len(piece) >= 16 and numbers and len(runs) > 1 and (piece.islower() or piece.isupper()):
            return True
    return is_uuid(value)


def is_uuid(value: str) -> bool:
    return len(value) == 36 and bool(re.fullmatch("[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", value.lower()))


def is_checksum_or_id(value: str) -> bool:
    return is_uuid(value) or (len(value) in (*range(7, 13), 40, 64) and not value.lower().strip("0123456789abcdef"))
