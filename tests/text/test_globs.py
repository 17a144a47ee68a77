import fnmatch
import random
import subprocess

import pytest

from memory.text import globs
from memory.text.globs import covers, fixed_paths, in_any_folder, longest_literal, pattern_problem, split_patterns
from tests.support.growth import assert_linear

PIECES = [
    "a",
    "b",
    "ab",
    ".",
    "/",
    "*",
    "**",
    "?",
    "[ab]",
    "[!a]",
    "{a,b}",
    "{",
    "}",
    ",",
    "[",
    "]",
    "\\",
    "-",
    "#",
    ":1",
]


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("db/*.sql", "db/a.sql", "db/old/a.sql"),
        ("db/*", "db/a.sql", "db/old/a.sql"),
        ("db/**/*.sql", "db/a.sql", "web/db/a.sql"),
        ("db/**", "db/old/a.sql", "dbx/a.sql"),
        ("packages/ui-*", "packages/ui-kit/src/a.ts", "packages/api/a.ts"),
        ("packages/*/", "packages/ui/src/a.ts", "web/packages/ui/a.ts"),
        ("**/*.{ts, tsx}", "web/app.tsx", "web/app.js"),
        ("{api,web/{a,b}}/x.py", "web/b/x.py", "web/x.py"),
        ("{*.py,docs/*.md}", "src/a.py", "src/docs/a.md"),
        ("app{,.test}.ts", "app.ts", "app.spec.ts"),
        ("{a,b,c,d,e,f}/*.{js,jsx,ts,tsx,mjs,cjs}", "f/x.cjs", "g/x.cjs"),
        ("{{project}}/setup.py", "{{project}}/setup.py", "setup.py"),
        ("*.tf", "infra/net/main.tf", "main.tfvars"),
        ("*.js", ".config/.eslintrc.js", "packages/next.js/README.md"),
        ("/*.py", "a.py", "src/a.py"),
        ("./*.py", "a.py", "src/a.py"),
        ("db", "db/old/a.sql", "web/db/a.sql"),
        ("./db/", "db/a.sql", "db.sql"),
        ("db\\a.sql", "db/a.sql", "db/b.sql"),
        ("src\\**\\*.cs", "src/a/b.cs", "b.cs"),
        ("app\\[id]\\page.tsx", "app/[id]/page.tsx", "app/page.tsx"),
        ("src/app.py:12", "src/app.py", "src/app.pyc"),
        ("`src/app.py#L3-L9`", "src/app.py", "app.py"),
        ("docs/C#/*.md", "docs/C#/a.md", "docs/C/a.md"),
        ("pages/[id].tsx", "pages/[id].tsx", "pages/x.tsx"),
        ("app/\\[id\\]/**", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("app/[[]id]/**", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("**/\\[\\[...slug\\]\\]*.tsx", "app/[[...slug]].tsx", "app/s.tsx"),
        ("app/\\(shop\\)/**", "app/(shop)/page.tsx", "app/shop/page.tsx"),
        ("v[0-9].md", "v7.md", "v-.md"),
        ("v[^0-9].md", "vx.md", "v7.md"),
        ("**/*Test.java", "src/CartTest.java", "src/Latest.java"),
    ],
)
def test_what_a_pattern_covers(pattern, inside, outside):
    assert (covers([pattern], inside), covers([pattern], outside)) == (True, False)
    assert longest_literal(pattern) in inside
    assert any(inside.startswith(path) for path in fixed_paths(pattern))


@pytest.mark.parametrize(
    ("patterns", "covered"),
    [
        (["src/**", "!**/*.test.ts"], "src/a.ts src/gen/b.ts src/gen/keep.ts"),
        (["!**/*.test.ts", "src/**"], "src/a.ts src/gen/b.ts src/gen/keep.ts"),
        (["src/**", "!src/gen", "src/gen/keep.ts"], "src/a.ts src/a.test.ts src/gen/keep.ts"),
        (["!docs/**", "", "/"], ""),
    ],
)
def test_negation(patterns, covered):
    paths = ["src/a.ts", "src/a.test.ts", "src/gen/b.ts", "src/gen/keep.ts"]
    assert [path for path in paths if covers(patterns, path)] == covered.split()


