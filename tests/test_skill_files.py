"""What a skill may do without asking the user."""

import re
from fnmatch import fnmatch

import pytest

from memory.mcp.tools import TOOLS
from tests.support.sandbox import ROOT
from tests.support.server import PLUGIN_TOOL

LAUNCHER = 'python3 -I "${CLAUDE_PLUGIN_ROOT}/memory/__main__.py"'
SKILLS = pytest.mark.parametrize("skill", sorted(ROOT.glob("skills/*/SKILL.md")), ids=lambda path: path.parent.name)
# None changes a setting or calls a model.
HARMLESS_COMMANDS = ("list *", "why --session *")


def approved(skill):
    front = skill.read_text("utf-8").split("\n---\n")[0]
    return {rule.strip(" -'") for rule in front.partition("allowed-tools:")[2].strip().split("\n")}


@SKILLS
def test_no_skill_approves_a_change_of_settings_or_a_call_to_a_model(skill):
    harmless = {f"Bash({LAUNCHER} {command})" for command in HARMLESS_COMMANDS}
    harmless |= {PLUGIN_TOOL + name for name, tool in TOOLS.items() if not tool.always_ask}
    assert approved(skill) <= harmless


@SKILLS
def test_a_skill_approves_exactly_the_tools_that_it_names(skill):
    named = set(re.findall(r"`(mcp__[\w-]+)`", skill.read_text("utf-8")))
    assert named == {rule for rule in approved(skill) if rule.startswith("mcp__")}


@SKILLS
def test_a_skill_names_no_command_that_would_offer_to_approve_python(skill):
    commands = re.findall(r"python3[^`\n]*", skill.read_text("utf-8").partition("\n---\n")[2])
    rules = [rule.removeprefix("Bash(").removesuffix(")") for rule in approved(skill)]
    assert [command for command in commands if not any(fnmatch(command, rule) for rule in rules)] == []


def test_the_approved_form_of_why_calls_no_model(box, judged):
    box.note("exporter", "The quokka exporter is flaky")
    box.data("why", "--session", "any", "quokka exporter", "--judge")
    assert judged.requests == []
    box.data("why", "quokka exporter", "--judge")
    assert judged.requests
