"""Importing a module, and all of ours that it imports, from one file beside Python's own cache.

A hook is a few dozen small modules, and finding and opening each takes longer than running it. When a source has
changed, or the bundle is missing or cannot be written, the import is an ordinary one.
"""

import marshal
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType

    # Each module's name, its source's path, that file's date and size, and its code; in the order in which they ran.
    Bundle = list[tuple[str, str, tuple[int, int], CodeType]]

_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def import_bundled(name: str) -> "ModuleType":
    if name not in sys.modules:
        loaded = _our_modules()
        # What an import adds depends on what is there already.
        path = os.path.join(_PACKAGE, "__pycache__", f"{name}.after-{len(loaded)}.{sys.hexversion:x}.bundle")
        _run(_current_bundle(path))
        if name not in sys.modules:
            __import__(name)
            _save(path, [each for each in _our_modules() if each not in loaded])
    return sys.modules[name]


def _our_modules() -> "list[str]":
    return [name for name in sys.modules if name.startswith("memory.")]


def _current_bundle(path: str) -> "Bundle":
    try:
        with open(path, "rb") as file:
            package, bundle = marshal.loads(file.read())
        return bundle if package == _PACKAGE and all(_stamp(source) == stamp for _, source, stamp, _ in bundle) else []
    except (OSError, ValueError, EOFError, TypeError):
        return []


def _run(bundle: "Bundle") -> None:
    for name, source, _, code in bundle:
        if name not in sys.modules:
            module = sys.modules[name] = type(sys)(name)
            module.__file__ = source
            if source.endswith("__init__.py"):
                module.__path__ = [os.path.dirname(source)]
            try:
                exec(code, vars(module))
            except BaseException:
                del sys.modules[name]
                raise
    for name, *_ in bundle:
        package, _, child = name.rpartition(".")
        setattr(sys.modules.get(package) or __import__(package, fromlist=[child]), child, sys.modules[name])


def _save(path: str, names: "list[str]") -> None:
    if sys.dont_write_bytecode:
        return
    draft = f"{path}.{os.getpid()}"
    try:
        with open(draft, "wb") as file:
            loaders = [(name, vars(sys.modules[name])["__loader__"]) for name in names]
            bundle = [(name, each.path, _stamp(each.path), each.get_code(name)) for name, each in loaders]
            file.write(marshal.dumps((_PACKAGE, bundle)))
        os.replace(draft, path)
    except OSError:
        if os.path.exists(draft):
            os.unlink(draft)


def _stamp(path: str) -> "tuple[int, int]":
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size
