"""The compiled modules of one hook, kept in one file beside Python's own cache.

A hook is a few dozen small modules, and finding and opening each of them takes longer than running it. A module whose
source has changed is imported the ordinary way, and so is everything when the bundle is missing or cannot be written.
"""

from __future__ import annotations

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
else:
    # Importing importlib for this class would cost a third of what the bundle saves.
    ModuleSpec = type(__spec__)

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


class Bundle:
    """A finder and a loader, for `sys.meta_path`."""

    def __init__(self, name: str) -> None:
        self._path = os.path.join(
            _PACKAGE, "__pycache__", f"{name}.{sys.implementation.name}-{sys.hexversion:x}.bundle"
        )
        # For each module: its source's path, that file's date and size, and its code.
        self._modules: dict[str, tuple[str, tuple[int, int], bytes]] = {}
        self._lacking: list[str] = []
        try:
            with open(self._path, "rb") as file:
                package, modules = marshal.loads(file.read())
            self._modules.update(modules if package == _PACKAGE else {})
        except (OSError, ValueError, EOFError, TypeError):
            pass

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("memory."):
            return None
        source, stamp, _ = self._modules.get(name, ("", None, b""))
        if stamp is None or stamp != _stamp(source):
            self._lacking.append(name)
            return None
        spec = ModuleSpec(name, self, origin=source)  # type: ignore[arg-type]
        if source.endswith("__init__.py"):
            spec.submodule_search_locations = [os.path.dirname(source)]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        """Python makes an ordinary one."""

    def exec_module(self, module: ModuleType) -> None:
        module.__file__, _, code = self._modules[module.__name__]
        exec(marshal.loads(code), vars(module))

    def save(self) -> None:
        """Add the modules that it lacked."""
        if not self._lacking or sys.dont_write_bytecode or not os.access(os.path.dirname(self._path), os.W_OK):
            return
        for name in self._lacking:
            spec = getattr(sys.modules.get(name), "__spec__", None)
            if spec and spec.origin:
                self._modules[name] = (spec.origin, _stamp(spec.origin), marshal.dumps(spec.loader.get_code(name)))
        draft = f"{self._path}.{os.getpid()}"
        try:
            with open(draft, "wb") as out:
                out.write(marshal.dumps((_PACKAGE, self._modules)))
            os.replace(draft, self._path)
        except OSError:
            os.unlink(draft)


def _stamp(path: str) -> tuple[int, int]:
    try:
        status = os.stat(path)
    except OSError:
        return 0, 0
    return status.st_mtime_ns, status.st_size
