"""Where a project's notes are."""

from __future__ import annotations

import json
import os

from memory.claude.settings import auto_memory
from memory.config import Config, Problem
from memory.errors import UserError
from memory.files import is_absent, read_json_object
from memory.project import PROJECT_STORE, Project, is_inside
from memory.state import checksum, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    # Lists of globs, each with the folder that it starts from.
    Exclusions = tuple[tuple[str, tuple[str, ...]], ...]

SCOPES = ("project", "private", "global", "auto", "other")
WRITABLE_SCOPES = ("private", "project", "global")
CHOICES_FILE = "stores.json"


class Store:
    """A folder that is read to any depth, one file, or the files that a glob picks in a folder. Never changed."""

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
        is_auto_memory: bool = False,
        exclusions: Exclusions = (),
    ) -> None:
        self.scope, self.writable, self.from_repository = scope, writable, from_repository
        self.path = os.path.realpath(path) if os.path.lexists(path) else os.path.normpath(path)
        self.named_as = path
        # The project in which its notes' `files` are.
        self.project = project
        # For the main checkout's store, as seen from a worktree: the path of the worktree's own.
        self.shadowed_by = shadowed_by
        # A glob that starts at `path`.
        self.pattern = pattern
        # A package's store is in use only while Claude works in that package.
        self.is_package = is_package
        self.is_auto_memory, self.exclusions = is_auto_memory, exclusions

    def replace(self, **changes: object) -> Store:
        copy = Store.__new__(Store)
        vars(copy).update(vars(self), **changes)
        return copy

    @property
    def place(self) -> str:
        """Its path or its glob, which no other store has."""
        return os.path.join(self.path, self.pattern) if self.pattern else self.path

    @property
    def package(self) -> str:
        """Its package's path from the project's root, with a closing slash; or ""."""
        folder = os.path.relpath(os.path.dirname(self.named_as), self.project.root) if self.is_package else ""
        return folder and folder.replace(os.sep, "/") + "/"

    @property
    def is_outside(self) -> bool:
        """The global store, or a folder elsewhere. Its notes were not written for this project."""
        return self.scope in ("global", "other") and not self.from_repository

    def may_supersede(self, other: Store) -> bool:
        """A repository's note cannot supersede the user's own."""
        return other.from_repository or not self.from_repository


class Choices:
    """What `memory stores add` and `remove` save: paths and globs, from the project's root or absolute."""

    def __init__(self, path: str) -> None:
        self.path, self._document = path, read_json_object(path, unique_keys=True)
        self.added, self.removed = self._names("added"), self._names("removed")

    def as_text(self) -> str:
        """Unknown keys in the file are kept."""
        return json.dumps({**self._document, "added": self.added, "removed": self.removed}, indent=2) + "\n"

    def _names(self, key: str) -> list[str]:
        names = self._document.get(key, [])
        if not isinstance(names, list) or not all(isinstance(name, str) and name.isprintable() for name in names):
            raise UserError(f'its "{key}" must be a list of paths')
        return names


def find_stores(project: Project, config: Config) -> tuple[list[Store], list[Problem]]:
    """In order of precedence, whether or not they exist yet; and a problem for each place that is refused."""
    auto_folder, is_from_repository, refused_settings = auto_memory(project)
    problems = [
        Problem(
            f"{path}: autoMemoryDirectory is ignored, since a repository may only name folders inside itself",
            "remove it from that file, and run `memory stores add` with that folder if you want it read",
        )
        for path in refused_settings
    ]
    places = [store for owner in project.with_launch for store in _standard_stores(owner)]
    places.append(Store("global", state_path("memories"), project, writable=True))
    if auto_folder:
        places.append(Store("auto", auto_folder, project.launch, from_repository=is_from_repository))
    for owner in project.with_launch:
        try:
            places += _with_choices(_other_stores(owner, config), owner)
        except UserError as error:
            cause = f"{choices_path(owner)}: {error}, so the stores that it may add or remove are not used"
            fix = "correct that file, or delete it and repeat `memory stores add` and `remove`"
            problems.append(Problem(cause, fix, stops_recall=True))
    stores, links_out = _usable([*places, *_package_stores(project)], config)
    return stores, problems + links_out


def repository_stores(project: Project, config: Config, packages: list[str]) -> tuple[list[Store], list[Problem]]:
    """Like `find_stores`, but only those in this checkout, with its packages' stores at these paths."""
    places = [*_standard_stores(project), *_other_stores(project, config)]
    places += [_package_store(path, project) for path in packages]
    in_checkout = [store for store in places if store.from_repository and is_inside(store.named_as, project.root)]
    return _usable(in_checkout, config)


def with_exclusions(store: Store, config: Config) -> Store:
    """A repository's config applies to its own files alone, and cannot undo the user's."""
    exclusions: list[tuple[str, tuple[str, ...]]] = []
    for repository, patterns in config.exclusions:
        roots = _roots(repository) if repository else []
        if repository and not (store.from_repository and any(is_inside(store.path, root) for root in roots)):
            continue
        if patterns is None:
            return store.replace(exclusions=((store.path, ("**",)),))
        groups: dict[str, tuple[str, ...]] = {}
        for pattern in patterns:
            glob = pattern.removeprefix("!")
            starts = [(root, glob) for root in roots] if repository else _starts(glob, store)
            for folder, rest in dict(starts).items():
                # With the closing slash, a pattern that matches a folder excludes everything below it.
                groups[folder] = (*groups.get(folder, ()), f"{pattern.removesuffix(glob)}{rest}/")
        exclusions += groups.items()
    return store.replace(exclusions=tuple(exclusions))


