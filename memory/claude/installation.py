# TRANSITION
# ruff: noqa
from memory.claude.install import FIRST_VERSION_WITH_MODULES, allows_only_managed_hooks, dotted, our_plugins
from memory.claude.install import version_on_path


def version_last_used(project: object) -> tuple[int, ...]:
    return version_on_path()
