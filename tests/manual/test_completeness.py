"""Whatever a user can name is in the manual, and whatever the manual links to exists."""

import re

import pytest

from memory import judge
from memory.cli.main import build_parser
from memory.config.keys import DEFAULTS
from memory.mcp.catalog import TOOLS
from tests.support.manual import PAGES
from tests.support.sandbox import ROOT


def text_of(*pages):
    return "".join((ROOT / "docs" / f"{page}.md").read_text("utf-8") for page in pages)


def rows_of(page):
    """The rest of each row of its tables, by the code in the first cell."""
    return dict(re.findall(r"^\| `([^`]+)` \|(.*)", text_of(page), re.M))


def prose_of(path):
    return re.sub(r"^```.*?^```$", "", path.read_text("utf-8"), flags=re.M | re.S)


def leaves(parser, prefix=""):
    groups = [
        action.choices for action in parser._actions if isinstance(action.choices, dict) and not action.option_strings
    ]
    if not groups:
        yield prefix.strip(), parser
    for name, child in groups[0].items() if groups else ():
        yield from leaves(child, f"{prefix} {name}")


def test_every_command_option_and_public_name(box):
    manual, commands = text_of("commands", "toolkit"), dict(leaves(build_parser()))
    assert len(commands) >= 28
    for name, parser in commands.items():
        assert re.search(rf"`{name}[ `]", manual), name
        assert "--json" in box.cli(*name.split(), "--help").stdout
        flags = [action.option_strings[0] for action in parser._actions if action.option_strings]
        assert [flag for flag in flags if flag not in manual and flag != "-h"] == [], name
    assert [name for name in judge.__all__ if not re.search(rf"\b{name}\b", manual)] == []


def test_every_setting():
    assert DEFAULTS.keys() - rows_of("configuration").keys() == set()


def test_every_skill():
    documented = {name for name in rows_of("commands") if name.startswith("/")}
    assert documented == {f"/memory-recall:{path.parent.name}" for path in ROOT.glob("skills/*/SKILL.md")}


@pytest.mark.parametrize("name", TOOLS)
def test_every_tool_with_its_arguments(name):
    row = rows_of("commands")[name]
    assert [each for each in (*TOOLS[name].required, *TOOLS[name].optional) if f"`{each}`" not in row] == []


def test_the_readme_lists_every_page():
    assert set(re.findall(r"^\| \[.*?\]\((docs/.*?)\)", prose_of(PAGES[0]), re.M)) == {
        f"docs/{page.name}" for page in PAGES[1:]
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", prose_of(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], name
