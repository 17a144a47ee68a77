"""What a skill may do without asking the user."""

import fnmatch
import re

import pytest

from tests.support.sandbox import ROOT

LAUNCHER = 'python3 -I "${CLAUDE_PLUGIN_ROOT}/memory/__main__.py"'
SKILLS = sorted(ROOT.glob("skills/*/SKILL.md"))


def approved(skill):
    front = skill.read_text("utf-8").split("\n---\n")[0]
    return re.findall(r"^  - '?(.*?)'?$", front.partition("allowed-tools:")[2], re.M)


@pytest.mark.parametrize("skill", SKILLS, ids=lambda path: path.parent.name)
def test_no_skill_approves_a_change_of_settings_or_a_call_to_a_model(skill):
    patterns = [rule.removeprefix("Bash(").removesuffix(")") for rule in approved(skill)]
    assert patterns
    assert all(pattern.startswith(LAUNCHER + " ") for pattern in patterns)
    for command in ("config set models {}", "config set retrieval.judge.enabled true", "enable judge"):
        assert not any(fnmatch.fnmatchcase(f"{LAUNCHER} {command}", pattern) for pattern in patterns)
