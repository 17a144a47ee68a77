"""Checking that a text is true to its source, and the durable cache of verdicts and of people's overrides."""

from __future__ import annotations

import hashlib
import json
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime, timezone
from typing import Any

from memory.db import Database
from memory.errors import UserError, warn
from memory.judge.calls import WORKERS, Call, in_parallel, recorded, require_text
from memory.judge.old_keys import earlier_redactions
from memory.llm.model import Model, ModelError, Request
from memory.llm.prompting import FENCE_RULE, OBJECTION_RULE, choice_in, fenced, find_object, text_in, unreadable
from memory.state import state_path
from memory.text.secrets import REDACTED, redact, secrets_in

ACCEPT, LOW_CONFIDENCE, REJECT = "accept", "low_confidence", "reject"
STATUSES = {ACCEPT: "validated", LOW_CONFIDENCE: "pending", REJECT: "rejected"}
RETRIES = 3
CHECKS = ("is_factually_accurate", "is_grounded", "names_valid", "confidence_appropriate")

_SYSTEM = f"""You check a text against the source that it was written from. Make four checks:
- is_factually_accurate: the text gets nothing wrong that the source says.
- is_grounded: the source supports every claim in the text. Being plausible is not support.
- names_valid: every file and command that the text names is in the source.
- confidence_appropriate: the text is no more certain, and no more general, than the source allows.

The verdict is "accept" when all four hold, "reject" when the text is wrong or invents something that matters, and \
"low_confidence" when a person should look. Make your reason specific enough for the writer to fix the text.

{FENCE_RULE}

Answer with one JSON object of this shape. Each check is a JSON boolean that says whether it holds:
{{"reasoning": <text>, {", ".join(f'"{name}": <boolean>' for name in CHECKS)}, "verdict": <your verdict>}}"""

_REVISION_SYSTEM = f"""A checker rejected a text as untrue to its source. Rewrite the text so that the objection no \
longer holds. Keep its form, and add nothing that the source lacks.

{FENCE_RULE} {OBJECTION_RULE}

Answer with one JSON object of this shape:
{{"text": <the whole rewritten text, as a string>}}"""
_CODE_BLOCK = re.compile(r"```[^\n`]*\n(.*?)```", re.DOTALL)
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
# A flag, a rooted or deep path, or a file name. "and/or", "e.g." and "Node.js" are prose.
_NAME = re.compile(
    r"--[a-z][\w-]+|(?:~|\.\.?)?/[\w.-]+(?:/[\w.-]+)*|[\w.-]+(?:/[\w.-]+){2,}"
    r"|(?![A-Z][a-z]+\.js)(?:[\w.-]+/)?[\w.-]*[\w-]{2}\.[a-z][a-z0-9]{0,5}|\.[a-z][\w.-]+"
)
_MAX_NAME_CHARS = 300

_MIGRATIONS = (
    """
    CREATE TABLE verdicts (key TEXT PRIMARY KEY, document TEXT NOT NULL, judged_at TEXT NOT NULL);
    CREATE TABLE overrides (key TEXT PRIMARY KEY, verdict TEXT NOT NULL, person TEXT NOT NULL, at TEXT NOT NULL)
    """,
    # Earlier overrides may be keyed on redacted text: see old_keys.py.
    """
    CREATE TABLE old_keys (key TEXT PRIMARY KEY);
    INSERT INTO old_keys SELECT key FROM overrides
    """,
)


@dataclass(frozen=True)
class Override:
    verdict: str
    by: str
    at: str


@dataclass(frozen=True)
class Validation:
    verdict: str
    reasoning: str
    # Follows from the verdict: validated, pending or rejected.
    status: str = field(init=False)
    checks: dict[str, bool] = field(default_factory=dict)
    # The share of the files and commands named that the source has; None when it was not checked.
    derived_confidence: float | None = None
    missing_names: list[str] = field(default_factory=list)
    # What the model itself said, before a failed check or a person changed it.
    judge_verdict: str = ""
    # Why no model could judge. Such a result is judged again next time.
    cause: str = ""
    override: Override | None = None
    cached: bool = False
    calls: list[Call] = field(default_factory=list)

    def __post_init__(self) -> None:
        object.__setattr__(self, "status", STATUSES[self.verdict])


@dataclass(frozen=True)
class Generated:
    """The last text that was written, and the validation of each attempt."""

    text: str
    attempts: list[Validation]

    @property
    def validation(self) -> Validation:
        return self.attempts[-1]


