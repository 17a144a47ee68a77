"""One note. It may be a whole file, or one entry of a longer one."""

from __future__ import annotations

import os
import time
from collections import namedtuple

from memory.state import checksum
from memory.text.strings import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NamedTuple

    from memory.notes.stores import Store
else:
    NamedTuple = object

HIDDEN_STATUSES = frozenset(("pending", "rejected", "retired", "archived", "deprecated", "superseded", "obsolete"))
MARKDOWN_ENDINGS = (".md", ".mdc", ".markdown", ".mdx", ".mdown", ".mkd")
TRIGGERS = ("before", "files", "avoid", "errors", "pinned")
SUMMARY_CHARS = 200
_MAX_FILES_CHECKED = 50
_NOT_CONTENT = ("path", "anchor", "store", "id", "hidden", "version")
# The kinds of reason, and their details, are stored in the annotations.
_REASONS = {
    "status": "{}",
    "expired": "expired on {}",
    "superseded": "superseded by {}",
    "replaced": "replaced by {}",
    "shadowed": "shadowed by this worktree's copy",
    "banner": "marked as obsolete in its text",
    "disabled": "switched off in its front matter",
    "template": "an unfilled template",
    "forgotten_part": "part of its text was forgotten",
    "copy": "an identical copy of {}",
    "split": "read as its entries",
}


class Reason(namedtuple("Reason", "kind detail", defaults=[""])):
    """Why a note is hidden."""

    __slots__ = ()

    def __str__(self) -> str:
        return _REASONS[self.kind].format(self.detail)


PENDING, SHADOWED, SPLIT = Reason("status", "pending"), Reason("shadowed"), Reason("split")


class _Fields(NamedTuple):
    path: str = ""
    body: str = ""
    # Names an entry within its log, and has no "#", "." or slash. Empty when the note is the whole file.
    anchor: str = ""
    # The line on which an entry starts.
    line: int = 0
    # Anchors under which an entry may have been known: its own before a namesake came, and its section's.
    former_anchors: tuple[str, ...] = ()
    # An entry's body repeats the title and the paragraph that introduce it. This leaves them out, if it has any.
    body_without_lead_in: str = ""
    # For an entry's summary: how it begins, and the gist of its headings and lead-in.
    opening: str = ""
    context: str = ""
    # A whole log. Only its entries are recalled, and whatever hides it hides them.
    is_log: bool = False
    name: str = ""
    description: str = ""
    type: str = ""
    status: str = ""
    # ISO dates, or empty. A note is live through the day on which it expires.
    date: str = ""
    expires: str = ""
    tags: tuple[str, ...] = ()
    # From other tools' front matter. Searched like cues, but never written.
    keywords: tuple[str, ...] = ()
    supersedes: tuple[str, ...] = ()
    # A caution to show with the note.
    warning: str = ""
    # The kind of Reason for which the note's text hides it.
    hidden_reason: str = ""

    # The cues in the file, and those in its annotation.
    cues: tuple[str, ...] = ()
    annotated_cues: tuple[str, ...] = ()
    # The digest of the text for which a model wrote the file's cues, and the checksums of those cues.
    cues_for: str = ""
    model_cues: str = ""

    files: tuple[str, ...] = ()
    before: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    errors: tuple[str, ...] = ()
    pinned: bool = False
    # The trigger fields whose values a model wrote, and those that the user emptied.
    model_triggers: tuple[str, ...] = ()
    cleared_triggers: tuple[str, ...] = ()
    # True if it took over triggers from a repository's note. They stay untrusted.
    inherits_from_repository: bool = False

    # Set by the index. `version` differs between notes, and changes with a note's text.
    store: Store = None  # type: ignore[assignment]
    id: str = ""
    hidden: Reason | None = None
    version: str = ""


if not TYPE_CHECKING:
    # At run time it is a plain namedtuple, since importing typing would slow every hook.
    _DEFAULTS = {name: getattr(_Fields, name) for name in _Fields.__annotations__}
    _Fields = namedtuple("Note", _DEFAULTS, defaults=_DEFAULTS.values())


