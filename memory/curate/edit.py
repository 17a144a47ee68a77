"""Changing notes: saving, editing, sharing, hiding and restoring them. No note is ever deleted."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from memory.curate.similar import near_duplicates
from memory.errors import UserError
from memory.files import ChangedMeanwhile, read_text
from memory.library import Library
from memory.notes.annotations import EXCERPT_FIELDS, inherit_triggers
from memory.notes.front_matter import FrontMatter
from memory.notes.note import HIDDEN_STATUSES, SHADOWED, TRIGGERS, Note, first_word, stem_of, today
from memory.notes.parse import parse_markdown, read_notes, split_patterns
from memory.notes.triggers import TRIGGER_FIELDS, regex_in, trigger_problems, value_problem
from memory.notes.write import WRITTEN_FIELDS, compose, with_fields
from memory.project import Project, is_inside
from memory.text.secrets import REDACTED, redact
from memory.text.strings import one_line, visible

EDITABLE_FIELDS = (*TRIGGERS, "cues")
# A pending note's annotation quotes the session that it came from. Deciding on the note removes that.
_NO_EXCERPT = dict.fromkeys(EXCERPT_FIELDS)
_TRIGGER_PHRASES = {
    "before": "before {}",
    "files": "on the files {}",
    "avoid": "before writing {}",
    "errors": "on the output {}",
}


def add_note(library: Library, text: str, fields: Mapping[str, Any], scope: str) -> tuple[Note, list[str], list[str]]:
    """Save a text that may have front matter. Returns the note, the ids of its near-duplicates, and warnings."""
    try:
        draft = _with_values(parse_markdown("", text), fields, library.project)
    except UserError as error:
        raise UserError(f"the note was not saved: {error}") from None
    if text and not draft.body:
        draft = draft._replace(body=draft.description)
    if not draft.pinned and (fields.get("pinned") is False or FrontMatter(text).text("pinned", "alwaysapply")):
        # It declines the pin of a note that it replaces.
        draft = draft._replace(cleared_triggers=("pinned",))
    replaced = [library.find(name) for name in draft.supersedes]
    note = save_note(library, draft, scope, replaced, text)
    warnings = warnings_about(note, text)
    kept = describe_triggers(inherit_triggers(note, replaced))
    for old in replaced:
        if lost := [phrase for phrase in describe_triggers(old) if phrase not in kept]:
            warnings.append(f"Unlike {old.id}, it is not injected {' or '.join(lost)}.")
    if similar := [other.id for other in near_duplicates(library, note)]:
        warnings.append(f"near-duplicate of {', '.join(similar)}; if this note replaces one, forget that")
    return note, similar, warnings


def _with_values(note: Note, fields: Mapping[str, Any], project: Project) -> Note:
    """A list adds to its field, and any other value replaces it. A path in the project becomes relative to its root."""
    given = {name: value for name, value in fields.items() if value not in (None, "")}
    given["files"] = [
        os.path.relpath(pattern, project.root).replace(os.sep, "/") if is_inside(pattern, project.root) else pattern
        for pattern in split_patterns(given.get("files", []))
    ]
    for name, value in given.items():
        if isinstance(value, list):
            given[name] = joined(getattr(note, name), value)
    return note._replace(**given)


def save_note(library: Library, draft: Note, scope: str, replaced: list[Note], typed: str = "") -> Note:
    """Save the draft without its secrets. `typed` is the text that it was parsed from, whose front matter is kept."""
    if not draft.body.strip():
        raise UserError("the note is empty")
    store = library.writable_store(scope)
    # A global note names only other global notes, since its ids would reach into every project.
    named = [
        old for old in replaced if store.may_supersede(old.store) and (scope != "global" or old.store.scope == scope)
    ]
    inherited = inherit_triggers(draft, replaced)
    note = without_secrets(draft._replace(**_triggers_to_copy(inherited)))
    note = note._replace(
        supersedes=tuple(old.reference for old in named),
        description=note.description or note.summary,
        date=note.date or today(),
    )
    saved = library.create(store, note.name or note.description, _file_text(note, redact(typed)))
    for old in replaced:
        if old not in named:
            replace_with(library, old, saved)
    return _with_annotated_triggers(library, saved, inherited) if replaced else saved


def share(library: Library, note: Note) -> Note:
    """Copy a note into the project's store. The original stays, and is hidden wherever the copy is checked out."""
    if note.store.from_repository:
        raise UserError(f"{note.id} is already in the repository, at {note.path}")
    if note.hidden:
        raise UserError(f"{note.id} is {note.hidden}; restore it first")
    if note.is_log and any(entry.hidden for entry in library.in_file(note.path)):
        raise UserError(f"{note.id} has hidden entries, which a copy would publish; share its entries one by one")
    in_file = _as_in_file(note)
    is_markdown_file = note.path.lower().endswith(".md") and not note.anchor
    text = read_text(note.path) if is_markdown_file else compose(in_file)
    triggers = {field: value for field, value in _triggers_to_copy(note).items() if value != getattr(in_file, field)}
    # The date is written out because git keeps no file dates.
    text = redact(with_fields(text, {"date": note.date, "cues": list(note.all_cues), **triggers}))
    shared = library.create(library.writable_store("project"), note.anchor or stem_of(note.path), text)
    replace_with(library, note, shared)
    return _with_annotated_triggers(library, shared, note)


