"""The one question that turns the judge and enrichment on. The user's config file is the only record of a yes or no.

The plugin's module starts `handle` at the start of an interactive session, and shows its question in a dialog.
The hook calls `offer` where there is no dialog, so this module imports little at the top.
"""

from __future__ import annotations

import os

from memory.claude.events import parse_event
from memory.claude.settings import USER, settings_files
from memory.config import Config, load_config
from memory.config_edit import change_settings, own_settings
from memory.errors import UserError
from memory.files import read_json_object
from memory.project import Project, find_project
from memory.state import checksum, first_time, state_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The first is preselected, so a stray Enter is no consent.
_OPTIONS = ("Not now", "Yes", "No")
_TIMES_ASKED = 3
_JUDGE, _ENRICH = "retrieval.judge.enabled", "curation.auto_enrich"
_OFFER = (
    "Haiku can pick your notes and write their triggers, in place of matching words."
    " To turn that on, use /memory-recall:setup, or run `memory enable judge` and `memory enable enrich`"
)
# The events at which a hook in Claude Code's settings can supply or replace a dialog's answer.
_ANSWERING_EVENTS = ("PreToolUse", "PermissionRequest", "PostToolUse")


def offer(config: Config) -> str:
    """Where no dialog can ask, one line gives the command instead, once."""
    return _OFFER if _is_undecided(config) and first_time("offer") else ""


def handle(payload: dict[str, Any]) -> dict[str, str]:
    event = parse_event(payload)
    project = find_project(event.folder, event.launch_folder)
    config = load_config(project)
    if not _is_undecided(config):
        return {}
    if _repository_could_answer(project):
        return _screen_line(_OFFER) if first_time("offer") else {}
    if not any(first_time("question", str(number)) for number in range(_TIMES_ASKED)):
        return {}
    from memory.llm.claude_code import ask_user

    answer = ask_user(_question(config, project), _OPTIONS)
    if answer == "No":
        change_settings({_JUDGE: False})
        return _screen_line("search alone picks your notes. /memory-recall:setup can change that later")
    if answer != "Yes":
        return {}
    change_settings({_JUDGE: True, _ENRICH: True})
    config = load_config(project)
    exception = "" if config[_JUDGE] else f", except here, where {config.sources[_JUDGE]} turns the judge off"
    return _screen_line(f"Haiku now picks your notes{exception}. /memory-recall:setup can turn that off")


def stop_asking() -> None:
    """For a user who has just turned the judge off, which leaves no key in the config file."""
    first_time("offer")
    for number in range(_TIMES_ASKED):
        first_time("question", str(number))


def is_done_asking() -> bool:
    return os.path.exists(state_path("notices", checksum("question", str(_TIMES_ASKED - 1))))


def _is_undecided(config: Config) -> bool:
    try:
        return config["retrieval.enabled"] and not config.is_endpoint_in_doubt and _JUDGE not in own_settings()
    except UserError:
        return False


def _question(config: Config, project: Project) -> str:
    from memory.llm.features import ENRICH, JUDGE, route_for

    routes = (route_for(feature, config, project) for feature in (JUDGE, ENRICH))
    places = dict.fromkeys(
        "through Claude Code, and draws on your plan" if route.transport == "client" else f"to {route.destination}"
        for route in routes
    )
    return (
        "memory-recall can have Haiku pick the notes for each prompt, and write their triggers."
        " That sends your prompts, the recent turns and the text of your notes, with recognisable secrets removed."
        f" It goes {' and '.join(places)}. Each prompt waits for one short call. Turn this on for all your projects?"
    )


def _repository_could_answer(project: Project) -> bool:
    """Whether the project's settings have a hook that would hear the dialog, which is a call of AskUserQuestion."""
    names: list[str] = []
    try:
        for path, author in settings_files(project).items():
            # Not `read_settings`, which skips a file that is a link to a private place. Claude Code follows that link.
            hooks = {} if author == USER else read_json_object(path).get("hooks", {})
            for event in _ANSWERING_EVENTS:
                for group in hooks.get(event, []):
                    names += map(str.strip, group.get("matcher", "").replace(",", "|").split("|"))
    except (UserError, AttributeError, TypeError):
        return True
    # Anything but a tool's plain name is a pattern, and may match.
    return any(name == "AskUserQuestion" or not name.replace("-", "_").isidentifier() for name in names)


def _screen_line(text: str) -> dict[str, str]:
    return {"systemMessage": text}
