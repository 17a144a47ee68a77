"""Where a project's notes are."""

from __future__ import annotations

import os

from memory.client.folders import auto_memory
from memory.project import PROJECT_STORE, Project, is_inside
from memory.system.checksum import checksum
from memory.system.state import state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from memory.config.keys import Config

SCOPES = ("project", "private", "global", "auto", "other")
WRITABLE_SCOPES = ("private", "project", "global")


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
    ) -> None:
        self.scope, self.writable, self.from_repository = scope, writable, from_repository
        self.path = os.path.realpath(path) if os.path.lexists(path) else os.path.normpath(path)
        self.named_as = path
        # The project that its notes' `files` are in.
        self.project = project
        # For the main checkout's store, as seen from a worktree: the path of the worktree's own.
        self.shadowed_by = shadowed_by

    def may_supersede(self, other: Store) -> bool:
        """A repository's note cannot supersede the user's own."""
        return other.from_repository or not self.from_repository


def find_stores(project: Project, config: Config) -> tuple[list[Store], list[str]]:
    """In order of precedence, whether or not they exist yet; and a message for each place that is refused."""
    auto_folder, is_repositorys, refusals = auto_memory(project)
    places = [store for each in project.with_launch for store in _written_stores(each)]
    places.append(Store("global", state_path("memories"), project, writable=True))
    if auto_folder:
        places.append(Store("auto", auto_folder, project.launch, from_repository=is_repositorys))
    places += [store for each in project.with_launch for store in _other_stores(each, config)]
    stores, links_out = _usable(places)
    return stores, refusals + links_out


def repository_stores(project: Project, config: Config) -> tuple[list[Store], list[str]]:
    """As `find_stores`, but only those that this checkout holds."""
    places = [*_written_stores(project), *_other_stores(project, config)]
    return _usable([store for store in places if store.from_repository and is_inside(store.named_as, project.root)])


def _usable(places: list[Store]) -> tuple[list[Store], list[str]]:
    stores: dict[str, Store] = {}
    refused = {}
    for store in places:
        is_linked = store.path != os.path.normpath(store.named_as)
        if store.from_repository and is_linked and not store.project.may_name(store.path):
            refused[store.path] = store.named_as
        else:
            stores.setdefault(store.path, store)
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


def _written_stores(project: Project) -> Iterator[Store]:
    own = Store("project", os.path.join(project.root, PROJECT_STORE), project, writable=True, from_repository=True)
    yield own
    if project.main_root != project.root:
        path = os.path.join(project.main_root, PROJECT_STORE)
        yield Store("project", path, project, from_repository=True, shadowed_by=own.path)
    yield Store("private", os.path.join(private_folder(project), "memories"), project, writable=True)


def _other_stores(project: Project, config: Config) -> Iterator[Store]:
    own, main = (os.path.join(root, ".claude", "memory") for root in (project.root, project.main_root))
    path = main if os.path.lexists(main) and not os.path.lexists(own) else own
    yield Store("other", path, project, from_repository=True)
    for name in config["retrieval.stores"]:
        store = Store("other", os.path.join(project.root, os.path.expanduser(name)), project)
        # What the user lists in a repository is still the repository's. So is a link on a way from its root.
        starts_inside = not os.path.isabs(os.path.expanduser(name)) and project.holds(os.path.normpath(store.named_as))
        store.from_repository = starts_inside or any(each.holds(store.path) for each in project.with_launch)
        yield store