def edit_note(library: Library, note: Note, additions: Mapping[str, Any], clear: Collection[str] = ()) -> Note:
    """Empty the fields in `clear`, and then add triggers and cues.

    The change goes in the note's file if that is writable, and otherwise in its annotation.
    """
    clear = {*clear, "pinned"} if additions.get("pinned") is False else set(clear)
    added = without_secrets(_with_values(Note(), additions, library.project))
    if not clear and not any(getattr(added, field) for field in EDITABLE_FIELDS):
        raise UserError("nothing to change; give a trigger or a cue to add, or a field to clear")
    is_writable = library.may_edit(note)
    if "cues" in clear and note.cues and not is_writable:
        raise UserError(f"the cues of {note.id} are in a file that is not ours to change; edit {note.path}")
    library.require_unchanged(note)
    triggers = _edited_triggers(library, note, added, clear)
    fields = dict(triggers)
    if "cues" in clear:
        fields.update(cues=added.cues, cues_for=None, model_cues=None)
        # `cues_for` keeps enrich from writing them again.
        library.annotate(note, cues=None, own_cues=None, cues_for=note.digest)
    elif added.cues:
        fields.update(cues=joined(note.cues, added.cues))
    if is_writable:
        library.edit(note, fields)
    else:
        add_own_cues(library, note, added.cues)
    if triggers:
        _annotate_triggers(library, note, triggers, clear)
    return library.find(note.key)


def add_own_cues(library: Library, note: Note, cues: Iterable[str]) -> None:
    """Add cues to the annotation. A model's never replace them."""
    if new := [cue for cue in cues if cue not in note.cues]:
        annotation = library.annotation(note)
        own = joined(annotation.get("own_cues", []), new)
        library.annotate(note, cues=joined(annotation.get("cues", []), new), own_cues=own)


def _edited_triggers(library: Library, note: Note, added: Note, clear: Collection[str]) -> dict[str, Any]:
    """The new value of each trigger field that the edit sets."""
    changed = [field for field in TRIGGERS if field in clear or getattr(added, field)]
    if changed and not _as_in_file(note).sets_triggers and not library.annotation(note).get("triggers"):
        # A note stops inheriting once it has a trigger of its own, so the inherited ones become its own first.
        changed += [field for field in TRIGGERS if getattr(note, field) and field not in note.model_triggers]
    triggers: dict[str, Any] = {}
    for field in changed:
        kept = () if field in clear else getattr(note, field)
        if field == "pinned":
            triggers[field] = bool(kept or added.pinned)
        else:
            triggers[field] = joined(
                (value for value in kept if value not in _inherited_regexes(note)), getattr(added, field)
            )
    return triggers


