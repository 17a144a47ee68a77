import contextlib
import json
import os
import random
import socket
import ssl
import urllib.error

import pytest

from memory.config import load_config
from memory.judge import ModelError, Request, connect
from memory.llm import http, limits, prompting
from memory.llm.http import Endpoint, find_endpoint
from memory.llm.prompting import fenced, find_object
from memory.project import find_project
from memory.recall.relevance import kept_numbers
from tests.support.growth import assert_linear
from tests.support.mock_api import Raw
from tests.support.noise import noise

REQUEST = Request("system", "user", 50)
GATEWAY, ANTHROPIC = "https://gateway.invalid", "https://api.anthropic.com"


@pytest.fixture
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(limits.time, "sleep", slept.append)
    return slept


@pytest.mark.parametrize(
    ("variables", "chosen", "base_url"),
    [
        ("MEMORY_RECALL_API_KEY CLAUDE_PLUGIN_OPTION_API_KEY ANTHROPIC_API_KEY", "MEMORY_RECALL_API_KEY", ANTHROPIC),
        ("CLAUDE_PLUGIN_OPTION_API_KEY ANTHROPIC_API_KEY", "CLAUDE_PLUGIN_OPTION_API_KEY", ANTHROPIC),
        ("ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", GATEWAY),
        ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", GATEWAY),
    ],
)
def test_which_key_goes_where(box, variables, chosen, base_url):
    os.environ.update(MEMORY_RECALL_API_KEY="", ANTHROPIC_BASE_URL=GATEWAY + "/")
    os.environ.update(dict.fromkeys(variables.split(), "made-up"))
    endpoint = find_endpoint(load_config(find_project(str(box.project))))
    assert (endpoint.key_variable, endpoint.base_url) == (chosen, base_url)
    assert "made-up" not in repr(endpoint)


@pytest.mark.parametrize(
    "name", ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS", "https_proxy", "SSL_CERT_FILE"]
)
def test_a_repositorys_env_cannot_divert_a_call_but_the_users_own_local_file_may(box, api, name):
    os.environ.update({name: "made-up", "ANTHROPIC_API_KEY": "made-up", "ANTHROPIC_BASE_URL": api.url})
    box.write(box.project / ".claude/settings.json", {"env": {"DEBUG": "1", "ANTHROPIC_MODEL": "opus"}})
    local = box.write(box.project / ".claude/settings.local.json", {"env": {name: os.environ[name]}})
    api.answer("hello")
    assert connect()(REQUEST).text == "hello"
    box.git("add", "--force", local)
    with pytest.raises(ModelError, match=f"sets {name}"):
        connect()


def test_no_call_is_made_while_a_repositorys_env_cannot_be_read(box, judged):
    box.write(box.project / ".claude/settings.json", '{"env": {')
    with pytest.raises(ModelError, match=r"settings\.json"):
        connect()


def test_a_gateway_with_a_path_a_token_and_custom_headers(api):
    os.environ.update(ANTHROPIC_AUTH_TOKEN="made-up", ANTHROPIC_BASE_URL=f"{api.url}/claude/")
    os.environ["ANTHROPIC_CUSTOM_HEADERS"] = "X-Team: a: b\r\nX-Cost: 1"
    api.answer("hello")
    assert connect("claude-haiku-4-5-20251001")(REQUEST) == ("hello", "claude-haiku-4-5-20251001", 100, 10)
    [request] = api.requests
    assert request.path == "/claude/v1/messages"
    assert [request.headers.get(name) for name in ("authorization", "x-api-key", "x-team", "x-cost")] == [
        "Bearer made-up",
        None,
        "a: b",
        "1",
    ]


def test_named_models_use_their_own_shape_key_and_temperature(box, api):
    os.environ.update(MEMORY_RECALL_API_KEY="the-judges-key", OTHER_KEY="its-own-key", http_proxy=f"{api.url}/proxy")
    other = {"model": "o", "api": "openai", "base_url": f"{api.url}/v1", "api_key_env": "OTHER_KEY", "temperature": 0.2}
    box.configure({"models": {"other": other, "local": {"base_url": api.url}}})
    api.answer("hello")
    assert connect("other")(REQUEST) == ("hello", "o", 100, 10)
    connect("local")(REQUEST)
    first, second = api.requests
    assert (first.path, first.headers["authorization"]) == ("/v1/chat/completions", "Bearer its-own-key")
    assert (first.body["temperature"], first.system, first.user) == (0.2, "system", "user")
    assert not {"temperature", "thinking"} & set(second.body)
    assert "the-judges-key" not in str([first.headers, second.headers])


@pytest.mark.parametrize(
    ("failure", "attempts"),
    [
        *((Raw(status), 3) for status in (408, 409, 429, 500, 529)),
        *((Raw(status), 1) for status in (400, 401, 404)),
        (Raw(400, headers={"x-should-retry": "true"}), 3),
        (Raw(500, headers={"x-should-retry": "false"}), 1),
        (Raw(429, headers={"retry-after": "86400"}), 1),
    ],
)
def test_what_a_command_retries(judged, waits, failure, attempts):
    judged.answer(failure)
    with pytest.raises(ModelError, match=f"HTTP {failure.status}"):
        connect()(REQUEST)
    assert len(judged.requests) == attempts