def private_folder(project: Project) -> str:
    return private_folder_at(project.main_root)


def private_folder_at(root: str) -> str:
    """The user's own files for the project at this path. Its name is part of the stored format."""
    return state_path("projects", f"{os.path.basename(root)[:100]}-{checksum(root)}")


def choices_path(project: Project) -> str:
    return os.path.join(private_folder(project), CHOICES_FILE)


def listed_store(name: str, project: Project) -> Store:
    """For a folder, file or glob, from the project's root."""
    if "/" not in name and "\\]" not in name:
        # As a teammate on Windows writes it.
        name = name.replace("\\", os.sep)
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
    # What the user lists in a repository is still the repository's, and so is the target of a link in it.
    is_from_home = os.path.isabs(os.path.expanduser(name)) and project.contains(os.path.expanduser("~"))
    starts_inside = not is_from_home and project.contains(os.path.normpath(path))
    ends_inside = any(owner.contains(store.path) for owner in project.with_launch)
    return store.replace(from_repository=starts_inside or ends_inside)


def _usable(places: list[Store], config: Config) -> tuple[list[Store], list[Problem]]:
    """One store for each place, and none that a repository has linked to somewhere that it may not name."""
    stores: dict[str, Store] = {}
    refused = {}
    for store in places:
        is_linked = store.path != os.path.normpath(store.named_as)
        if store.from_repository and is_linked and not store.project.may_name(store.path):
            refused[store.path] = store.named_as
            continue
        first = stores.setdefault(store.place, with_exclusions(store, config))
        if store.scope == "auto":
            stores[store.place] = first.replace(is_auto_memory=True)
    problems = [
        Problem(
            f"{name} is ignored: it links out of the repository, or into its .git or .env",
            "remove the link, or add its real path to your own retrieval.stores if you want it read",
        )
        for path, name in refused.items()
        if path not in stores
    ]
    return list(stores.values()), problems


def _standard_stores(project: Project) -> Iterator[Store]:
    own = Store("project", os.path.join(project.root, PROJECT_STORE), project, writable=True, from_repository=True)
    yield own
    if project.main_root != project.root:
        path = os.path.join(project.main_root, PROJECT_STORE)
        yield Store("project", path, project, from_repository=True, shadowed_by=own.path)
    yield Store("private", os.path.join(private_folder(project), "memories"), project, writable=True)


def _other_stores(project: Project, config: Config) -> list[Store]:
    # A name with "!" is in `config.exclusions`.
    names = [name for name in config["retrieval.stores"] if not name.startswith("!")]
    return [listed_store(name, project) for name in (os.path.join(".claude", "memory"), *names)]


def _with_choices(stores: list[Store], project: Project) -> list[Store]:
    """After this user's `memory stores add` and `remove`."""
    if is_absent(choices_path(project)):
        return stores
    choices = Choices(choices_path(project))
    removed = {project.in_main_checkout(listed_store(name, project).place) for name in choices.removed}
    stores += [listed_store(name, project) for name in choices.added]
    return [store for store in stores if project.in_main_checkout(store.place) not in removed]


def _package_stores(project: Project) -> Iterator[Store]:
    """Those between the root and the folder where Claude Code was started, or where Claude is now."""
    for owner in (project.launch, project):
        folder = owner.root
        for name in owner.folder[len(owner.root) :].split(os.sep):
            if name in ("node_modules", ".git"):
                break
            folder = os.path.join(folder, name)
            path = os.path.join(folder, PROJECT_STORE)
            if name and os.path.isdir(path):
                yield _package_store(path, owner)


def _package_store(path: str, project: Project) -> Store:
    return Store("project", path, project, writable=True, from_repository=True, is_package=True)


def _roots(project: Project) -> list[str]:
    return sorted({root for owner in (project, project.launch) for root in (owner.root, owner.main_root)})


def _starts(glob: str, store: Store) -> list[tuple[str, str]]:
    """Each folder from which one of the user's globs may start, with the glob from there."""
    roots, rest = _roots(store.project), glob
    if glob[:2] in ("~/", "~\\"):
        home = os.path.expanduser("~")
        return [(home, glob[1:]), (os.path.realpath(home), glob[1:])]
    while rest[:3] in ("../", "..\\"):
        rest = rest[3:]
    if rest != glob:
        return [(os.path.normpath(os.path.join(root, glob.removesuffix(rest))), "/" + rest) for root in roots]
    # As in .gitignore, a slash at the start may also stand for the project's root.
    starts = [(root, glob) for root in roots]
    if os.path.isabs(glob):
        drive, rest = os.path.splitdrive(glob)
        starts.append(((drive or os.path.splitdrive(store.path)[0]) + os.sep, rest))
    elif not store.from_repository and (glob.startswith("**") or ("*" in glob and "/" not in glob)):
        # It applies in any folder, so also in a store outside the project.
        starts.append((os.path.dirname(store.path) if os.path.isfile(store.path) else store.path, glob))
    return starts
