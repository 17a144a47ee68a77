"""Each page's `console` examples run in order, in a home of their own, and must print what the page shows.

In an example's output a line of three dots stands for any lines. After a deliberate change, run this file with
MEMORY_TEST_REWRITE_MANUAL=1 to put the new output in the pages, and read the diff.
"""

import os
import re
import subprocess
import sys

import pytest

from tests.support.manual import PAGES, prepare_for
from tests.support.sandbox import OUTER_ENVIRONMENT, ROOT
from tests.support.session import Session

BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.M | re.S)
# A command, with its continued lines or its here-document; and then its output.
EXAMPLE = re.compile(r"^\$ (.*<<'EOF'\n(?:.*\n)*?EOF\n|(?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", re.M)
# What differs between two runs: dates, checksums of paths and dates, ids, and programs' versions.
VARYING = re.compile(
    r"\d{4}-\d\d-\d\d( \d\d:\d\d(:\d\d)?)?"
    r"|\b[0-9a-f]{8}\b[-0-9a-f]*|-[0-9a-f]{6}\b|\b3\.\d+\.\d+\S*"
)


def printed_by(command, box):
    """As a user called "you" would see it, with stdout and stderr in their order."""
    script = f'memory() {{ "$0" -I -u "$MEMORY_MAIN" "$@"; }}\n{command}'
    environment = {**os.environ, "MEMORY_MAIN": str(ROOT / "memory/__main__.py")}
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    run = subprocess.run(["sh", "-c", script, sys.executable], cwd=box.project, env=environment, timeout=120, **streams)
    text = run.stdout.decode().replace(str(box.home), "/home/you")
    text = text.replace(re.sub("[^A-Za-z0-9]", "-", str(box.home)), "-home-you")
    text = re.sub(r" /.*/python[\d.]*$", " /usr/bin/python3", text, flags=re.M)
    return re.sub(r" +$", "", text, flags=re.M)


def agrees(shown, printed):
    lines = VARYING.sub("#", shown).splitlines(keepends=True)
    pattern = "".join(r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) for line in lines)
    return bool(re.fullmatch(pattern, VARYING.sub("#", printed)))


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_a_page_shows_what_its_commands_print(box, api, page):
    prepare_for(page.stem, box, api)

    def as_it_runs(example):
        command, shown = example.groups()
        printed = printed_by(command, box)
        return example[0] if agrees(shown, printed) else f"$ {command}{printed}"

    written = page.read_text("utf-8")
    assert all(block.startswith("$ ") for block in BLOCK.findall(written))
    actual = BLOCK.sub(lambda block: EXAMPLE.sub(as_it_runs, block[0]), written)
    if OUTER_ENVIRONMENT.get("MEMORY_TEST_REWRITE_MANUAL"):
        page.write_text(actual, "utf-8")
    else:
        assert written.splitlines() == actual.splitlines(), "if that is meant, set MEMORY_TEST_REWRITE_MANUAL=1"


@pytest.mark.parametrize(
    ("shown", "is_accepted"),
    [
        ("a 2001-02-03\nb 0.50\nc is 3.9.1\n", True),
        ("...\nb 0.50\n...\n", True),
        ("...\nb 0.51\n...\n", False),
        ("a 2001-02-03\nb 0.50\n", False),
        ("", False),
    ],
)
def test_only_what_varies_between_runs_is_forgiven(shown, is_accepted):
    assert agrees(shown, "a 2026-12-25\nb 0.50\nc is 3.13.0\n") == is_accepted


def test_the_readme_shows_what_a_block_says(box):
    """Its screen was copied from Claude Code, so only the hook's own line is checked here."""
    box.data("add", "Use pnpm, never npm.", "--name", "use-pnpm", "--before", "npm install")
    reason = Session(box).run("npm install lodash").reason
    assert f"hook error: {reason}\n" in (ROOT / "README.md").read_text("utf-8")


def test_the_table_of_prefixes_is_true(box):
    table = (ROOT / "docs/triggers.md").read_text("utf-8").partition("| `before` | Blocks |")[2].partition("\n\n")[0]
    rows = [[re.findall("`(.*?)`", cell) for cell in row.split("|")[1:-1]] for row in table.splitlines()[2:]]
    assert rows
    for [prefix], blocked, passed in rows:
        box.note("rule", f"Think before {prefix}", before=prefix)
        assert [command for command in blocked + passed if Session(box).run(command).reason] == blocked
