"""Addresses, folders, hashes and dates say where or when. Their pieces are no topics."""

from __future__ import annotations

_WRAPPING = "\"'`*()[]{}<>.,:;!?#@"
_HEX = "0123456789abcdefABCDEF-"
_DOMAINS = (".com", ".org", ".net", ".io", ".dev", ".app", ".ai")
_FOLDERS = ("app", "apps", "cmd", "docs", "internal", "lib", "node_modules", "packages", "pkg", "src", "test", "tests")
_SHORTEST_HASH = 7
_IN_A_TIME = "0123456789-/:.,+_TZ"
# Status codes and ports are topics. Shorter numbers count things, longer ones are ids, and 20xx is a year.
_DIGITS_OF_A_CODE = range(3, 6)


def without_locators(text: str) -> str:
    """The text, line for line, without URLs, hashes, dates, times and small numbers. Of a path the last name stays."""
    return "\n".join(" ".join(filter(None, map(_kept, line.split()))) for line in text.split("\n"))


def _kept(chunk: str) -> str:
    if chunk.isalpha():
        return chunk
    if not chunk.isascii() and (pieces := _split_at_wide_characters(chunk))[1:]:
        return "".join(piece if piece[0] > "\u2e7f" else _kept(piece) for piece in pieces)
    bare = chunk.strip(_WRAPPING)
    if _is_url(bare):
        # The words of a Markdown link stay.
        return chunk.partition("](")[0] if "](" in chunk else ""
    if _is_date_or_number(bare) or _is_hash(bare):
        return ""
    if _is_path(bare):
        return _kept(bare.replace("\\", "/").rstrip("/").rpartition("/")[2].partition(":")[0])
    return _without_leading_date(bare) if bare[:4].isdigit() and bare[4:5] == "-" else chunk


def _is_url(word: str) -> bool:
    host, slash, _ = word.partition("/")
    has_host = host.endswith(_DOMAINS) or (":" in host and host.rpartition(":")[2].isdigit())
    return "://" in word or word.startswith("www.") or (bool(slash) and has_host)


def _is_date_or_number(word: str) -> bool:
    if word.isdigit():
        return len(word) not in _DIGITS_OF_A_CODE or (len(word) == 4 and word.startswith("20"))
    is_version = word.count(".") in (1, 2) and all(part.isdigit() and len(part) < 4 for part in word.split("."))
    return word[:1].isdigit() and not word.strip(_IN_A_TIME) and not is_version


def _is_hash(word: str) -> bool:
    digits = word.removeprefix("0x")
    return len(digits) >= _SHORTEST_HASH and not digits.strip(_HEX) and any(map(str.isdigit, digits))


def _is_path(word: str) -> bool:
    """Words with slashes between them, as in `read/write`, are none."""
    parts = word.replace("\\", "/").split("/")
    starts_as_one = parts[0] in ("", "~", ".", "..") or ":" in parts[0] or (len(parts) > 2 and parts[0] in _FOLDERS)
    return len(parts) > 1 and (starts_as_one or len(parts) > 3 or "." in parts[-1])


def _without_leading_date(name: str) -> str:
    return name.lstrip("0123456789-_")


def _split_at_wide_characters(chunk: str) -> list[str]:
    """Chinese and Japanese put no space around an address."""
    from itertools import groupby

    return ["".join(run) for _, run in groupby(chunk, lambda char: char > "\u2e7f")]
