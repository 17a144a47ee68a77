"""Turning a feature that calls a model on, and back off."""

from __future__ import annotations

import json

from memory.config import DEFAULTS, Config, change_settings, own_settings
from memory.errors import UserError
from memory.files import read_json_object, write_atomically
from memory.project import Project
from memory.setup.features import FEATURES, Feature
from memory.setup.transports import pick_transport
from memory.state import make_private_folder, state_path


def switch_on(feature: Feature, config: Config, project: Project, transport: str = "") -> None:
    own, key = own_settings(), feature.transport_key
    if config.is_endpoint_in_doubt:
        raise UserError("nothing was changed, since no model is called until your config file is mended")
    current = own.get(key, DEFAULTS[key])
    is_in_force = key in own or bool(_sharing_its_transport(feature, own))
    transport = transport or pick_transport(config, project, current if is_in_force else "")
    changes: dict[str, object] = {feature.switch: True}
    if transport != current:
        changes[key] = transport
        replaced = _replaced()
        _save_replaced({**replaced, key: {"was": replaced.get(key, {"was": own.get(key)})["was"], "now": transport}})
    change_settings(changes)


def switch_off(feature: Feature) -> None:
    """The transport goes back too, unless another feature uses it, or the user has set it since."""
    own, key, replaced = own_settings(), feature.transport_key, _replaced()
    changes: dict[str, object] = {feature.switch: None}
    is_released = key in replaced and _sharing_its_transport(feature, own) in ([], [feature])
    if is_released and own.get(key) == replaced[key]["now"]:
        changes[key] = replaced[key]["was"]
    change_settings(changes)
    if is_released:
        _save_replaced({other: entry for other, entry in replaced.items() if other != key})


def _sharing_its_transport(feature: Feature, own: dict[str, object]) -> list[Feature]:
    """Those that are on, the feature itself included."""
    return [each for each in FEATURES.values() if each.caller == feature.caller and own.get(each.switch) is True]


def _replaced() -> dict[str, dict[str, object]]:
    """For each transport that `switch_on` has changed: what it was (None if unset), and what it is now."""
    try:
        record = read_json_object(_record_path())
    except UserError:
        return {}
    return {key: entry for key, entry in record.items() if isinstance(entry, dict) and {"was", "now"} <= set(entry)}


def _save_replaced(replaced: dict[str, dict[str, object]]) -> None:
    make_private_folder(state_path())
    write_atomically(_record_path(), json.dumps(replaced), private=True)


def _record_path() -> str:
    return state_path("replaced-transports.json")