def validate(
    text: str, source: str, model: Model, *, cache: VerdictCache | None = None, rejudge: bool = False
) -> Validation:
    """At most one call. A model that fails gives low_confidence with a `cause`; only an oversized text raises."""
    if not text.strip():
        return Validation(REJECT, "There is no text.")
    known = cache and cache.get(text, source)
    if known and (known.override or not (known.cause or rejudge)):
        return known
    if not source.strip():
        return Validation(LOW_CONFIDENCE, "There is no source to check the text against.")
    require_text(text, "the text")
    require_text(source, "the source")
    name_count, missing = _check_names(text, source)
    calls: list[Call] = []
    try:
        reply = recorded(model, calls)(Request(_SYSTEM, fenced(source=source, text=text), 800))
        result = _read_verdict(find_object(reply.text, "verdict", str), missing)
    except ModelError as error:
        result = Validation(LOW_CONFIDENCE, f"The judge gave no verdict: {error}", cause=str(error))
    share_found = 1 - len(missing) / name_count if name_count else 1.0
    result = replace(result, derived_confidence=round(share_found, 4), missing_names=missing, calls=calls)
    # An outage must not wipe out a verdict that was paid for.
    if cache and not (result.cause and known):
        cache.put(text, source, result)
    return result


def validate_batch(
    pairs: Sequence[tuple[str, str]],
    model: Model,
    *,
    cache: VerdictCache | None = None,
    rejudge: bool = False,
    workers: int = WORKERS,
) -> list[Validation]:
    """One validation for each (text, source), in order. One that cannot be judged does not affect the others."""
    results = in_parallel(lambda pair: validate(*pair, model, cache=cache, rejudge=rejudge), pairs, workers)
    return [
        Validation(LOW_CONFIDENCE, f"Not judged: {result}", cause=str(result))
        if isinstance(result, UserError)
        else result
        for result in results
    ]


def generate_and_validate(
    generate: Callable[[str], str], source: str, model: Model, *, cache: VerdictCache | None = None
) -> Generated:
    """Write, check and judge; after a rejection, up to three more times.

    `generate` gets "" at first, then the judge's reason. If it raises UserError, that is a rejection and the end.
    """
    text, reason = "", ""
    attempts: list[Validation] = []
    for _ in range(1 + RETRIES):
        try:
            text = generate(reason)
        except UserError as error:
            attempts.append(Validation(REJECT, f"No text was written: {error}", cause=str(error)))
            break
        attempts.append(validate(text, source, model, cache=cache))
        if attempts[-1].verdict != REJECT or attempts[-1].override:
            break
        reason = attempts[-1].reasoning or "The text was rejected."
    return Generated(text, attempts)


