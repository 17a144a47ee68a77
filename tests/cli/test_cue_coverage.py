from pathlib import Path

import pytest


def doctor(box):
    return box.cli("doctor").stdout


def report(box):
    return Path(box.data("report")["path"]).read_text("utf-8")


@pytest.mark.parametrize("shown", [doctor, report])
def test_the_share_of_notes_with_cues_and_the_step_that_raises_it(box, shown):
    box.note("own", "Has its author's cues", cues="[something typed]")
    box.note("hidden", "Does not count", status="retired")
    box.note("auto", "Gets them in the annotations", folder=box.auto)
    box.note("bare", "Has none")
    assert "1 of 3 notes have cues (33%)" in shown(box)
    assert "run /memory-recall:enrich" in shown(box)
    box.data("enrich", "--stdin", stdin='{"auto": ["one cue"], "bare": ["another"]}')
    assert "3 of 3 notes have cues (100%)" in shown(box)
    assert "/memory-recall:enrich" not in shown(box)


def test_one_note_is_singular_and_what_is_well_gets_a_tip_and_no_fix(box):
    box.note("bare", "Has none")
    box.data("install")
    said = doctor(box)
    assert [part for part in ("1 live, in", " 1 note, ", "0 of 1 note has cues", " tip: ") if part not in said] == []
    assert " fix: " not in said
