"""Which way to a model works on this machine."""

from __future__ import annotations

import os
from contextlib import suppress

from memory.client.folders import USER, settings_files
from memory.client.installation import version_last_used
from memory.config import Config
from memory.config.keys import DEFAULTS
from memory.errors import UserError
from memory.llm.endpoint import find_endpoint
from memory.llm.model import ModelError
from memory.project import Project
from memory.setup.registration import registered_hooks
from memory.system.launching import PACKAGE_PARENT
from memory.system.reading import read_json_object

FIRST_CLIENT_WITH_MODULES = (2, 1, 287)


def pick_transport(config: Config, project: Project, in_force: str) -> str:
    """`in_force` is the transport that the user has chosen or is using, or ""."""
    faults = {"client": client_fault(project), "api": api_fault(config)}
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


def api_fault(config: Config) -> str:
    """Why a call to the API cannot be made from here, or ""."""
    try:
        find_endpoint(config)
    except ModelError as error:
        return str(error)
    return ""


def client_fault(project: Project) -> str:
    """Why Claude Code cannot lend its model, or "" when nothing says so."""
    if not _may_run_as_plugin(project):
        return "Claude Code lends its model only to the plugin, which is not installed or not enabled"
    version = version_last_used(project)
    if version and version < FIRST_CLIENT_WITH_MODULES:
        found, needed = (".".join(map(str, each)) for each in (version, FIRST_CLIENT_WITH_MODULES))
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
            settings = read_json_object(path) if author == USER or project.may_name(path) else {}
            if isinstance(settings.get("enabledPlugins"), dict):
                plugins.update(settings["enabledPlugins"])
            has_plain_hook |= bool(registered_hooks(settings, "UserPromptSubmit"))
    ours = [is_on for name, is_on in plugins.items() if name.startswith("memory-recall@")]
    if ours or has_plain_hook:
        return any(ours)
    # --plugin-dir leaves no mark in any settings file.
    return os.path.exists(os.path.join(PACKAGE_PARENT, "hooks.json"))
