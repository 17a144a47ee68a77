"""Fields as people type them, in YAML and TOML, and as other tools mean them."""

import random
import time

import pytest

from memory.notes.note import Note
from memory.notes.parse import parse_markdown, read_notes
from memory.notes.stores import Store
from memory.notes.write import compose, with_fields
from memory.project import Project
from tests.support.growth import assert_linear

TOML = '''+++
title = "Ports" # short
description = """
Use 8080,
not 80"""
tags = [
  "net", # always
  'dev box',
]
date = 2031-04-01T09:00:00Z

[author]
name = "Billing"

[extra]
avoid = ['/\\bport = 80\\b/']
+++
The body.
'''


def read(box, place, text):
    path = box.write(box.project / place, text)
    return read_notes(str(path), Store("other", str(path.parent), Project(str(box.project)), from_repository=True))[0]


@pytest.mark.parametrize(
    ("typed", "values"),
    [
        ("console.log, debugger", ["console.log", "debugger"]),
        ("[as any, 'import *'] # for now", ["as any", "import *"]),
        ("eval(, exec(", ["eval(", "exec("]),
        ("open(path, 'w')", ["open(path, 'w')"]),
        ("can't connect, won't start", ["can't connect", "won't start"]),
        ("[ERROR] disk full", ["[ERROR] disk full"]),
        (r"/\d{2,4} # \w+, [a,/]/, /b/ # why", [r"/\d{2,4} # \w+, [a,/]/", "/b/"]),
        (r"[/a, b/, /\/c/]", ["/a, b/", r"/\/c/"]),
        (r'"/\bfoo\b/"', [r"/\bfoo\b/"]),
        (r'"/\\bfoo\\d/"', [r"/\bfoo\d/"]),
        ("/todo/gi", ["/todo/"]),
        ("/usr/bin, /tmp/", ["/usr/bin", "/tmp/"]),
        ("“sorry, too many”, \u2018as any\u2019, `a, b`", ["sorry, too many", "as any", "a, b"]),
        ("# type: ignore", ["# type: ignore"]),
        ("#fff # use the token", ["#fff"]),
        (
            "# to replace\n  - a, b # why\n  - --force\n  - '# noqa'\n  - /a # b/",
            ["a, b", "--force", "# noqa", "/a # b/"],
        ),
        ("\n  * a\n  * b", ["a", "b"]),
        ("|\n  a, b\n  # noqa", ["a, b", "# noqa"]),
        ("a\navoid: b", ["a", "b"]),
        ("as\xa0any", ["as any"]),
        ("", []),
    ],
)
def test_a_trigger_as_people_type_it(typed, values):
    nested = f"avoid: {typed}".replace("\n", "\n  ")
    for front in (f"avoid: {typed}", f"name: a\nmetadata:\n  {nested}"):
        assert list(parse_markdown("", f"---\n{front}\n---\nBody").avoid) == values


def test_metadata_on_one_line():
    note = parse_markdown("", '---\ntype: fix\nmetadata: {type: x, avoid: [a, b], "errors": "c, d"}\n---\n')
    assert (note.type, note.avoid, note.errors) == ("fix", ("a", "b"), ("c, d",))


def test_any_trigger_reads_back_as_it_was_written():
    rng = random.Random(9)
    pieces = [
        "/",
        "\\",
        "\\b",
        "\\n",
        ",",
        " # ",
        "#",
        '"',
        "'",
        "“",
        "”",
        "`",
        "[",
        "]",
        "(",
        ": ",
        "- ",
        "a",
        "\t",
        "é",
    ]
    for _ in range(1000):
        values = tuple("".join(rng.choices(pieces, k=rng.randint(1, 6))).strip() or "a" for _ in range(2))
        fields = {"before": values, "avoid": values, "errors": values}
        for text in (compose(Note(body="Body", **fields)), with_fields(TOML, fields)):
            note = parse_markdown("", text)
            assert (note.before, note.avoid, note.errors) == (values,) * 3, text


@pytest.mark.parametrize("unit", ["[", "(", "{{}", '"a, ', ", '", ", “", ", /", "/[", " ", " #", "\\"])
def test_no_field_stalls_the_parser(unit):
    assert_linear(lambda text: parse_markdown("", text), lambda n: f"---\navoid: {unit * n}#\n---\n", size=2500)


def test_toml_is_read_and_edited_in_place():
    note = parse_markdown("", TOML)
    assert (note.name, note.description, note.tags) == ("Ports", "Use 8080, not 80", ("net", "dev box"))
    assert (note.date, note.avoid, note.body) == ("2031-04-01", (r"/\bport = 80\b/",), "The body.")
    retired = with_fields(TOML, {"status": "retired"})
    assert parse_markdown("", retired) == note._replace(status="retired")
    assert with_fields(retired, {"status": None}) == TOML


def test_an_edit_reaches_a_field_under_metadata_and_a_repeated_one():
    text = "---\nbefore: a\nmetadata:\n  before:\n    - b\n  type: fix\nbefore: c\n---\n"
    assert with_fields(text, {"before": None}) == "---\nmetadata:\n  type: fix\n---\n"


@pytest.mark.parametrize(
    ("front", "hidden"),
    [
        ("enabled: false", "switched off in its front matter"),
        ("metadata:\n  active: no", "switched off in its front matter"),
        ("status: Accepted, superseded by 9", "superseded"),
        ("status: superseded in part", None),
        ("enabled: 0", "switched off in its front matter"),
        ("enabled: true", None),
    ],
)
def test_a_field_that_switches_a_note_off(box, front, hidden):
    box.write(box.store / "a.markdown", f"---\n{front}\n---\nWarm it.")
    assert box.data("show", "a")["hidden"] == hidden
    assert box.data("restore", "a")["hidden"] is None


@pytest.mark.parametrize(
    ("place", "front", "applies"),
    [
        (".windsurf/rules/a.md", "trigger: glob\nglobs: src/**, Dockerfile", ("src/**", "**/Dockerfile")),
        (".windsurf/rules/a.md", "trigger: manual\nglobs: src/**", ()),
        (".windsurf/rules/a.md", "trigger: model_decision\nglobs: src/**", ()),
        (".windsurf/rules/a.md", "trigger: always_on\nglobs: src/**", True),
        (".kiro/steering/a.md", "", True),
        (".kiro/steering/a.md", "inclusion: manual\nfileMatchPattern: src/**", ()),
        (".kiro/steering/a.md", "inclusion: fileMatch\nfileMatchPattern: 'src/**'", ("src/**",)),
        (".cursor/rules/a.mdc", "globs: src/**\nalwaysApply: true", True),
        (".cursor/rules/a.mdc", "globs:\nalwaysApply: false", ()),
        (".github/instructions/a.instructions.md", 'applyTo: "**/*.{ts,js},*.md"', ("**/*.{ts,js}", "*.md")),
        (".github/copilot-instructions.md", "", True),
        (".clinerules/a.md", "", True),
        (".clinerules/workflows/a.md", "", ()),
        ("web/.cursor/rules/a.mdc", "globs: *.ts, /src/**, !a/b", ("web/**/*.ts", "web/src/**", "!web/a/b")),
        ("web/.cursor/rules/a.mdc", "globs: web/src/**", ("web/src/**",)),
        ("apps/[id]/.cursor/rules/a.mdc", "alwaysApply: true", ("apps/[[]id]/**",)),
    ],
)
def test_another_tools_rule_applies_when_that_tool_says(box, place, front, applies):
    note = read(box, place, f"---\n{front}\n---\nWarm it." if front else "Warm it.")
    assert (note.pinned, note.files) == ((True, ()) if applies is True else (False, applies))


def test_only_auto_memory_takes_its_date_from_the_file(box):
    box.write(box.store / "cloned.md", "Warm it.")
    path = box.write(box.auto / "saved.md", "Dry it.")
    saved_on = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
    assert {note["id"]: note["date"] for note in box.data("list") if note["date"]} == {"saved": saved_on}


def test_a_pattern_is_missing_only_if_it_can_match_nothing(box):
    box.write(box.project / "src/v1.py", "")
    box.note("a", "Frozen", files="src/v[12].py, /src/v1.py:12, {lib,src}/*.py, lib/*.py, gone.py")
    assert box.data("show", "a")["missing_files"] == ["lib/*.py", "gone.py"]
