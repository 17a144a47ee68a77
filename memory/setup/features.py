"""The features that call a model, and what the user is told of each before it does."""

from __future__ import annotations

from typing import NamedTuple

from memory.config import Config
from memory.llm.connecting import BACKGROUND, HOOK, uses_client
from memory.llm.http import find_endpoint
from memory.llm.model import ModelError, dollars


class Feature(NamedTuple):
    name: str
    title: str
    switch: str
    caller: str
    sends: str
    calls: str
    # Of a full-sized call, at four characters to a token.
    tokens_in: int
    tokens_out: int

    @property
    def transport_key(self) -> str:
        return "retrieval.judge.transport" if self.caller == HOOK else "curation.transport"


_ALL = (
    Feature(
        "judge",
        "the judge",
        "retrieval.judge.enabled",
        HOOK,
        "each prompt that has candidate notes, the recent turns, and the description and a passage of each candidate",
        "Each such prompt waits for one call",
        3000,
        20,
    ),
    Feature(
        "capture",
        "capture",
        "curation.auto_capture",
        BACKGROUND,
        "your and Claude's messages, without tool calls or their output, the start of ten related notes, and all of a"
        " note that a new one would replace. A conversation that is open or resumed while it is on is sent from its"
        " start, and no other is",
        "One call for each stretch of conversation, and one or more to check each note drafted, in the background",
        5500,
        300,
    ),
    Feature(
        "enrich",
        "enrichment",
        "curation.auto_enrich",
        BACKGROUND,
        "up to 2,500 characters of each note that has no cues, from every store in use",
        "One call for every 8 such notes, in the background",
        5500,
        600,
    ),
)
FEATURES = {feature.name: feature for feature in _ALL}


def destination(feature: Feature, config: Config) -> str:
    if uses_client(config, feature.caller):
        return "the same place as Claude Code's own requests, on its login"
    try:
        endpoint = find_endpoint(config)
    except ModelError:
        model = config["models"].get(config["retrieval.judge.model"], {})
        return f"{model.get('base_url', config['retrieval.judge.base_url'])}, once the hook has a key"
    key = f"the key in {endpoint.key_variable}" if endpoint.key_variable else "no key"
    return f"{endpoint.model} at {endpoint.host}, with {key}"


def cost(feature: Feature, config: Config) -> str:
    limit, name = config["retrieval.judge.daily_call_limit"], config["retrieval.judge.model"]
    model = config["models"].get(name, {}).get("model", name)
    price = dollars(model, feature.tokens_in, feature.tokens_out)
    size = f"A full-sized call is about {feature.tokens_in:,} tokens"
    if price:
        size += f", or ${price:.4f} at list prices"
    payer = "The calls are billed to your key, if the endpoint charges"
    if uses_client(config, feature.caller):
        payer = "The calls draw on your plan, or on the key that Claude Code itself uses"
        if feature.caller == BACKGROUND:
            limit = min(limit, config["curation.daily_client_calls"])
    return f"{feature.calls}; at most {limit:,} a day. {size}. {payer}."
