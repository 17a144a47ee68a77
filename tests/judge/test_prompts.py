import contextlib
import re

import pytest

from memory import judge
from memory.judge.validation import CHECKS, reviser
from memory.llm.prompting import FENCE_RULE, OBJECTION_RULE
from tests.support.mock_api import Scripted, section

# Each tool, and the keys of the reply that its prompt must ask for.
TOOLS = {
    "score": (lambda model: judge.score("a", "p", model), "scores criterion evidence quote sentiment score"),
    "compare": (lambda model: judge.compare("a", "b", "p", model), "criteria criterion winner confidence"),
    "panel": (lambda model: judge.panel([judge.Entry("a")], [judge.Judge("j", model)]), "scores criterion score"),
    "rubric": (lambda model: judge.generate_rubric(judge.TEMPLATES["factualQA"], model), "criteria weight score"),
    "validate": (lambda model: judge.validate("a", "s", model), "reasoning verdict " + " ".join(CHECKS)),
    "revise": (lambda model: reviser("a", "s", model)("why"), "text"),
}


def system_prompt(tool):
    model = Scripted("no answer")
    with contextlib.suppress(judge.UserError):
        TOOLS[tool][0](model)
    return model.requests[0].system


@pytest.mark.parametrize("tool", TOOLS)
def test_a_skeleton_names_the_keys_and_holds_no_score_or_verdict(tool):
    skeleton = system_prompt(tool).splitlines()[-1]
    assert set(TOOLS[tool][1].split()) <= set(re.findall(r'"(\w+)":', skeleton))
    values = re.sub(r'"\w+":', "", skeleton)
    assert not re.search(r"\d|\b(true|false|positive|negative|neutral|accept|reject|low_confidence|A|B|TIE)\b", values)
    assert re.sub(r"<[a-z ,]+>|[][{}., ]", "", values) == ""


@pytest.mark.parametrize("tool", TOOLS)
def test_only_the_reviser_is_told_to_follow_a_section(tool):
    system = system_prompt(tool)
    assert FENCE_RULE in system
    assert (OBJECTION_RULE in system.partition(FENCE_RULE)[2]) == (tool == "revise")


def test_the_objection_arrives_in_the_section_that_the_rule_names():
    model = Scripted({"text": "second"}, {"text": "third"})
    generate = reviser("first", "the source", model)
    assert [generate(reason) for reason in ("", "Too sure.", "Wrong port.")] == ["first", "second", "third"]
    name = re.search(r'section named "(\w+)"', OBJECTION_RULE)[1]
    sent = [(section(request, "text"), section(request, name)) for request in model.requests]
    assert sent == [("first", "Too sure."), ("second", "Wrong port.")]
    assert "Too sure." not in model.requests[0].system


def test_a_reviser_that_echoes_the_skeleton_replaces_no_text():
    with pytest.raises(judge.ModelError, match="unreadable"):
        reviser("first", "the source", Scripted(lambda request: request.system))("Too sure.")
