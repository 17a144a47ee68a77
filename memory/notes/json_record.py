"""Records of the claude-memory plugin's JSON store, as notes."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.files import parse_json
from memory.notes.dates import date_in
from memory.notes.note import Note, first_word
from memory.notes.stores import Store
from memory.text.strings import visible

_FOLDERS = ("decisions", "runbooks", "constraints", "tech-debt", "preferences", "sessions")
MAX_DEPTH = 32
_HIDDEN_AS = {"superseded": "superseded", "deprecated": "deprecated", "resolved": "archived"}


def is_record(path: str, store: Store) -> bool:
    if store.scope != "other" or not path.lower().endswith(".json"):
        return False
    parent, folder = os.path.split(os.path.dirname(path))
    return parent == store.path and folder.lower() in _FOLDERS


def parse_record(path: str, text: str) -> Note:
    record = _with_lower_keys(parse_json(text))
    content = _with_lower_keys(record.get("content"))
    if not content and not record.get("title"):
        raise UserError("it is not a record with a title and content")
    shown = {key: value for key, value in content.items() if key != "active"} if content else record.get("content")
    title = " ".join(_text(record.get("title")).split())
    return Note(
        path=path,
        body=_render(shown, 0).strip(),
        name=title,
        description=title,
        type=_text(record.get("category")),
        tags=_texts(record.get("tags")),
        files=_texts(record.get("related_files")),
        date=date_in(_text(record.get("updated_at") or record.get("created_at"))),
        status=_status(record, content),
    )


def _status(record: dict[str, object], content: dict[str, object]) -> str:
    status = first_word(_text(record.get("record_status")))
    if status in ("retired", "archived"):
        return status
    if _text(content.get("active")).lower() == "false":
        return "retired"
    return _HIDDEN_AS.get(first_word(_text(content.get("status"))), "")


def _render(value: object, depth: int) -> str:
    if depth > MAX_DEPTH:
        raise UserError(f"its content is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        parts = [(_text(key).replace("_", " ") + ":", item) for key, item in value.items()]
    elif isinstance(value, list):
        parts = [("-", item) for item in value]
    else:
        return " " + _text(value)
    return "".join(
        f"\n{'  ' * depth}{label}{_render(item, depth + 1)}" for label, item in parts if item not in (None, "", [], {})
    )


def _with_lower_keys(value: object) -> dict[str, object]:
    return {key.lower(): item for key, item in value.items()} if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return "" if value is None or isinstance(value, (list, dict)) else visible(str(value))


def _texts(value: object) -> tuple[str, ...]:
    items = map(_text, value) if isinstance(value, list) else _text(value).split(",")
    return tuple(item.strip() for item in items if item.strip())
