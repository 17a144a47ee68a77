"""One note. It may be a whole file, or one entry of a longer one."""

from __future__ import annotations

import os

from memory.state import checksum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.reasons import Reason
    from memory.notes.stores import Store

_MOST_FILES_CHECKED = 50


class Note:
    # The index sets these. `version` tells this note, as it now reads, from every other.
    store: Store
    id: str
    hidden: Reason | None
    version: str

    def __init__(self, path: str, body: str = "", anchor: str = "") -> None:
        self.path, self.body = path, body
        # Names the entry within its file, with no "#", "." or slash in it; "" when the note is the whole file.
        self.anchor = anchor
        # Where an entry starts. It is no part of what the entry is, since the others move it.
        self.line = 0
        # A whole file that is recalled as its entries. What hides it hides them.
        self.is_log = False
        self.name = self.description = self.type = self.status = ""
        # ISO dates. A note is live through the day on which it expires.
        self.date = self.expires = ""
        self.tags: list[str] = []
        self.cues: list[str] = []
        # From other tools' front matter. Searched as cues are, but never written.
        self.keywords: list[str] = []
        self.supersedes: list[str] = []
        # When it asks to be given: on these paths or globs, before these commands, and at every start.
        self.files: list[str] = []
        self.before: list[str] = []
        self.avoid: list[str] = []
        self.errors: list[str] = []
        self.pinned = False
        # The trigger fields whose values a model wrote.
        self.model_triggers: list[str] = []
        # The digest of the text that a model wrote the cues for; "" when they are the author's own.
        self.cues_for = ""
        # A checksum of each cue that a model wrote, with spaces between. Any other cue is a person's.
        self.model_cues = ""
        # Why Claude should take care with it.
        self.warning = ""
        # The kind of reason for which its own text hides it.
        self.hidden_reason = ""

    @property
    def key(self) -> str:
        return key_of(self.path, self.anchor)

    @property
    def digest(self) -> str:
        """Changes with what the note says, but not with its cues or status."""
        return checksum(self.name, self.description, self.body)

    @property
    def summary(self) -> str:
        """The description, else the opening paragraph. An entry's has its title first, as it has no file to name it."""
        if self.description:
            return self.description
        from memory.notes.opening import first_words

        return first_words(self.body, self.name if self.anchor else "", is_entry=bool(self.anchor))

    @property
    def text(self) -> str:
        """What Claude reads."""
        is_repeated = " ".join(self.body[:1000].split()).startswith(self.description.rstrip("…"))
        return self.body if is_repeated else f"{self.description}\n\n{self.body}".strip()

    def missing_files(self, store: Store) -> list[str]:
        return [name for name in self.files[:_MOST_FILES_CHECKED] if name[:1] != "!" and _is_missing(name[:500], store)]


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


def _is_missing(name: str, store: Store) -> bool:
    """`name` may be a pattern, or end in a line number or anchor."""
    drive, rest = os.path.splitdrive(os.path.expanduser(name) if name.startswith("~/") else name)
    name = drive + rest
    forms = [name, drive + rest.partition("#")[0].partition(":")[0]]
    # Walking a tree to match a pattern could take any time, so only its fixed folder is checked.
    forms += [os.path.dirname(name.partition(mark)[0]) for mark in "*?{" if mark in name]
    project = store.project
    paths = [os.path.normpath(os.path.join(project.root, form)) for form in forms]
    if store.from_repository:
        # A repository does not get to learn what exists outside it.
        paths = [path for path in paths if project.holds(path) and project.holds(os.path.realpath(path))]
    return bool(paths) and not any(map(os.path.exists, paths))