def _annotate_triggers(library: Library, note: Note, triggers: Mapping[str, Any], clear: Collection[str]) -> None:
    """Record how `triggers` differ from the file, so that later changes to the file still count."""
    in_file, annotation = _as_in_file(note), library.annotation(note)
    added, removed = dict(annotation.get("triggers", {})), dict(annotation.get("removed_triggers", {}))
    for field, wanted in triggers.items():
        written = getattr(in_file, field)
        added.pop(field, None)
        if field == "pinned":
            added.update({field: wanted} if wanted != written else {})
        elif extra := [value for value in wanted if value not in written]:
            added[field] = extra
        if field in clear or field in removed:
            removed[field] = [] if field == "pinned" else [value for value in written if value not in wanted]
    library.annotate(note, triggers=added or None, removed_triggers=removed or None)


def _triggers_to_copy(note: Note) -> dict[str, Any]:
    """The triggers to write in the file of a note that takes this one's place. A model's stay in annotations."""
    if _inherited_regexes(note):
        return {}
    return {field: getattr(note, field) for field in TRIGGERS if field not in note.model_triggers}


def _inherited_regexes(note: Note) -> list[str]:
    """Those from a repository's note. They are never copied, since in the user's own file they would be trusted."""
    return list(filter(regex_in, (*note.avoid, *note.errors))) if note.inherits_from_repository else []


def _with_annotated_triggers(library: Library, new: Note, source: Note) -> Note:
    """Give a new note the model's triggers and the cleared fields of `source`, which no file holds."""
    if by_model := {field: getattr(source, field) for field in source.model_triggers}:
        library.annotate(new, model_triggers=by_model)
    if cleared := {field: getattr(source, field) for field in source.cleared_triggers}:
        _annotate_triggers(library, new, cleared, cleared)
    # A note that is not in the index has no version.
    return library.find(new.key) if new.version else new


def describe_triggers(note: Note) -> list[str]:
    """A phrase for each trigger that can match, such as "before `git push`"."""
    phrases = [
        phrase.format(f"`{value}`")
        for field, phrase in _TRIGGER_PHRASES.items()
        for value in getattr(note, field)
        if REDACTED not in value and not value_problem(field, value, is_trusted=not note.has_untrusted_triggers)
    ]
    return [*phrases, "at the start of every session"] if note.pinned else phrases


def when_injected(note: Note) -> str:
    phrases = describe_triggers(note)
    if not phrases:
        return "It is injected when a prompt matches."
    is_blocking = describe_triggers(note._replace(errors=(), pinned=False))
    block = " Such a command or edit is blocked once, so that Claude reads the note first." if is_blocking else ""
    return f"It is injected {', '.join(phrases)}.{block}"


def warnings_about(note: Note, source: str = "") -> list[str]:
    """What to tell the user of a note that was just edited, or saved from the text `source`."""
    warnings = trigger_problems(note, trusted=not note.has_untrusted_triggers)
    if source and read_text(note.path).count(REDACTED) > source.count(REDACTED):
        warnings.append(f"something that looked like a secret was replaced with {REDACTED}")
    if any(REDACTED in value for field in TRIGGER_FIELDS for value in getattr(note, field)):
        warnings.append("one of its triggers can never match: part of it looked like a secret, and was removed")
    if note.store.scope != "global" and (missing := note.missing_files(note.store)):
        warnings.append(f"no file matches {', '.join(missing)} yet; `files` start at the project's root")
    if note.hidden:
        warnings.append(f"it will not be recalled, because it is hidden ({note.hidden})")
    elif not note.version:
        warnings.append("it will not be recalled, because the settings exclude its file; see `memory doctor`")
    return warnings


def without_secrets(note: Note) -> Note:
    fields: dict[str, Any] = {"body": redact(note.body.strip())}
    for name in ("name", "description", "type"):
        fields[name] = one_line(redact(visible(getattr(note, name))), 2000)
    for name in ("tags", "cues", *TRIGGER_FIELDS):
        fields[name] = joined((), (one_line(redact(visible(item)), 500) for item in getattr(note, name)))
    return note._replace(**fields)


