"""Where a project's notes are."""

from __future__ import annotations

import json
import os

from memory.claude.settings import auto_memory
from memory.errors import UserError
from memory.files import read_json_object
from memory.project import PROJECT_STORE, Project, is_inside
from memory.state import checksum, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memory.config import Config

SCOPES = ("project", "private", "global", "auto", "other")
WRITABLE_SCOPES = ("private", "project", "global")
# In a project's private folder: the project's path, by which `doctor` finds notes that a move left behind.
ORIGIN_FILE = "project-path.txt"


class Store:
    def __init__(
        self,
        scope: str,
        path: str,
        project: Project,
        *,
        writable: bool = False,
        from_repository: bool = False,
        shadowed_by: str = "",
        pattern: str = "",
        is_package: bool = False,
    ) -> None:
        self.scope, self.writable, self.from_repository = scope, writable, from_repository
        self.path = os.path.realpath(path) if os.path.lexists(path) else os.path.normpath(path)
        self.named_as = path
        # The project that its notes' `files` are in.
        self.project = project
        # For the main checkout's store, as seen from a worktree: the path of the worktree's own.
        self.shadowed_by = shadowed_by
        # A glob from `path`, which picks its files. Without one, `path` is a folder that is read whole, or one file.
        self.pattern = pattern
        # Lists of globs that take files out, each with the folder that they start from.
        self.exclusions: list[tuple[str, list[str]]] = []
        # A package's store is in use only while Claude works in it.
        self.is_package, self.is_auto_memory = is_package, False

    @property
    def place(self) -> str:
        """Its path or its glob, which no other store has."""
        return os.path.join(self.path, self.pattern) if self.pattern else self.path

    def may_supersede(self, other: Store) -> bool:
        """A repository's note cannot supersede the user's own."""
        return other.from_repository or not self.from_repository


class Choices:
    """Paths and globs from the project's root, or absolute ones. Unknown keys in the file are kept."""

    def __init__(self, path: str) -> None:
        self.path, self._document = path, read_json_object(path)
        self.added, self.removed = self._names("added"), self._names("removed")

    def as_text(self) -> str:
        return json.dumps({**self._document, "added": self.added, "removed": self.removed}, indent=2) + "\n"

    def _names(self, key: str) -> list[str]:
        names = self._document.get(key, [])
        if not isinstance(names, list) or not all(isinstance(name, str) and name.isprintable() for name in names):
            raise UserError(f'its "{key}" must be a list of paths')
        return names


def find_stores(project: Project, config: Config) -> tuple[list[Store], list[str]]:
    """In order of precedence, whether or not they exist yet; and a message for each place that is refused."""
    auto_folder, is_repositorys, refusals = auto_memory(project)
    places = [store for each in project.with_launch for store in _written_stores(each)]
    places.append(Store("global", state_path("memories"), project, writable=True))
    if auto_folder:
        places.append(Store("auto", auto_folder, project.launch, from_repository=is_repositorys))
    for each in project.with_launch:
        places += _as_chosen(_other_stores(each, config), each, refusals)
    places += _package_stores(project)
    stores, links_out = _usable(places, project, config)
    return stores, refusals + links_out


def repository_stores(project: Project, config: Config, packages: list[str]) -> tuple[list[Store], list[str]]:
    """As `find_stores`, but only those that this checkout holds, with its packages' stores at these paths."""
    places = [*_written_stores(project), *_other_stores(project, config)]
    places += [_package_store(path, project) for path in packages]
    held = [store for store in places if store.from_repository and is_inside(store.named_as, project.root)]
    return _usable(held, project, config)


def _usable(places: list[Store], project: Project, config: Config) -> tuple[list[Store], list[str]]:
    stores: dict[str, Store] = {}
    refused = {}
    for store in places:
        is_linked = store.path != os.path.normpath(store.named_as)
        if store.from_repository and is_linked and not store.project.may_name(store.path):
            refused[store.path] = store.named_as
        else:
            stores.setdefault(store.place, store).is_auto_memory |= store.scope == "auto"
    if config["retrieval.exclude"]:
        for store in stores.values():
            store.exclusions = _exclusions(store, project, config)
    refusals = [
        f"{name} is ignored: it links out of the repository, or into its .git or .env."
        " To read it, list its real path in your own retrieval.stores"
        for path, name in refused.items()
        if path not in stores
    ]
    return list(stores.values()), refusals


