import fnmatch
import random
import time

import pytest

from memory.text.globs import covers, matches


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("db/*.sql", "db/a.sql", "db/old/a.sql"),
        ("db/**/*.sql", "db/a.sql", "web/db/a.sql"),
        ("db/**", "db/old/a.sql", "dbx/a.sql"),
        ("**/*.{ts,tsx}", "web/app.tsx", "web/app.js"),
        ("{api,web/{a,b}}/x.py", "web/b/x.py", "web/x.py"),
        ("*.tf", "infra/net/main.tf", "main.tfvars"),
        ("db", "db/old/a.sql", "web/db/a.sql"),
        ("./db/", "db/a.sql", "db.sql"),
        ("db\\a.sql", "db/a.sql", "db/b.sql"),
        ("src/app.py:12", "src/app.py", "src/app.pyc"),
        ("src/app.py#L3", "src/app.py", "app.py"),
        ("pages/[id].tsx", "pages/[id].tsx", "pages/x.tsx"),
        ("v[0-9].md", "v7.md", "v-.md"),
    ],
)
def test_what_a_pattern_covers(pattern, inside, outside):
    assert (covers([pattern], inside), covers([pattern], outside)) == (True, False)


def test_a_negation_takes_files_out():
    assert [covers(["src/**", "!**/*.test.ts"], name) for name in ("src/a.ts", "src/a.test.ts")] == [True, False]
    assert not covers(["!docs/**", "", "/"], "src/a.ts")


def test_one_name_matches_as_in_fnmatch():
    rng = random.Random(1)
    for _ in range(3000):
        pattern = "".join(rng.choices(["a", "b", ".", "*", "?", "[ab]", "[!a]", "[a-c]"], k=rng.randint(1, 5)))
        name = "".join(rng.choices("abc.", k=rng.randint(1, 6)))
        assert matches(pattern, name) == fnmatch.fnmatchcase(name, pattern), (pattern, name)


@pytest.mark.parametrize("pattern", ["*a" * 140 + "b", "**/" * 90 + "b", "{a,b}" * 50, "{" * 140 + "}" * 140])
def test_no_pattern_is_slow(pattern):
    started = time.process_time()
    assert not matches(pattern, "/".join(["a" * 100] * 10))
    assert time.process_time() - started < 0.5