def joined(earlier: Iterable[str], new: Iterable[str]) -> tuple[str, ...]:
    """In order, without blanks or repeats."""
    return tuple(dict.fromkeys(filter(None, (item.strip() for item in (*earlier, *new)))))


def _as_in_file(note: Note) -> Note:
    """The note without its annotation and its inherited triggers."""
    for parsed in read_notes(note.path, note.store):
        if parsed.anchor == note.anchor:
            return parsed
    raise ChangedMeanwhile


def _file_text(note: Note, typed: str) -> str:
    if not FrontMatter(typed).span:
        return compose(note)
    as_typed = parse_markdown("", typed)
    changed = [name for name in WRITTEN_FIELDS if getattr(note, name) != getattr(as_typed, name)]
    return with_fields(typed + "\n", {name: getattr(note, name) for name in changed})


def forget(library: Library, note: Note, status: str = "retired") -> None:
    """Set the status in the file if it is writable, else in the annotation. Raises if the note has changed."""
    copies = library.copies_of(note)
    if library.may_edit(note):
        before = FrontMatter(read_text(note.path)).text("status")
        kept = {"status_before": before} if before and first_word(before) not in HIDDEN_STATUSES else {}
        library.edit(note, {"status": status, **kept})
    else:
        library.require_unchanged(note)
    library.annotate(note, status=None if library.may_edit(note) else status, waived=None, **_NO_EXCERPT)
    library.annotate_all([(copy, {"status": status}) for copy in copies])
    if note.is_log:
        restored = [entry for entry in library.in_file(note.path) if not entry.hidden]
        library.annotate_all([(entry, {"waived": None}) for entry in restored])


def replace_with(library: Library, old: Note, new: Note) -> None:
    """Hide `old` and its copies, for this user alone, wherever `new` is present."""
    library.require_unchanged(old)
    waived = [reason for reason in library.annotation(old).get("waived", []) if reason[0] != "replaced"]
    replaced = {"replaced_by": library.stored_key(new)}
    copies = [(copy, replaced) for copy in library.copies_of(old) if copy.key != new.key]
    library.annotate_all([(old, {**replaced, "waived": waived or None}), *copies])


def require_as_judged(library: Library, note: Note) -> None:
    """Raises if, since `note` was read, the user has edited the note or hidden it."""
    library.require_unchanged(note)
    if library.annotation(note).get("status") and not note.hidden:
        raise ChangedMeanwhile


def line_in_memory_index(note: Note) -> str:
    """Where MEMORY.md names this auto memory, or "". Claude Code loads that file itself, whatever we hide."""
    path = os.path.join(note.store.path, "MEMORY.md")
    if note.store.scope != "auto" or not os.path.isfile(path) or os.path.islink(path):
        return ""
    try:
        lines = map(unquote, read_text(path).split("\n"))
    except UserError:
        return ""
    name = re.compile(rf"(?<![\w.-]){re.escape(stem_of(note.path))}(?:\.md\b|\]\]|\|)")
    return next((f"{path}, line {number}" for number, line in enumerate(lines, 1) if name.search(line)), "")


def restore(library: Library, note: Note) -> None:
    """Undo whatever hides the note. What cannot be undone in its own file is overruled for this user."""
    if note.hidden == SHADOWED:
        raise UserError(f"{note.id} is {SHADOWED}; restore it from the main checkout")
    library.annotate(note, status=None, replaced_by=None, **_NO_EXCERPT)
    fields: dict[str, str | None] = {}
    if note.status in HIDDEN_STATUSES:
        fields.update(status=FrontMatter(read_text(note.path)).text("status_before"), status_before=None)
    if note.expires and note.expires < today():
        fields["expires"] = "never"
    if fields and library.may_edit(note):
        library.edit(note, fields)
    waived = [tuple(reason) for reason in library.annotation(note).get("waived", [])]
    while (note := library.find(note.key)).hidden and note.hidden not in waived:
        waived.append(note.hidden)
        library.annotate(note, waived=waived)
