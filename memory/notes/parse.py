"""From a file to its notes."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable

from memory.claude.settings import loaded_lines
from memory.errors import UserError
from memory.files import parse_json, read_text
from memory.notes.front_matter import FrontMatter
from memory.notes.logs import facts_after, log_entries
from memory.notes.metadata import (
    date_in,
    decision_status,
    has_banner,
    is_template,
    names_a_successor,
    parse_expiry,
    stated_date,
    status_in,
)
from memory.notes.note import HIDDEN_STATUSES, MARKDOWN_ENDINGS, Note, first_word, stem_of
from memory.notes.stores import Store
from memory.project import is_inside
from memory.text import globs
from memory.text.markdown import prose_of, title_of, without_comments
from memory.text.strings import visible

# A file is read in one go, while a prompt waits.
MAX_LINES = 100_000
_CONFLICT_MARKS = ("<" * 7, "=" * 7, ">" * 7)

# The claude-memory plugin's JSON records.
_RECORD_FOLDERS = ("decisions", "runbooks", "constraints", "tech-debt", "preferences", "sessions")
_RECORD_STATUSES = {"superseded": "superseded", "deprecated": "deprecated", "resolved": "archived"}
_MAX_RECORD_DEPTH = 32

_KEYWORD_FIELDS = tuple(
    "symptoms symptom aliases alias keywords synonyms triggers applies_when when_to_use read_when summary problem"
    " error error_message error_messages module component components topic topics labels tag".split()
)
_DATE_FIELDS = tuple(
    "updated modified updated_date updated_at updatedat last_updated lastupdated last_modified lastmod date_modified"
    " date created created_date created_at createdat date_created timestamp".split()
)
# Each takes true, or a date.
_OBSOLETE_FIELDS = ("deprecated", "obsolete", "archived", "superseded")
# Those of Claude Code and Cline, Cursor and Windsurf, Copilot, and Kiro.
_GLOB_FIELDS = ("paths", "globs", "applyto", "filematchpattern")
# Where other tools keep their rules. In the group `always`, a rule that does not say when it applies always does.
_RULES_FOLDER = re.compile(
    r"/\.(?:(?:cursor|windsurf|claude)/rules/|github/instructions/|clinerules/workflows/"
    r"|(?P<always>kiro/steering/|clinerules/|roo/rules/|github/copilot-instructions\.md$))"
)


def may_hold_notes(path: str, store: Store) -> bool:
    name = os.path.basename(path).lower()
    if name.endswith(MARKDOWN_ENDINGS):
        # The claude-memory plugin's table of contents.
        return not (name == "index.md" and store.scope == "other" and os.path.dirname(path) == store.path)
    parent, folder = os.path.split(os.path.dirname(path))
    is_with_records = store.scope == "other" and parent == store.path and folder.lower() in _RECORD_FOLDERS
    return is_with_records and name.endswith(".json")


def read_notes(path: str, store: Store) -> list[Note]:
    """One note, or a log followed by its entries. Raises a UserError that says why a file cannot be used."""
    if os.path.islink(path):
        _check_link(os.path.realpath(path), store)
    text = _checked(read_text(path))
    warning = _conflict_warning(text)
    if path.lower().endswith(".json"):
        return [_from_record(path, text)]
    fields = FrontMatter(text)
    note = _in_its_package(_from_fields(path, fields, warning), store)
    if os.path.basename(path).lower() == "memory.md":
        loaded = loaded_lines(text) if store.is_auto_memory and os.path.dirname(path) == store.path else 0
        facts = facts_after(loaded, note, text) if loaded <= text.rstrip().count("\n") else []
        return [_whole_log(note, fields, text, facts), *facts] if facts else []
    entries = log_entries(note, text)
    return [_whole_log(note, fields, text, entries), *entries] if entries else [_single_note(note, store)]


def parse_markdown(path: str, text: str) -> Note:
    """The text as one note, with its comments."""
    note = _from_fields(path, FrontMatter(text))
    return note._replace(status=_status(note))


def split_patterns(items: Iterable[str]) -> tuple[str, ...]:
    """Other tools quote several globs as one string."""
    return tuple(dict.fromkeys(pattern for item in items for pattern in globs.split_patterns(item)))


def _check_link(target: str, store: Store) -> None:
    """A link may only stand for what would be a note of the same store anyway."""
    if not is_inside(target, store.path):
        raise UserError("it links out of its store")
    if os.path.isfile(target) and (os.sep + "." in target[len(store.path) :] or not may_hold_notes(target, store)):
        raise UserError("it links to a file that is not a note")


def _checked(text: str) -> str:
    if text.startswith("version https://git-lfs.github.com/spec/"):
        raise UserError("it is a Git LFS pointer; run `git lfs pull`")
    text = visible(text)
    if text.count("\n") > MAX_LINES:
        raise UserError(f"it has more than the limit of {MAX_LINES:,} lines; move the older part to a second file")
    return text


def _conflict_warning(text: str) -> str:
    """Raises for an unresolved merge. Its marks in a code block may be an example, so they only get a warning."""
    if not all(f"\n{mark}" in f"\n{text}" for mark in _CONFLICT_MARKS):
        return ""
    if f"\n{_CONFLICT_MARKS[0]}" in f"\n{prose_of(text)}":
        raise UserError("it has an unresolved merge conflict")
    return "a code block in it has the marks of a merge conflict"


def _from_fields(path: str, fields: FrontMatter, warning: str = "") -> Note:
    patterns, is_always = _activation(path, fields)
    status = fields.text("status")
    return Note(
        path=path,
        body=fields.body,
        name=fields.text("name", "title") or title_of(fields.body),
        description=fields.text("description"),
        type=fields.text("type"),
        status=status and (status_in(status) or _live_status(status)),
        date=next(filter(None, (date_in(fields.text(key)) for key in fields.present(_DATE_FIELDS))), ""),
        expires=parse_expiry(fields.text("expires")) or date_in(fields.text(*_OBSOLETE_FIELDS)[:10]),
        tags=fields.names("tags"),
        keywords=fields.items(*_KEYWORD_FIELDS),
        supersedes=fields.names("supersedes"),
        warning=warning,
        hidden_reason=_switched_off(fields),
        cues=fields.items("cues"),
        cues_for=fields.text("cues_for"),
        model_cues=fields.text("model_cues"),
        files=split_patterns((*fields.patterns("files"), *patterns)),
        before=fields.patterns("before"),
        avoid=fields.patterns("avoid"),
        errors=fields.patterns("errors"),
        pinned=is_always or fields.is_true("pinned"),
    )


def _live_status(value: str) -> str:
    """Its first word, unless that alone would hide the note, as in "superseded in part"."""
    return "" if status_in(first_word(value)) else first_word(value)


def _activation(path: str, fields: FrontMatter) -> tuple[tuple[str, ...], bool]:
    """The globs for which another tool applies this rule, and whether it always does."""
    mode = fields.names("inclusion", "trigger")[:1]
    if mode in (("always",), ("always_on",)) or fields.is_true("alwaysapply"):
        return (), True
    if mode in (("manual",), ("auto",), ("model_decision",)):
        return (), False
    if patterns := fields.patterns(*_GLOB_FIELDS):
        return tuple(map(globs.in_any_folder, split_patterns(patterns))), False
    folder = _RULES_FOLDER.search(path.replace(os.sep, "/"))
    return (), bool(folder and folder["always"] and not mode)


def _switched_off(fields: FrontMatter) -> str:
    has_a_successor = names_a_successor("".join(fields.names("superseded_by", "supersededby", "replaced_by")))
    if has_a_successor or fields.is_true(*_OBSOLETE_FIELDS):
        return "banner"
    return "disabled" if fields.is_false("enabled", "active") or fields.is_true("disabled") else ""


def _in_its_package(note: Note, store: Store) -> Note:
    """A rule in frontend/.cursor/rules applies only in frontend/, and its globs start there."""
    folder = _RULES_FOLDER.search(note.path.replace(os.sep, "/")) if note.files or note.pinned else None
    parent = note.path[: folder.start()] if folder else ""
    roots = [root for root in (store.project.root, store.project.main_root) if parent and is_inside(parent, root)]
    if not roots or parent == roots[0]:
        return note
    package = re.sub(r"[*?\[]", r"[\g<0>]", os.path.relpath(parent, roots[0]).replace(os.sep, "/"))
    return note._replace(files=tuple(_under(package, glob) for glob in note.files or ("**",)), pinned=False)


def _under(package: str, glob: str) -> str:
    if glob.startswith("!"):
        return "!" + _under(package, glob.lstrip("!"))
    if glob.startswith(package + "/"):
        return glob
    # A glob with no folder, such as *.ts, matches at any depth.
    depth = "**/" if "/" not in glob and "*" in glob and glob != "**" else ""
    return f"{package}/{depth}{glob.removeprefix('./').lstrip('/')}"


def _single_note(note: Note, store: Store) -> Note:
    if not (note.body or note.description or note.name):
        raise UserError("it is empty")
    body = without_comments(note.body)
    name = note.name or title_of(body)
    hidden_reason = note.hidden_reason
    if not hidden_reason and has_banner(name, note.description, body):
        hidden_reason = "banner"
    elif not hidden_reason and (is_template(note.path, body) or not (body or name or note.description)):
        hidden_reason = "template"
    date = note.date or stated_date(body) or date_in(stem_of(note.path))
    if not date and store.is_auto_memory and not store.from_repository:
        # Only here does a file's time say when it was written. Elsewhere it may be the time of a checkout.
        date = time.strftime("%Y-%m-%d", time.localtime(os.stat(note.path).st_mtime))
    return note._replace(body=body, name=name, date=date, status=_status(note), hidden_reason=hidden_reason)


def _status(note: Note) -> str:
    return note.status if note.status in HIDDEN_STATUSES else decision_status(note.path, note.body) or note.status


def _whole_log(note: Note, fields: FrontMatter, text: str, entries: list[Note]) -> Note:
    """Only its front matter and what comes before its first section speak for all of a log."""
    first_entry = min((entry.line for entry in entries if entry.anchor != "opening"), default=MAX_LINES)
    top = "\n".join(text.split("\n")[fields.span[1] + 1 if fields.span else 0 : first_entry - 1])
    is_obsolete = has_banner(fields.text("name", "title"), note.description, ("\n" + top).partition("\n##")[0].strip())
    hidden_reason = note.hidden_reason or ("banner" if is_obsolete else "")
    return note._replace(body=without_comments(note.body), is_log=True, hidden_reason=hidden_reason)


def _from_record(path: str, text: str) -> Note:
    record = _with_lower_keys(parse_json(text))
    content = _with_lower_keys(record.get("content"))
    if not content and not record.get("title"):
        raise UserError("it is not a record with a title and content")
    shown = {key: value for key, value in content.items() if key != "active"} if content else record.get("content")
    title = " ".join(_json_text(record.get("title")).split())
    return Note(
        path=path,
        body=_as_outline(shown, 0).strip(),
        name=title,
        description=title,
        type=_json_text(record.get("category")),
        tags=_json_list(record.get("tags")),
        files=_json_list(record.get("related_files")),
        date=date_in(_json_text(record.get("updated_at") or record.get("created_at"))),
        status=_record_status(record, content),
    )


def _record_status(record: dict[str, object], content: dict[str, object]) -> str:
    status = first_word(_json_text(record.get("record_status")))
    if status in ("retired", "archived"):
        return status
    if _json_text(content.get("active")).lower() == "false":
        return "retired"
    return _RECORD_STATUSES.get(first_word(_json_text(content.get("status"))), "")


def _as_outline(value: object, depth: int) -> str:
    if depth > _MAX_RECORD_DEPTH:
        raise UserError(f"its content is nested more than {_MAX_RECORD_DEPTH} levels deep")
    if isinstance(value, dict):
        parts = [(_json_text(key).replace("_", " ") + ":", item) for key, item in value.items()]
    elif isinstance(value, list):
        parts = [("-", item) for item in value]
    else:
        return " " + _json_text(value)
    filled = ((label, item) for label, item in parts if item not in (None, "", [], {}))
    return "".join(f"\n{'  ' * depth}{label}{_as_outline(item, depth + 1)}" for label, item in filled)


def _with_lower_keys(value: object) -> dict[str, object]:
    return {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def _json_text(value: object) -> str:
    return "" if value is None or isinstance(value, (list, dict)) else visible(str(value))


def _json_list(value: object) -> tuple[str, ...]:
    items = map(_json_text, value) if isinstance(value, list) else _json_text(value).split(",")
    return tuple(item.strip() for item in items if item.strip())