def reviser(text: str, source: str, model: Model) -> Callable[[str], str]:
    """A `generate` that offers `text` first, and then has the model fix its latest version."""

    def generate(reason: str) -> str:
        nonlocal text
        if reason:
            message = fenced(source=source, text=text, objection=reason)
            request = Request(_REVISION_SYSTEM, message, 1000 + len(text) // 2)
            text = text_in(find_object(model(request).text, "text", str)["text"])
        return text

    return generate


def _read_verdict(reply: dict[str, Any], missing: list[str]) -> Validation:
    said = choice_in(reply, "verdict", STATUSES)
    answers = reply["checks"] if isinstance(reply.get("checks"), dict) else reply
    checks = {name: answers[name] for name in CHECKS if isinstance(answers.get(name), bool)}
    if said == ACCEPT and len(checks) < len(CHECKS):
        raise unreadable("it accepts without answering all four checks")
    reasons = [redact(text_in(reply.get("reasoning")))]
    if missing:
        checks["names_valid"] = False
        reasons.append(f"Not in the source: {', '.join(missing[:10])}.")
    failed = [name for name, passed in checks.items() if not passed]
    if said == ACCEPT and failed:
        reasons.append(f"Not accepted, since a check failed: {', '.join(failed)}.")
    verdict = LOW_CONFIDENCE if said == ACCEPT and failed else said
    return Validation(verdict, " ".join(filter(None, reasons)), checks=checks, judge_verdict=said)


def _check_names(text: str, source: str) -> tuple[int, list[str]]:
    """How many names the text has, and those that the source lacks. These are saved, so they are redacted."""
    # A model may be sent both texts redacted, and then cannot see that a key or an id differs.
    mismatched = _mismatched_secrets(text, source)
    names = [name for name in named_things(text) if name not in mismatched]
    missing = missing_names(names, source) + mismatched
    for secret in sorted(secrets_in(text), key=len, reverse=True):
        missing = [name.replace(secret, REDACTED) for name in missing]
    return len(names) + len(mismatched), missing


def named_things(text: str) -> list[str]:
    """Everything that is formatted as code, or shaped like a path, a file name or a flag."""
    lines = [line.strip().removeprefix("$ ") for block in _CODE_BLOCK.findall(text) for line in block.split("\n")]
    prose = _CODE_BLOCK.sub(" ", text)
    spans = [span.strip() for span in _CODE_SPAN.findall(prose)]
    words = (word.lstrip("\"'([*").rstrip("\"')]*.,;:!?") for word in _CODE_SPAN.sub(" ", prose).split())
    shaped = [word for word in words if len(word) <= _MAX_NAME_CHARS and _NAME.fullmatch(word)]
    return list(dict.fromkeys(filter(None, lines + spans + shaped)))


def missing_names(names: list[str], source: str) -> list[str]:
    """`npm install` is not in a source that only has `pnpm install`."""
    plain = " ".join(source.split())
    patterns = {name: re.escape(" ".join(name.split()).removeprefix("./")) for name in names}
    return [name for name, pattern in patterns.items() if not re.search(rf"{pattern}(?<!\w{pattern})(?!\w)", plain)]


def _mismatched_secrets(text: str, source: str) -> list[str]:
    """The text's secrets that its source lacks, if the source has others: once redacted, they would look the same."""
    return [secret for secret in secrets_in(text) if secret not in source] if secrets_in(source) else []


class VerdictCache:
    """Keyed by a hash of the real text and its source, neither of which is stored. Threads may share one."""

    def __init__(self, path: str = "") -> None:
        self._database = Database(path or state_path("verdicts.db"), _MIGRATIONS, wait=30)
        self._lock = threading.Lock()

    def get(self, text: str, source: str) -> Validation | None:
        """The person's verdict if there is one, else the last that was saved."""
        self._adopt_old_override(text, source)
        key = _content_key(text, source)

        def read(db: sqlite3.Connection) -> Validation | None:
            row = db.execute("SELECT document FROM verdicts WHERE key = ?", (key,)).fetchone()
            judged = _validation(row[0]) if row else None
            row = db.execute("SELECT verdict, person, at FROM overrides WHERE key = ?", (key,)).fetchone()
            if row is None:
                return judged
            return replace(
                judged or Validation(row[0], "Decided by a person."), verdict=row[0], override=Override(*row)
            )

        with self._lock:
            return self._database.run(read)

    def put(self, text: str, source: str, validation: Validation) -> None:
        document = json.dumps(asdict(replace(validation, calls=[])))
        self._run("REPLACE INTO verdicts VALUES (?, ?, ?)", _content_key(text, source), document, _now())

    def override(self, text: str, source: str, verdict: str, by: str) -> None:
        """Record a person's verdict, with who and when. No judge undoes it; another override does."""
        if verdict not in STATUSES or not by.strip():
            raise UserError(f"an override needs a person's name and a verdict: {', '.join(STATUSES)}")
        self._adopt_old_override(text, source)
        self._run("REPLACE INTO overrides VALUES (?, ?, ?, ?)", _content_key(text, source), verdict, by, _now())

    def second_opinions(self) -> list[tuple[str, str]]:
        """The model's verdict and the person's, wherever both gave one."""
        rows = self._run("SELECT document, verdict FROM verdicts JOIN overrides USING (key)")
        pairs = ((_validation(document).judge_verdict, verdict) for document, verdict in rows)
        return [pair for pair in pairs if pair[0]]

    def clear(self) -> None:
        """Delete the models' verdicts, whose reasons may quote a text. People's overrides are kept."""
        if os.path.exists(self._database.path):
            self._run("DELETE FROM verdicts")
            self._run("VACUUM")

    def _adopt_old_override(self, text: str, source: str) -> None:
        """Move an override that is keyed on the redacted text to the real text, so that it covers no second one."""
        key = _content_key(text, source)
        old = self._run("SELECT key, verdict, person FROM overrides JOIN old_keys USING (key) ORDER BY at")
        if not old or self._run("SELECT 1 FROM overrides WHERE key = ?", key):
            return
        possible_keys = {_content_key(*pair) for pair in earlier_redactions(text, source)}
        found = [row for row in old if row[0] in possible_keys]
        if not found:
            return
        latest_key, verdict, person = found[-1]
        if verdict == ACCEPT and _mismatched_secrets(text, source):
            warn(f"{person} accepted a text that may have had another key or id; confirm this one with --override")
            return

        def move(db: sqlite3.Connection) -> None:
            db.executemany("DELETE FROM old_keys WHERE key = ?", [row[:1] for row in found])
            for table in ("overrides", "verdicts"):
                db.execute(f"UPDATE OR IGNORE {table} SET key = ? WHERE key = ?", (key, latest_key))

        with self._lock:
            self._database.write(move)

    def _run(self, statement: str, *values: str) -> list[Any]:
        with self._lock:
            return self._database.rows(statement, *values)


def _validation(document: str) -> Validation:
    known = {spec.name for spec in fields(Validation) if spec.init}
    try:
        saved = {name: value for name, value in json.loads(document).items() if name in known}
        return replace(Validation(**saved), cached=True)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise sqlite3.DatabaseError("a saved verdict cannot be read") from None


def _now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="seconds")


def _content_key(text: str, source: str) -> str:
    return hashlib.sha256(json.dumps([text.strip(), source.strip()]).encode()).hexdigest()