class Note(_Fields):
    __slots__ = ()

    @classmethod
    def from_fields(cls, fields: dict[str, Any]) -> Note:
        """Like `Note(**fields)`, but takes lists, as from JSON."""
        values: dict[str, Any] = {name: tuple(item) if type(item) is list else item for name, item in fields.items()}
        return cls(**values)

    def content_fields(self) -> dict[str, Any]:
        """The fields that have a value, for JSON. Leaves out the note's place, and what the index sets."""
        return {name: value for name, value in self._asdict().items() if value and name not in _NOT_CONTENT}

    @property
    def all_cues(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.cues, *self.annotated_cues)))

    @property
    def sets_triggers(self) -> bool:
        """Whether a person gave it any."""
        return any(getattr(self, field) and field not in self.model_triggers for field in TRIGGERS)

    @property
    def has_untrusted_triggers(self) -> bool:
        return self.store.from_repository or self.inherits_from_repository

    @property
    def reference(self) -> str:
        """What to write in `supersedes`. An entry's has a checksum, which tells it from a later namesake."""
        return f"{self.id}@{self.text_checksum}" if self.anchor else self.id

    @property
    def text_checksum(self) -> str:
        return checksum(*self.own_body.split())

    @property
    def key(self) -> str:
        return key_of(self.path, self.anchor)

    def without_lead_in(self) -> Note:
        """For searching and comparing: the entries of a log share their lead-in, which is also an entry itself."""
        return self._replace(body=self.own_body, body_without_lead_in="", context="") if self.anchor else self

    @property
    def own_body(self) -> str:
        return self.body_without_lead_in or self.body

    @property
    def digest(self) -> str:
        """Changes with what the note says, but not with its cues or status."""
        return checksum(self.name, self.description, self.own_body)

    @property
    def summary(self) -> str:
        """One line: the description, else how the note begins."""
        if self.context:
            # A heading such as "Never do" reverses what an entry says.
            opening = one_line(self.opening, SUMMARY_CHARS - len(self.context) - 11)
            return f'{opening} (under "{self.context}")' if self.name else f"{self.context}: {opening}"
        if self.description or self.opening:
            return self.description or self.opening
        from memory.text.markdown import first_paragraph

        return one_line(first_paragraph(self.body), SUMMARY_CHARS)

    @property
    def text(self) -> str:
        """What Claude reads."""
        is_repeated = " ".join(self.body[:1000].split()).startswith(self.description.rstrip("…"))
        return self.body if is_repeated else f"{self.description}\n\n{self.body}".strip()

    def missing_files(self, store: Store) -> list[str]:
        """Those of its `files` that can match nothing any more. A model's guess at them says nothing of the note."""
        patterns = () if "files" in self.model_triggers else self.files[:_MAX_FILES_CHECKED]
        return [pattern for pattern in patterns if pattern[:1] != "!" and _is_missing(pattern, store)]


def today() -> str:
    return time.strftime("%Y-%m-%d")


def key_of(path: str, anchor: str) -> str:
    return f"{path}#{anchor}" if anchor else path


def split_key(key: str) -> tuple[str, str]:
    """A "#" in a file's own name is always followed by its ending."""
    path, mark, anchor = key.rpartition("#")
    return (path, anchor) if mark and "." not in anchor else (key, "")


def stem_of(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def first_word(value: str) -> str:
    letters = "".join(char if char.isalpha() else " " for char in value[:80].partition(" #")[0])
    return "".join(letters.lower().split()[:1])


def _is_missing(pattern: str, store: Store) -> bool:
    from memory.text.globs import fixed_paths

    project = store.project
    # A slash at the start may stand for the project's root, or for the disk's.
    expanded = os.path.expanduser(pattern) if pattern.startswith("~/") else pattern
    starts = {project.root, os.path.join(project.root, store.package), os.sep if expanded[:1] == "/" else project.root}
    paths = [os.path.normpath(os.path.join(start, path)) for path in fixed_paths(expanded) for start in starts]
    if store.from_repository:
        # A repository must not learn what exists outside it.
        paths = [path for path in paths if project.contains(path) and project.contains(os.path.realpath(path))]
    return bool(paths) and not any(map(os.path.exists, paths))
