import random
from pathlib import Path

import pytest

from memory.curate.occasions import commands_in, paths_in
from memory.notes.formats.markdown import parse_markdown
from tests.support.noise import noise
from tests.support.server import Server


def saved(run):
    return parse_markdown("", Path(run.json["path"]).read_text())


@pytest.mark.parametrize(
    ("text", "commands"),
    [
        ("Before you run git push, run `make lint`.", ["git push"]),
        ("Before you run git push run the linter", ["git push"]),
        ("before running `fly deploy --now`, `make check` must pass", ["fly deploy --now"]),
        ('Ask me before you ever run "kamal deploy <target>".', ["kamal deploy"]),
        ("Take a backup before every terraform apply.", ["terraform apply"]),
        ("Before `git commit` or `git push`: format the code", ["git commit", "git push"]),
        ("Before running npm run build, clear the cache", ["npm run build"]),
        ("Before running git push --force to a shared branch, ask", ["git push --force"]),
        ("Before running pytest locally, start the queue", ["pytest"]),
        ("Tag the commit before you run ./ship.sh.", ["./ship.sh"]),
        ("Before you push, run the tests", ["git push"]),
        ("Always lint before committing or pushing.", ["git commit", "git push"]),
        ("Before pushing to main run the smoke test", ["git push"]),
        ("Fetch before every rebase", ["git rebase"]),
        ("Before you push the image, scan it", []),
        ("Validate the rows before committing the transaction", []),
        ("Drain the queue before push notifications go out", []),
        ("Before you run the tests, start the queue", []),
        ("Before running git commands, read the guide", []),
        ("Before you go home, make sure that it builds", []),
        ("Before git push was banned we lost work", []),
        ("Call setup before `render()`.", []),
        ("Sort before `items`, not after", []),
        ("Load the fixtures before running `Suite.start()`", []),
        ("Run git push before lunch", []),
    ],
)
def test_commands(text, commands):
    assert commands_in(text) == commands


@pytest.mark.parametrize(
    ("text", "paths"),
    [
        ("Whenever you touch `db/*.sql`, regenerate `db/schema.rb`", ["db/*.sql"]),
        ("When editing src/api/routes.py, `docs/api.md` must follow", ["src/api/routes.py"]),
        ("Bump the version if you change package.json.", ["package.json"]),
        ("Every time we modify anything under infra/: ask first", ["infra/"]),
        ("When working on `a/b`, `c/d` or *.{ts,tsx}, be careful", ["a/b", "c/d", "*.{ts,tsx}"]),
        ("Before you edit here.conf, stop the service", ["here.conf"]),
        ("Before you edit elsewhere.conf, stop the service", []),
        ("When you update Node.js, rebuild", []),
        ("When you change CI/CD settings, tell the team", []),
        ("If you change `user.name`, log in again", []),
        ("If you change **a.b** settings, log in again", []),
        ("Whenever you touch the schema, migrate", []),
        ("Whenever you touch the Dockerfile, rebuild", ["Dockerfile"]),
        ("Ask first if you change migrations.", ["migrations"]),
        ("When working on migrations of users, take care", []),
        ("When you edit ../other/a.py, stop", []),
        ("The routes are in src/api/routes.py", []),
    ],
)
def test_paths(box, text, paths):
    box.write(box.project / "here.conf", "")
    box.write(box.project / "Dockerfile", "")
    (box.project / "migrations").mkdir()
    assert paths_in(text, str(box.project)) == paths


def test_whatever_is_found_is_in_the_text(box):
    rng = random.Random(21)
    for _ in range(1000):
        text = " ".join(f"before you run {noise(rng)} when you touch {noise(rng)}".split())
        assert all(found and found in text for found in commands_in(text) + paths_in(text, str(box.project)))


def test_add_takes_commands_and_a_pin(box):
    note = saved(box.cli("add", "Ask first", "--before", "git push", "--before", "jq .a,.b", "--pinned", "--json"))
    assert (note.before, note.pinned) == (["git push", "jq .a,.b"], True)
    path = Path(box.data("add", "Ask first", "--files", "*.{ts,tsx}, db/")["path"])
    assert '  - "*.{ts,tsx}"\n  - db/\n' in path.read_text()


@pytest.mark.parametrize(
    ("arguments", "is_pinned"),
    [
        (["Always answer in British English. If unsure, ask."], True),
        (["Please always use pnpm, because npm breaks on our lock file"], True),
        (["In every conversation, keep answers short"], True),
        (["Always run the tests before you push"], False),
        (["Always warm the cache when the exporter fails"], False),
        (["Always use UTC for invoices"], False),
        (["The exporter always fails cold"], False),
        (["Always-on workers restart nightly"], False),
        (["Always use tabs", "--files", "*.go"], False),
        (["Always use tabs", "--no-pinned"], False),
        (["---\npinned: false\n---\nAlways use tabs"], False),
    ],
)
def test_add_pins_a_standing_order_and_says_so(box, arguments, is_pinned):
    text, *flags = arguments
    run = box.cli("add", "-", *flags, "--json", stdin=text)
    assert (saved(run).pinned, "`pinned`" in run.stderr) == (is_pinned, is_pinned)


def test_the_tool_sets_what_the_words_ask_for_unless_claude_has_decided(box):
    text = "Before you push, lint. Whenever you touch `db/*.sql`, migrate."
    with Server() as server:
        assert "before `git push` runs" in server.call("remember", text=text, name="a")
        server.call("remember", text=f"{text} Twice.", name="b", before=[], files=[])
        server.call("remember", text="Always use tabs", name="c")
    fields = [(note["before"], note["files"], note["pinned"]) for note in box.data("list")]
    assert fields == [(["git push"], ["db/*.sql"], False), ([], [], False), ([], [], False)]


def test_add_sets_what_the_words_ask_for_and_says_so(box):
    run = box.cli("add", "Before you run git push, lint. Whenever you touch `db/*.sql`, migrate.", "--json")
    assert (saved(run).before, saved(run).files) == (["git push"], ["db/*.sql"])
    assert ("before `git push` runs" in run.stderr, "editing `db/*.sql`" in run.stderr) == (True, True)


def test_a_field_that_is_given_is_not_added_to(box):
    text = "---\npaths: db/\n---\nBefore you run git push, lint. Whenever you touch `db/*.sql`, migrate."
    run = box.cli("add", "-", "--before", "git push origin", "--json", stdin=text)
    assert (saved(run).before, saved(run).files, run.stderr) == (["git push origin"], ["db/"], "")


def test_superseding_a_rule_says_when_it_no_longer_comes(box):
    box.note("old", "Lint first", before="git push", files="db/", pinned="true")
    said = "Unlike old, it is not given before git push or at every start."
    assert said in box.cli("add", "Check first", "--supersedes", "old", "--files", "db/").stderr
    with Server() as server:
        assert said in server.call("remember", text="Test first", supersedes=["old"], files=["db/"])