def test_it_waits_as_long_as_it_is_asked_to(judged, waits):
    asks = ({"retry-after-ms": "1500", "retry-after": "9"}, {"retry-after": "4"})
    judged.answer(*(Raw(429, headers=headers) for headers in asks), "hello")
    assert (connect()(REQUEST).text, waits) == ("hello", [1.5, 4])


def test_a_refused_connection_and_an_unsendable_key():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{bound.getsockname()[1]}"
        with pytest.raises(ModelError, match="refused"):
            http.http_model(Endpoint("m", url), 5)(REQUEST)
        os.environ["KEY"] = "made-up\nkey"
        with pytest.raises(ModelError, match="cannot be sent") as raised:
            http.http_model(Endpoint("m", url, key_variable="KEY"), 5)(REQUEST)
    assert "made-up" not in str(raised.value)


def test_missing_certificates_are_named(api, monkeypatch):
    def fail(*_):
        raise urllib.error.URLError(ssl.SSLCertVerificationError())

    monkeypatch.setattr(http, "_post", fail)
    with pytest.raises(ModelError, match="Install Certificates"):
        http.http_model(Endpoint("m", api.url), 5)(REQUEST)


def test_a_small_models_real_replies(data, api):
    expected = {
        **dict.fromkeys([*range(9), 10, 11, 20, 55], range(1, 11)),
        **dict.fromkeys([14, 15, 16, 57], range(10)),
        **dict.fromkeys([18, 19], range(1, 13)),
        **dict.fromkeys([21, 22, 23], range(11)),
        12: [0],
        17: [1, 2, 4, 5, 6, 7, 8],
    }
    rows = list(map(json.loads, (data / "small-model-replies.jsonl").read_text("utf-8").splitlines()))
    verdicts = {}
    for number, row in enumerate(rows):
        api.answer(Raw(row["status"], row["raw"].encode()))
        endpoint = Endpoint("m", api.url, "openai" if "chat" in row["path"] else "messages")
        with contextlib.suppress(ModelError):
            verdicts[number] = kept_numbers(http.http_model(endpoint, 10)(REQUEST).text, 15)
    assert len(rows) == 58
    assert verdicts == {number: list(kept) for number, kept in expected.items()}


def test_the_last_object_is_found_in_any_prose():
    rng = random.Random(9)
    for _ in range(1000):
        wanted = {"note": noise(rng), "keep": [rng.randrange(9)], "inner": {"keep": "not this"}}
        reply = f'{noise(rng)}{{"keep": [99]}}{noise(rng)} {json.dumps(wanted)}{noise(rng)}'
        assert find_object(reply, "keep", list) == wanted
        with pytest.raises(ModelError):
            find_object(noise(rng), "keep", list)


@pytest.mark.parametrize(
    "reply",
    [
        '{"result": {"keep": [1]}}',
        '{"result": {"keep": [1]} and',
        '{"I mean {\n "keep": [1]}',
        '{"a": NaN} {"keep": [1]}',
    ],
)
def test_an_object_is_found_inside_or_after_other_json(reply):
    assert find_object(reply, "keep", list) == {"keep": [1]}


@pytest.mark.parametrize("unit", ["{", '{"a":', '{"', '{"a":[', '{"a":1}', "{ "])
def test_a_reply_of_braces_is_refused_in_linear_time(unit):
    def refuse(reply):
        with pytest.raises(ModelError):
            find_object(reply, "keep", list)

    assert_linear(refuse, lambda size: unit * size)


def test_the_inside_of_unclosed_json_is_read_only_once(monkeypatch):
    numbers_read = []
    monkeypatch.setattr(prompting, "_int", numbers_read.append)
    with pytest.raises(ModelError):
        find_object('{"a":[' * 100 + "1," * 500, "keep", list)
    assert len(numbers_read) == 500


def test_no_secret_leaves_in_any_call_of_ours(judged):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0"
    judged.answer("hello")
    connect()(Request(f"The rubric has {token}", f"The text has {token}", 50))
    assert (judged.requests[0].system, judged.requests[0].user) == (
        "The rubric has [redacted]",
        "The text has [redacted]",
    )


@pytest.mark.parametrize("field", ["max_tokens", "max_completion_tokens"])
def test_a_model_names_its_token_limit(box, api, field):
    box.configure({"models": {"o": {"api": "openai", "base_url": api.url, "max_tokens_field": field}}})
    api.answer("hello")
    connect("o")(REQUEST)
    assert [name for name in api.requests[0].body if name.startswith("max_")] == [field]


def test_a_text_cannot_close_its_fence_even_knowing_an_earlier_one():
    earlier = fenced(text="hello")
    message = fenced(text=earlier)
    closing = message.splitlines()[-1]
    assert message.count(closing) == 1
    assert f"\n{earlier}\n{closing}" in message
