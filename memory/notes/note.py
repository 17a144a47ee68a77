"""One note, read from its file."""

from __future__ import annotations

import os
import time
from datetime import date

from memory.errors import UserError
from memory.notes.front_matter import FrontMatter
from memory.project import is_inside
from memory.system.checksum import checksum
from memory.system.reading import read_text
from memory.text.clipping import one_line, well_formed

HIDDEN_STATUSES = frozenset(("pending", "rejected", "retired", "archived", "deprecated", "superseded"))


class Note:
    def __init__(self, path: str, body: str = "") -> None:
        self.path, self.body = path, body
        self.name = self.description = self.type = self.status = ""
        # ISO dates. A note is live through the day on which it expires.
        self.date = self.expires = ""
        self.tags: list[str] = []
        self.cues: list[str] = []
        self.supersedes: list[str] = []
        self.files: list[str] = []
        # The digest of the text that a model wrote the cues for; "" when they are the author's own.
        self.cues_for = ""

    @property
    def digest(self) -> str:
        """Changes with what the note says, but not with its cues or status."""
        return checksum(self.name, self.description, self.body)

    @property
    def summary(self) -> str:
        """The description, else the opening paragraph."""
        return self.description or one_line(_opening_paragraph(self.body), 200)

    @property
    def text(self) -> str:
        """What Claude reads."""
        is_repeated = " ".join(self.body[:1000].split()).startswith(self.description.rstrip("…"))
        return self.body if is_repeated else f"{self.description}\n\n{self.body}".strip()

    def missing_files(self, root: str) -> list[str]:
        return [name for name in self.files if not _exists(name, root)]


def read_note(path: str, store_path: str) -> Note:
    """Raises a UserError that says why, when the file is no usable note."""
    if os.path.islink(path) and not is_inside(os.path.realpath(path), store_path):
        raise UserError("it links out of its store")
    text = read_text(path)
    if path.lower().endswith(".json"):
        from memory.notes.formats.json_record import parse_json_record

        note = parse_json_record(path, text)
    else:
        note = parse_markdown(path, text)
    if not (note.body or note.description or note.name):
        raise UserError("it is empty")
    note.date = note.date or time.strftime("%Y-%m-%d", time.localtime(os.stat(path).st_mtime))
    return note


def parse_markdown(path: str, text: str) -> Note:
    fields = FrontMatter(text)
    note = Note(path, fields.body)
    heading = note.body.partition("\n")[0]
    note.name = well_formed(fields.text("name", "title")) or (heading[2:].strip() if heading.startswith("# ") else "")
    note.description, note.type = well_formed(fields.text("description")), well_formed(fields.text("type"))
    note.tags, note.cues, note.supersedes, note.files = (
        [well_formed(item) for item in fields.items(key)] for key in ("tags", "cues", "supersedes", "files")
    )
    note.cues_for = fields.text("cues_for")
    note.date = iso_date(fields.text("updated", "modified", "date", "created"))
    note.expires = parse_expiry(fields.text("expires"))
    note.status = first_word(fields.text("status"))
    if note.status not in HIDDEN_STATUSES and _may_state_a_status(note.body):
        from memory.notes.formats.decision_records import decision_status

        note.status = decision_status(path, note.body) or note.status
    return note


def parse_expiry(value: str) -> str:
    day = iso_date(value)
    if not day and value[:1] not in ("", "#") and first_word(value) not in ("never", "none", "no", "false"):
        raise UserError(f"its expiry, {value[:40]!r}, is not a date; write it as YYYY-MM-DD")
    return day


def iso_date(value: str) -> str:
    """The date at the start of `value`, or "". Only year-first dates count, since the others are ambiguous."""
    if not value:
        return ""
    digits = value.strip("\"' ").replace("T", " ").partition(" ")[0].rstrip("\"'")
    parts = digits.replace("/", "-").replace(".", "-").split("-")
    try:
        return date(*map(int, parts)).isoformat() if len(parts) == 3 and len(parts[0]) == 4 else ""
    except (ValueError, OverflowError):
        return ""


def stem_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def first_word(value: str) -> str:
    letters = "".join(char if char.isalpha() else " " for char in value[:80].partition(" #")[0])
    return "".join(letters.lower().split()[:1])


def _may_state_a_status(body: str) -> bool:
    """Spares most notes the patterns of a decision record."""
    opening = "\n" + body[:3000].lower()
    return "status" in opening and any(mark + "status" in opening for mark in ("\n", "#", "# ", "- ", "*", "* ", "| "))


def _opening_paragraph(body: str) -> str:
    lines: list[str] = []
    is_status = False
    for line in body[:3000].split("\n"):
        if line.startswith("#"):
            is_status = first_word(line) == "status"
        elif line.strip() and not is_status:
            lines.append(line)
            continue
        if lines:
            break
    return " ".join(lines)


def _exists(name: str, root: str) -> bool:
    """`name` may be a pattern, or end in a line number or anchor."""
    name = os.path.expanduser(name) if name.startswith("~/") else name
    if any(os.path.exists(os.path.join(root, path)) for path in (name, name.partition("#")[0].partition(":")[0])):
        return True
    # Walking a tree to match a pattern could take any time, so only its fixed folder is checked.
    return "*" in name and os.path.exists(os.path.join(root, os.path.dirname(name.partition("*")[0])))
