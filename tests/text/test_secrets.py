import time

import pytest

from memory.text.secrets import REDACTED, redact

TAIL = "a1B2c3D4e5F6g7H8i9J0"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} now", "sk-ant-api03-" + TAIL),
        ("({})", "ghp_" + TAIL),
        ("{}", "AKIA" + "ABCDEFGH12345678"),
        ("{}", "xoxb-" + "1234-5678-abcdefgh"),
        ("{}", "eyJhbGciOiJI.eyJzdWIiOiIx.abc-def"),
        ("{}", TAIL + TAIL),
        ("postgres://app:{}@db/x", "s3cr@t"),
        ("Authorization: Bearer {}", "abcdefghijkl"),
        ("curl -u admin:{} localhost", "letmein"),
        ("DB_PASSWORD={}", "letmein"),
        ('{{"password": "{}"}}', "correct horse"),
        ("the password is {}, sadly", "hunter2"),
        ("my password is `{}`", "hunter2"),
        ("mysql --password {}", "letmein"),
        ("export AWS_SECRET_ACCESS_KEY={}", "abc/def+ghi"),
        ("api_key: {}", "0123456789abcdef"),
        ("the token is {}", "0123456789abcdef0123"),
        ("{}", "-----BEGIN RSA PRIVATE KEY-----\nMIIabc\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_secrets_go(template, secret):
    cleaned = redact(template.format(secret))
    assert REDACTED in cleaned
    assert secret[-5:] not in cleaned
    assert redact(cleaned) == cleaned


@pytest.mark.parametrize(
    "text",
    [
        "the password is hashed with argon2 and the token is refreshed",
        "token: expired",
        "password: str",
        "password = read_password()",
        "API_KEY=$FROM_VAULT and password: <yours>",
        "task-management-framework-for-disk-usage",
        "commit 5a985415ad341f141b10fb3cd4006e7bd9ae6cac",
        "TestOAuth2ClientRefreshesAnExpiredTokenOnce",
        "max_tokens=4096 at http://localhost:8080/users/@me",
    ],
)
def test_ordinary_text_stays(text):
    assert redact(text) == text


@pytest.mark.parametrize("unit", ["password ", "token:", "://a:", "eyJ", "-----BEGIN PRIVATE KEY", "secret='", "a1B"])
def test_no_pattern_is_slow_on_a_long_text(unit):
    started = time.process_time()
    redact(unit * (100_000 // len(unit)))
    assert time.process_time() - started < 3
