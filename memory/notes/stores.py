"""Where a project's notes are."""

from __future__ import annotations

import os

from memory.errors import UserError
from memory.project import PROJECT_STORE, Project
from memory.system.checksum import checksum
from memory.system.reading import parse_json, read_text
from memory.system.state import claude_dir, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.config import Config

WRITABLE_SCOPES = ("private", "project", "global")
_LONGEST_SLUG = 200


class Store:
    def __init__(self, scope: str, path: str, *, writable: bool = False, from_repository: bool = False) -> None:
        self.scope, self.path, self.writable, self.from_repository = scope, path, writable, from_repository

    def may_supersede(self, other: Store) -> bool:
        """A repository's note cannot supersede the user's own."""
        return other.from_repository or not self.from_repository


def find_stores(project: Project, config: Config) -> list[Store]:
    """In order of precedence, whether or not they exist yet. Refusals join the config's problems."""
    checkouts = dict.fromkeys((project.root, project.main_root))
    private = f"{os.path.basename(project.main_root)[:100]}-{checksum(project.main_root)}"
    listed = [os.path.join(project.root, os.path.expanduser(path)) for path in config["retrieval.stores"]]
    # (scope, path, whether we write there, whether it has to be inside the repository)
    places = [
        *(("project", os.path.join(root, PROJECT_STORE), root == project.root, True) for root in checkouts),
        ("private", state_path("projects", private, "memories"), True, False),
        ("global", state_path("memories"), True, False),
        ("auto", _auto_memory_folder(project), False, False),
        ("other", _first_existing([os.path.join(root, ".claude", "memory") for root in checkouts]), False, True),
        *(("other", path, False, False) for path in listed),
    ]
    stores: dict[str, Store] = {}
    escaping = {}
    for scope, path, writable, must_be_inside in places:
        real = os.path.realpath(path) if os.path.lexists(path) else os.path.normpath(path)
        if must_be_inside and not project.holds(real):
            escaping[real] = path
        elif real not in stores:
            from_repository = scope in ("project", "other") and project.holds(real)
            stores[real] = Store(scope, real, writable=writable, from_repository=from_repository)
    config.problems += [
        f"{path} is ignored: it links out of the repository. To read it, list it in your own retrieval.stores"
        for real, path in escaping.items()
        if real not in stores
    ]
    return list(stores.values())


def client_folder(launch_folder: str) -> str:
    """Where Claude Code keeps the transcripts and auto memory of conversations that start in this folder."""
    slug = "".join(
        char if char.isascii() and char.isalnum() else "--" if char > "\uffff" else "-" for char in launch_folder
    )
    if len(slug) > _LONGEST_SLUG:
        slug = f"{slug[:_LONGEST_SLUG]}-{_javascript_hash(launch_folder)}"
    return os.path.join(claude_dir(), "projects", slug)


def client_settings_paths(project: Project) -> list[str]:
    """Claude Code's settings files, the one that wins first."""
    local, shared = (os.path.join(project.root, ".claude", name) for name in ("settings.local.json", "settings.json"))
    return [local, shared, os.path.join(claude_dir(), "settings.json")]


def _auto_memory_folder(project: Project) -> str:
    for path in filter(os.path.exists, client_settings_paths(project)):
        try:
            text = read_text(path)
            settings = parse_json(text) if "autoMemoryDirectory" in text else None
        except UserError:
            # It is Claude Code's file, not ours; `memory doctor` reports it.
            continue
        folder = settings.get("autoMemoryDirectory") if isinstance(settings, dict) else None
        if isinstance(folder, str) and folder and folder.isprintable():
            return os.path.join(project.root, os.path.expanduser(folder))
    return os.path.join(client_folder(project.launch_folder), "memory")


def _first_existing(paths: list[str]) -> str:
    return next(filter(os.path.lexists, paths), paths[0])


def _javascript_hash(text: str) -> str:
    value = 0
    for unit in memoryview(text.encode("utf-16", "surrogatepass")).cast("H")[1:]:
        value = (value * 31 + unit) % 2**32
    value, digits = min(value, 2**32 - value), ""
    while value or not digits:
        value, digit = divmod(value, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits
