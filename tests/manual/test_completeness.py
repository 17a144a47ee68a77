"""The reference names everything that a user can name, each in its own entry, and every link leads somewhere."""

import argparse
import json
import re

import pytest

from memory import judge
from memory.cli.main import build_parser
from memory.config import DEFAULTS
from memory.mcp.tools import TOOLS
from memory.notes import parse
from memory.notes.front_matter import FrontMatter
from tests.support.manual import DOCS, PAGES
from tests.support.sandbox import ROOT

FLAG = re.compile(r"--[a-z][a-z-]*")


def section(heading, page="reference"):
    text = (ROOT / "docs" / f"{page}.md").read_text("utf-8")
    return re.search(rf"^#+ {heading}\n(.*?)(?=^#+ |\Z)", text, re.M | re.S)[1]


def rows_in(text):
    """The cells of each row that starts with code, without the backticks around the first."""
    rows = [re.split(r"(?<!\\)\|", row)[1:-1] for row in re.findall(r"^\| `.*", text, re.M)]
    return [[first.strip(" `"), *map(str.strip, rest)] for first, *rest in rows]


def code_in(text):
    return re.findall(r"`([^`]+)`", text)


def prose_of(path):
    return re.sub(r"^```.*?^```$", "", path.read_text("utf-8"), flags=re.M | re.S)


def commands_of(parser, name=""):
    groups = [action for action in parser._actions if isinstance(action, argparse._SubParsersAction)]
    if not groups:
        return {name: parser}
    children = (commands_of(child, f"{name} {word}".strip()) for word, child in groups[0].choices.items())
    return {name: command for commands in children for name, command in commands.items()}


def entry_for(command):
    """The command's own rows, followed by the row of each group of options that they name."""
    rows = [" ".join(row) for row in rows_in(section("Commands") + section("Commands", "toolkit"))]
    own = " ".join(row for row in rows if row.startswith(f"{command} "))
    groups = tuple(re.findall(r"[A-Z]+-OPTIONS", own))
    return " ".join([own, *(row for row in rows if row.startswith(groups))]).strip()


def test_each_command_has_an_entry_with_exactly_its_flags():
    commands = commands_of(build_parser())
    assert {"add", "judge score"} <= commands.keys()
    for name, parser in commands.items():
        entry = entry_for(name)
        assert entry, name
        flags = {flag for action in parser._actions for flag in action.option_strings}
        assert {*FLAG.findall(entry), "-h", "--help", "--json"} == flags, name
        choices = {word for action in parser._actions if not action.option_strings for word in action.choices or ()}
        assert choices <= set(re.findall(r"\w+", entry)), name


def test_each_documented_command_exists():
    documented = {row[0].split()[0] for row in rows_in(section("Commands")) if not row[0].endswith("-OPTIONS")}
    assert documented == {name.split()[0] for name in commands_of(build_parser())}


def test_each_setting_is_listed_with_its_default():
    assert {key: json.loads(default.strip("`")) for key, default, *_ in rows_in(section("Settings"))} == DEFAULTS


def test_each_field_that_the_parser_asks_for_is_listed(monkeypatch):
    asked = set()

    def recording(method):
        def record(self, *keys):
            asked.update(keys[0] if isinstance(keys[0], tuple) else keys)
            return method(self, *keys)

        return record

    for name in ("present", "text", "items", "names", "patterns", "is_true", "is_false"):
        monkeypatch.setattr(FrontMatter, name, recording(getattr(FrontMatter, name)))
    parse.parse_markdown("note.md", "A note with no fields, so that every alternative is tried.")
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", section("Note fields"), re.M))
    assert {"avoid", "globs"} <= asked
    assert asked - {code.partition(":")[0].lower() for code in code_in(first_cells)} == set()


def test_each_key_of_a_notes_json_is_listed(box):
    added = box.data("add", "Wombats dig.")
    notes = [added, *box.data("search", "wombats"), box.data("show", added["id"]), box.data("forget", added["id"])]
    assert set().union(*notes) - set(code_in(section("JSON").strip().partition("\n\n")[0])) == set()


def test_each_skill_is_listed():
    skills = {f"/memory-recall:{path.parent.name}" for path in ROOT.glob("skills/*/SKILL.md")}
    assert {row[0] for row in rows_in(section("Skills"))} == skills


def test_each_tool_is_listed_with_its_arguments():
    rows = rows_in(section("MCP tools"))
    documented = {name: (set(code_in(required)), set(code_in(optional))) for name, required, optional, _ in rows}
    assert documented == {
        name: (set(tool.required), tool.arguments.keys() - tool.required) for name, tool in TOOLS.items()
    }


def test_each_public_name_of_the_toolkit_is_listed():
    code = " ".join(code_in(prose_of(ROOT / "docs/toolkit.md")))
    assert set(judge.__all__) - set(re.findall(r"\w+", code)) == set()


def test_the_map_of_the_code_has_each_module_and_package():
    table = section("Architecture", "contributing").partition("| To add")[0]
    mapped = {name.rstrip("/") for cell in re.findall(r"^\| (`.*?) \|", table, re.M) for name in code_in(cell)}
    package = ROOT / "memory"
    names = {path.relative_to(package).parts[0].removesuffix(".py") for path in package.rglob("*.py")}
    assert mapped == names - {"__init__", "__main__"}


def test_the_readme_lists_every_page():
    listed = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", prose_of(ROOT / "README.md"), re.M)
    assert {ROOT / name for name in listed} == set(DOCS)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings], name
