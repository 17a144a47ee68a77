from dataclasses import asdict, replace

import pytest

from memory.judge import TEMPLATES, ModelError, RubricSpec, UserError, generate_rubric, parse_rubric, rubric_to_markdown
from memory.judge.rubric import level_labels
from tests.support.mock_api import Scripted, section

LEVELS = [{"score": n, "description": f"Level {n} | <b>", "characteristics": ["x", "y"]} for n in (1, 2, 3)]
REPLY = {
    "title": "Advice",
    "scale": "1-10",
    "criteria": [
        {"name": "Safety", "weight": 3, "levels": LEVELS, "edgeCases": [{"situation": "No dose", "guidance": "Fail"}]},
        {"name": "Tone", "weight": 1, "levels": LEVELS},
    ],
    "scoring_guidelines": [{"title": "Doubt", "description": "Round down."}],
    "usage_tips": ["Read twice."],
}


def test_the_defaults_and_the_seven_templates():
    spec = RubricSpec("qa")
    assert (spec.criteria_count, spec.strictness, spec.scale) == (5, "balanced", "1-5")
    assert len(TEMPLATES) == 7
    assert [name for name, item in TEMPLATES.items() if item.strictness == "strict"] == ["medicalQA", "legalAnalysis"]
    for template in TEMPLATES.values():
        model = Scripted(REPLY)
        assert generate_rubric(template, model).task_type == template.task_type
        assert section(model.requests[0], "focus_areas").split("\n") == list(template.focus_areas)


def test_five_label_sets():
    sets = {
        tuple(level_labels(scale, strictness))
        for scale in ("1-3", "1-5", "1-10")
        for strictness in ("lenient", "balanced", "strict")
    }
    assert sorted(map(len, sets)) == [3, 3, 5, 5, 10]


def test_a_generated_rubric_follows_the_spec_and_survives_json():
    model = Scripted(REPLY)
    rubric = generate_rubric(replace(TEMPLATES["medicalQA"], scale="1-3", criteria_count=2), model)
    assert "exactly 2 criteria" in model.requests[0].system
    assert (rubric.domain, rubric.strictness, rubric.scale) == ("medical", "strict", "1-3")
    assert [criterion.weight for criterion in rubric.criteria] == [0.75, 0.25]
    assert [level.label for level in rubric.criteria[0].levels] == ["Unacceptable", "Acceptable", "Excellent"]
    assert parse_rubric(asdict(rubric)) == rubric
    for expected in ("No dose: Fail", "Doubt: Round down.", "3, Excellent: Level 3", "Let no flaw pass"):
        assert expected in rubric.as_instructions()


def test_markdown():
    page = rubric_to_markdown(generate_rubric(replace(TEMPLATES["medicalQA"], scale="1-3"), Scripted(REPLY)))
    expected = [
        "# Advice",
        "**Task type:** qa | **Domain:** medical | **Strictness:** strict | **Scale:** 1-3",
        "### Safety (weight 75%)",
        "| 3 | Excellent | Level 3 \\| &lt;b&gt; | x; y |",
        "- **No dose**: Fail",
        "### Doubt",
        "- Read twice.",
    ]
    assert list(dict.fromkeys(line for line in page.splitlines() if line in expected)) == expected


def test_a_generated_level_off_the_scale_is_an_error():
    with pytest.raises(ModelError, match="on the scale 1-5"):
        generate_rubric(RubricSpec("qa"), Scripted({"criteria": [{"name": "a", "levels": [{"score": 9}]}]}))


@pytest.mark.parametrize(
    ("criteria", "cause"),
    [
        (None, "list of"),
        ([], "from 1 to"),
        ([{}], "no name"),
        ([{"name": "a b"}, {"name": "A_B"}], "same name"),
        ([{"name": "a", "weight": -1}], "weight"),
        ([{"name": "a", "weight": True}], "weight"),
        ([{"name": "a", "weight": float("nan")}], "weight"),
        ([{"name": "a", "weight": 0}], "above 0"),
        ([{"name": "a", "weight": 0.3}, {"name": "b"}], "every criterion"),
        ([{"name": "a", "scale": "1-7"}], "scale"),
    ],
)
def test_a_bad_rubric(criteria, cause):
    with pytest.raises(UserError, match=cause):
        parse_rubric({"criteria": criteria})


@pytest.mark.parametrize(
    ("document", "typed", "meant"),
    [
        ({"critera": ["a"]}, "critera", "criteria"),
        ({"criteria": ["a"], "Scales": "1-3"}, "Scales", "scale"),
        ([{"name": "a", "weight": 9}, {"name": "b", "wieght": 1}], "wieght", "weight"),
        ({"criteria": [{"name": "a", "levels": [{"score": 1, "lable": "x"}]}]}, "lable", "label"),
        ({"criteria": [{"name": "a", "edgeCases": {"guidence": "x"}}]}, "guidence", "guidance"),
    ],
)
def test_a_misspelt_field_is_an_error(document, typed, meant):
    with pytest.raises(UserError, match=f'"{typed}"; did you mean "{meant}"'):
        parse_rubric(document)


def test_any_other_unknown_field_is_named_unless_a_model_wrote_it(capsys):
    generate_rubric(RubricSpec("qa"), Scripted({"criteria": [{"name": "a", "importance": 9, "lable": "x"}]}))
    parse_rubric({**REPLY, "usage": {}})
    assert capsys.readouterr().err == ""
    assert parse_rubric([{"name": "a", "importance": 9}]).criteria[0].weight == 1
    assert 'unknown field "importance"' in capsys.readouterr().err
