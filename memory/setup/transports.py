"""Which way to a model works on this machine."""

from __future__ import annotations

import os
from contextlib import suppress

from memory.claude.installation import (
    FIRST_VERSION_WITH_MODULES,
    allows_only_managed_hooks,
    dotted,
    our_plugins,
    version_last_used,
)
from memory.claude.settings import read_settings, settings_files
from memory.config import DEFAULTS, Config
from memory.errors import UserError
from memory.llm.connecting import uses_client
from memory.llm.http import find_endpoint
from memory.llm.model import ModelError
from memory.project import Project
from memory.setup.features import Feature
from memory.setup.registration import registered_hooks
from memory.system.launching import is_plugin_folder


def pick_transport(config: Config, project: Project, in_force: str) -> str:
    """`in_force` is the transport that the user has chosen or is using, or ""."""
    faults = {"client": _client_fault(project), "api": _api_fault(config)}
    # The plugin's own key is hidden from commands, so a choice of the API may work although it cannot be seen to.
    if in_force == "api" or (in_force == "client" and not faults["client"]):
        return in_force
    # Prompts that are meant for the user's own endpoint must go nowhere else.
    choices = ["api"] if _has_own_endpoint(config) else ["client", "api"]
    # ANTHROPIC_API_KEY is no such sign: it may be one that the user has declined in Claude Code.
    if os.environ.get("MEMORY_RECALL_API_KEY", "").strip():
        choices.reverse()
    for transport in choices:
        if not faults[transport]:
            return transport
    causes = "; and ".join(faults[transport] for transport in choices)
    raise UserError(f"nothing was changed, since no model can be reached: {causes}. --transport overrules this")


def fault_of(feature: Feature, config: Config, project: Project) -> str:
    """Why the feature cannot reach a model by the transport that it has, or "" when nothing says so."""
    return _client_fault(project) if uses_client(config, feature.caller) else _api_fault(config)


def fix_for(feature: Feature, config: Config) -> str:
    name, other = feature.name, "api" if uses_client(config, feature.caller) else "client"
    return f"mend that cause, try `memory enable {name} --transport {other}`, or run `memory disable {name}`"


def _api_fault(config: Config) -> str:
    try:
        find_endpoint(config)
    except ModelError as error:
        return str(error)
    return ""


def _client_fault(project: Project) -> str:
    if not _may_run_as_plugin(project):
        return "Claude Code lends its model only to the plugin, which is not installed or not enabled"
    if allows_only_managed_hooks():
        return "Claude Code lends its model to no plugin while the managed settings have allowManagedHooksOnly"
    version = version_last_used(project)
    if version and version < FIRST_VERSION_WITH_MODULES:
        found, needed = dotted(version), dotted(FIRST_VERSION_WITH_MODULES)
        return f"Claude Code lends its model from version {needed}, and the last conversation here ran in {found}"
    return ""


def _has_own_endpoint(config: Config) -> bool:
    is_moved = config["retrieval.judge.base_url"].rstrip("/") != DEFAULTS["retrieval.judge.base_url"]
    return bool(is_moved or config["retrieval.judge.model"] in config["models"])


def _may_run_as_plugin(project: Project) -> bool:
    plugins: dict[str, object] = {}
    has_plain_hook = False
    for path, author in reversed(settings_files(project).items()):
        with suppress(UserError):
            settings = read_settings(path, author, project)
            plugins.update(our_plugins(settings))
            has_plain_hook |= bool(registered_hooks(settings, "UserPromptSubmit"))
    if plugins or has_plain_hook:
        return any(plugins.values())
    # --plugin-dir leaves no mark in any settings file.
    return is_plugin_folder()
