"""The features that call a model: what each sends, where that goes from this machine, and what it costs."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memory.claude import install
from memory.claude.settings import read_settings, settings_files
from memory.config import Config
from memory.errors import UserError
from memory.llm.claude_code import is_module_loaded
from memory.llm.connect import CLIENT, choose_transport, has_own_endpoint
from memory.llm.http import find_endpoint
from memory.llm.model import ModelError, dollars
from memory.project import Project


class Feature(NamedTuple):
    name: str
    title: str
    switch: str
    transport_key: str
    sends: str
    calls: str
    # Of a full-sized call, at four characters to a token.
    tokens_in: int
    tokens_out: int


class Route(NamedTuple):
    """How a feature reaches its model, in words for the user. `problem` and `fix` are empty if nothing is wrong."""

    transport: str
    destination: str
    cost: str
    problem: str
    fix: str


JUDGE = Feature(
    "judge",
    "the judge",
    "retrieval.judge.enabled",
    "retrieval.judge.transport",
    "each prompt, the recent turns, and up to 2,000 characters of each candidate note",
    "Each prompt waits for one call",
    3700,
    20,
)
CAPTURE = Feature(
    "capture",
    "capture",
    "curation.auto_capture",
    "curation.transport",
    "your and Claude's messages, without tool calls or their output, the start of ten related notes, and all of a"
    " note that a new one would replace. A session that is open or resumed while it is on is sent from its start,"
    " once it has ended, and no other is",
    "One call for each stretch of a session, and one or more to check each note drafted, in the background",
    5500,
    300,
)
ENRICH = Feature(
    "enrich",
    "enrichment",
    "curation.auto_enrich",
    "curation.transport",
    "up to 2,500 characters of each note that lacks cues or triggers, from every store in use",
    "One call for every 8 such notes, in the background",
    5500,
    900,
)
FEATURES = {feature.name: feature for feature in (JUDGE, CAPTURE, ENRICH)}


def route_for(feature: Feature, config: Config, project: Project) -> Route:
    client_problem, client_fix = _client_problem(project)
    transport = choose_transport(config, feature.transport_key, assume_module=not client_problem)
    cost = _cost(feature, config, transport)
    if transport == CLIENT:
        destination = "the same place as Claude Code's own requests, on its login"
        return Route(transport, destination, cost, client_problem, client_fix)
    try:
        endpoint = find_endpoint(config)
    except ModelError as error:
        model = config["models"].get(config["retrieval.judge.model"], {})
        destination = f"{model.get('base_url', config['retrieval.judge.base_url'])}, once it can be called"
        problem, fix = str(error), "set that variable before you start Claude Code"
        if error.kind == "config":
            fix = "correct that file, and keep such variables in your own settings"
        elif config[feature.transport_key] == "auto" and not has_own_endpoint(config):
            problem, fix = f"{client_problem}, and there is no API key", f"{client_fix}, or set MEMORY_RECALL_API_KEY"
        return Route(transport, destination, cost, problem, fix)
    key = f"the key in {endpoint.key_variable}" if endpoint.key_variable else "no key"
    return Route(transport, f"{endpoint.model} at {endpoint.host}, with {key}", cost, "", "")


def _cost(feature: Feature, config: Config, transport: str) -> str:
    limit, name = config["retrieval.judge.daily_call_limit"], config["retrieval.judge.model"]
    price = dollars(config["models"].get(name, {}).get("model", name), feature.tokens_in, feature.tokens_out)
    size = f"A full-sized call is about {feature.tokens_in:,} tokens"
    if price:
        size += f", or ${price:.4f} at list prices"
    payer = "The calls are billed to your key, if the endpoint charges"
    if transport == CLIENT:
        payer = "The calls draw on your plan, or on the key that Claude Code itself uses"
        if config[feature.transport_key] == "auto":
            payer += "; if you give the plugin an API key, they use that instead"
        if feature is not JUDGE:
            limit = min(limit, config["curation.daily_client_calls"])
    return f"{feature.calls}; at most {limit:,} a day. {size}. {payer}."


def _client_problem(project: Project) -> tuple[str, str]:
    """Why Claude Code's model cannot be used here, and the fix. Both are empty if nothing says that it cannot."""
    if is_module_loaded():
        return "", ""
    if not _may_run_as_plugin(project):
        problem = "only the plugin can use Claude Code's model, and it is not installed or not enabled"
        return problem, "install and enable the plugin"
    if install.allows_only_managed_hooks():
        problem = "no plugin can use Claude Code's model while the managed settings have allowManagedHooksOnly"
        return problem, "ask your administrator"
    version = install.version_on_path()
    if version and version < install.FIRST_VERSION_WITH_MODULES:
        found, needed = install.dotted(version), install.dotted(install.FIRST_VERSION_WITH_MODULES)
        return f"plugins can use Claude Code's model from version {needed}, and yours is {found}", "run `claude update`"
    return "", ""


def _may_run_as_plugin(project: Project) -> bool:
    plugins: dict[str, object] = {}
    has_plain_hooks = False
    for path, author in reversed(settings_files(project).items()):
        with suppress(UserError):
            settings = read_settings(path, author, project)
            plugins.update(install.our_plugins(settings))
            has_plain_hooks |= bool(install.our_hooks(settings))
    if plugins or has_plain_hooks:
        return any(plugins.values())
    # --plugin-dir leaves no trace in any settings file. A copy that pip has installed cannot be loaded that way.
    return (Path(__file__).parents[2] / "hooks.json").exists()