def private_folder(project: Project) -> str:
    """The user's own files for this project. Its name is part of the stored format."""
    return state_path("projects", f"{os.path.basename(project.main_root)[:100]}-{checksum(project.main_root)}")


def choices_path(project: Project) -> str:
    return os.path.join(private_folder(project), "stores.json")


def listed_store(name: str, project: Project) -> Store:
    """For a folder, file or glob, from the project's root."""
    path = os.path.join(project.root, os.path.expanduser(name))
    if project.main_root != project.root and not os.path.lexists(path):
        # A worktree lacks the files that git ignores.
        in_main = os.path.join(project.main_root, os.path.expanduser(name))
        path = in_main if os.path.lexists(in_main) else path
    pattern: list[str] = []
    # The glob starts at the first part that is one. A real name may have brackets too.
    while any(mark in path for mark in "*?[{") and not os.path.lexists(path):
        path, part = os.path.split(path.rstrip("/" + os.sep))
        pattern.insert(0, part)
    store = Store("other", path, project, pattern="/".join(pattern))
    # What the user lists in a repository is still the repository's. So is a link on a way from its root.
    is_from_home = os.path.isabs(os.path.expanduser(name)) and project.holds(os.path.expanduser("~"))
    starts_inside = not is_from_home and project.holds(os.path.normpath(store.named_as))
    store.from_repository = starts_inside or any(each.holds(store.path) for each in project.with_launch)
    return store


def _written_stores(project: Project) -> Iterator[Store]:
    own = Store("project", os.path.join(project.root, PROJECT_STORE), project, writable=True, from_repository=True)
    yield own
    if project.main_root != project.root:
        path = os.path.join(project.main_root, PROJECT_STORE)
        yield Store("project", path, project, from_repository=True, shadowed_by=own.path)
    yield Store("private", os.path.join(private_folder(project), "memories"), project, writable=True)


def _other_stores(project: Project, config: Config) -> list[Store]:
    return [listed_store(name, project) for name in (os.path.join(".claude", "memory"), *config["retrieval.stores"])]


def _as_chosen(stores: list[Store], project: Project, refusals: list[str]) -> list[Store]:
    """After this user's `memory stores add` and `remove`."""
    if not os.path.exists(choices_path(project)):
        return stores
    try:
        choices = Choices(choices_path(project))
    except UserError as error:
        refusals.append(f"{choices_path(project)} is ignored: {error}")
        return stores
    removed = {project.in_main_checkout(listed_store(name, project).place) for name in choices.removed}
    stores += [listed_store(name, project) for name in choices.added]
    return [store for store in stores if project.in_main_checkout(store.place) not in removed]


def _package_stores(project: Project) -> Iterator[Store]:
    """Those on the way from the root to where Claude began, and to where it is."""
    for each in (project.launch, project):
        folder = each.root
        for name in each.folder[len(each.root) :].split(os.sep):
            if name in ("node_modules", ".git"):
                break
            folder = os.path.join(folder, name)
            path = os.path.join(folder, PROJECT_STORE)
            if name and os.path.isdir(path):
                yield _package_store(path, each)


def _package_store(path: str, project: Project) -> Store:
    return Store("project", path, project, writable=True, from_repository=True, is_package=True)


def _exclusions(store: Store, project: Project, config: Config) -> list[tuple[str, list[str]]]:
    """A repository's globs apply to its own files alone, and cannot undo the user's."""
    found, own = [], list(config["retrieval.exclude"])
    for author, patterns in config.repository_exclusions:
        own = own[: -len(patterns)]
        if store.from_repository:
            found += [(root, patterns) for root in author if is_inside(store.path, root)]
    own = [os.path.expanduser(pattern) for pattern in own]
    roots = {root for each in (project, project.launch) for root in (each.root, each.main_root)}
    # As in .gitignore, a slash at the start may also stand for the project's root.
    found += [(root, own) for root in sorted(roots)]
    # On Windows each drive is a root of its own.
    drive, absolute = os.path.splitdrive(store.path)[0], map(os.path.splitdrive, filter(os.path.isabs, own))
    found.append((drive + os.sep, [rest for start, rest in absolute if not start or is_inside(start, drive)]))
    return [(root, patterns) for root, patterns in found if patterns]
