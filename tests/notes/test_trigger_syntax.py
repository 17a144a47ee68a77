import random

import pytest

from memory.notes.note import Note
from memory.notes.triggers import count_matches, is_too_broad, keywords_of, trigger_problems
from tests.support.noise import noise


@pytest.mark.parametrize(
    ("value", "text", "count"),
    [
        ("as any", "x AS  any; y as anyone; has any", 1),
        ("import *", "import *; import x", 1),
        ("can\u2019t open", "can't open", 1),
        ("a.b", "a.b axb", 1),
        ("--no-verify", "git commit --no-verify", 1),
        ("连接超时", "数据库连接超时了", 1),
        (r"/\bJOB-\d+/", "job-1 JOB-22 JOB-", 2),
        ("/^from x/i", "a\nFrom x", 1),
        (r"/(?i)job \d+\.\d+/", "x" * 5000 + " Job 1.2, " + "y" * 195 + " job 3.4", 2),
        (r"/(?P<day>\d{4}-\d{2}-\d{2})T\d{2}:\d{2}/", "2024-01-02T03:04", 1),
        ("/usr/lib", "in /usr/lib/x", 1),
        ("/x*/", "abc", 0),
        ("/(/", "(", 0),
    ],
)
def test_what_a_value_matches(value, text, count):
    assert count_matches(value, text, is_trusted=False) == count


@pytest.mark.parametrize("expression", ["(a+)+$", "(a|aa)*b", r"(a)\1", "a*a*a*a*a*a*b", "a?" * 30, "(a|a)" * 30])
def test_a_repository_may_not_use_an_expression_that_could_run_away(expression):
    note = Note(avoid=(f"/{expression}/",))
    assert (len(trigger_problems(note, trusted=False)), trigger_problems(note, trusted=True)) == (1, [])
    assert count_matches(note.avoid[0], "aab", is_trusted=False) == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"before": ("Read",)},
        {"before": ("--force",)},
        {"before": ("/git pu.h/",)},
        {"before": ("make lint && git push",)},
        {"before": ("x" * 600,)},
        {"before": ("make",) * 51},
        {"files": ("../other/**",)},
        {"files": ("!vendor",)},
        {"errors": ("/[a/",)},
    ],
)
def test_a_trigger_that_can_never_match_is_named(fields):
    [problem] = trigger_problems(Note(**fields), trusted=True)
    assert f"`{next(iter(fields))}" in problem


def test_ordinary_triggers_have_no_problem():
    note = Note(
        before=("git push:*", "mcp__a__b*"), files=("db/**", "!db/x"), avoid=(r"/\s*eval\s*\(/", "/(it|test)\\.only/")
    )
    assert trigger_problems(note, trusted=False) == []


@pytest.mark.parametrize(
    ("field", "broad", "narrow"),
    [
        (
            "before",
            ["git", "python3", "git status", "Edit", "*", "mcp__*"],
            ["git push", "alembic", "mcp__forge__merge*"],
        ),
        ("files", ["**", "**/*", "src/**", "*.py", "**/*.{ts,tsx}"], ["db/migrations/**", "package.json", "*.sql"]),
        ("errors", ["error", "Exit code 1", "not found", "TypeError", "/.+/"], ["EADDRINUSE", "lock file is stale"]),
    ],
)
def test_which_of_a_models_triggers_are_too_broad(field, broad, narrow):
    assert [value for value in broad + narrow if is_too_broad(field, value)] == broad


def test_every_match_has_its_keyword():
    rng = random.Random(5)
    pieces = ["ab", "c", "B", "-", ".", " ", "?", "*", "+", "|", "(ab|c)", "[bc]", r"\b", r"\d", "{0,2}", "1"]
    matched = 0
    for _ in range(1500):
        value = "".join(rng.choices(pieces, k=rng.randint(1, 4)))
        value = f"/{value}/" if rng.random() < 0.7 else value
        text = "".join(rng.choices(["ab", "C", "b", "-", " ", "1", "."], k=8))
        [(_, keyword)] = keywords_of(Note(errors=(value,)))
        if count_matches(value, text, is_trusted=True):
            matched += 1
            assert keyword in text.lower(), (value, text)
    assert matched > 100


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_no_value_raises():
    rng = random.Random(6)
    for _ in range(300):
        values = (noise(rng), f"/{noise(rng)}/")
        note = Note(before=values, files=values, avoid=values)
        assert all(keyword.isascii() for _, keyword in keywords_of(note))
        assert len(trigger_problems(note, trusted=False)) <= 7