def test_other_tools_patterns_agree_with_gitignore(box):
    paths = [
        "Dockerfile",
        "api/Dockerfile",
        "a.py",
        "src/a.py",
        "src/db/a.py",
        "db/v1.sql",
        "app/[id]/a.py",
        "app/i/a.py",
    ]
    patterns = r"Dockerfile /Dockerfile *.py /*.py src/*.py db db/ /db **/db/** src/**/a.py v?.sql app/\[id\]/** d*"
    for pattern in patterns.split():
        box.write(box.project / ".gitignore", pattern)
        listing = subprocess.run(["git", "check-ignore", *paths], capture_output=True, text=True, check=True)
        assert [path for path in paths if covers([in_any_folder(pattern)], path)] == listing.stdout.split(), pattern


def test_one_name_matches_as_in_fnmatch():
    rng = random.Random(1)
    for _ in range(3000):
        pattern = "".join(rng.choices(["a", "b", "-", "*", "?", "[ab]", "[!a]", "[a-c]"], k=rng.randint(1, 5)))
        name = "".join(rng.choices("abc-", k=rng.randint(1, 6)))
        assert covers([pattern], name) == fnmatch.fnmatchcase(name, pattern), (pattern, name)


def test_a_covered_path_has_the_literal_and_lies_in_folders_that_are_entered():
    rng, covered = random.Random(2), 0
    for _ in range(3000):
        pattern = "".join(rng.choices(PIECES, k=rng.randint(1, 5)))
        names = rng.choices(["a", "b", "ab", "a.b"], k=rng.randint(1, 3))
        if covers([pattern], "/".join(names)):
            covered += 1
            assert longest_literal(pattern) in "/".join(names), (pattern, names)
            assert all(globs.may_cover_below(pattern, "/".join(names[:end])) for end in range(1, len(names)))
    assert covered > 100


@pytest.mark.parametrize("pattern", [".", "./", ".\\", "./."])
def test_a_dot_covers_everything(pattern):
    assert (covers([pattern], "a"), covers([pattern], "a/b.py"), longest_literal(pattern)) == (True, True, "")


def test_no_pattern_raises():
    rng = random.Random(3)
    for _ in range(5000):
        pattern = "".join(rng.choices([*"./\\*?[]{},!^-:#` az1~\0\né", "**", ".."], k=rng.randint(0, 6)))
        if covers([in_any_folder(pattern)], "a/z") or covers([pattern], "a/z"):
            assert not pattern_problem(pattern)
        assert max(len(text) for text in [longest_literal(pattern), *split_patterns(pattern)]) <= len(pattern)
        assert not any("*" in path for path in fixed_paths(pattern))
        assert {globs.may_cover_below(pattern, "a"), globs.asks_for_hidden(pattern, ".a")} <= {True, False}


def test_the_longest_literal_and_the_fixed_paths():
    assert [longest_literal(pattern) for pattern in ("db/migrations/*.sql", "**/[id]/page.tsx", "**")] == [
        "migrations",
        "page.tsx",
        "",
    ]
    assert fixed_paths("src/v[12].py") == ["src"]
    assert fixed_paths("app/\\[id\\]/page.tsx:3") == ["app/[id]/page.tsx"]


def test_commas_inside_braces_do_not_split():
    assert split_patterns("a, src/*.{ts,{js,mjs}} ,,b}, c") == ["a", "src/*.{ts,{js,mjs}}", "b}", "c"]


@pytest.mark.parametrize("pattern", ["*" * 501, "{a,b}" * 7 + "*", "{" * 140 + "*" + "}" * 140])
def test_a_pattern_past_a_limit_is_named(pattern):
    assert pattern_problem(pattern)
    assert not covers([pattern], "aaaaaaa")


@pytest.mark.parametrize("pattern", ["*a" * 100 + "b", "**/" * 90 + "b", "**/*a/" * 40 + "b"])
def test_matching_is_linear_in_the_path(pattern):
    assert_linear(lambda path: covers([pattern], path), lambda size: "/".join(["a" * 120] * size), 50)


def test_matching_stops_at_the_deadline():
    with pytest.raises(TimeoutError):
        covers(["*"], "a", deadline=0)
