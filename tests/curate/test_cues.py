import pytest

from tests.support.curator import cues
from tests.support.mock_api import Raw


def needy(box):
    return [note["id"] for note in box.data("enrich", "--list")]


def test_cues_go_in_our_files_and_beside_the_others_and_follow_changes(box, judged):
    ours, theirs = box.note("ours", "One fact"), box.note("theirs", "password=hunter22", folder=box.auto)
    box.note("authored", "A third", cues="[mine]")
    before = theirs.read_bytes()
    judged.answer(cues)
    run = box.cli("enrich")
    assert run.stderr.startswith("memory: about to make 1 call, for 2 notes")
    assert (box.found("cueforours"), box.found("cuefortheirs"), needy(box)) == (["ours"], ["theirs"], [])
    assert ("cueforours" in ours.read_text(), theirs.read_bytes()) == (True, before)
    assert "hunter22" not in judged.requests[0].user
    for path in (ours, theirs, box.store / "authored.md"):
        path.write_text(path.read_text() + "More.")
    assert needy(box) == ["ours", "theirs"]


def test_it_resumes_after_a_failure_and_a_bad_reply_costs_one_batch(box, judged):
    box.fillers(30)
    judged.answer("prose", cues, Raw(401))
    run = box.cli("enrich", "--json")
    assert (run.code, len(run.json["enriched"]), run.json["remaining"], len(judged.requests)) == (1, 8, 22, 3)
    judged.answer(cues)
    assert box.cli("enrich", "--max-calls", "1", "--json").json["remaining"] == 14
    assert box.data("enrich")["usage"]["calls"] == 2
    assert box.data("enrich")["usage"]["calls"] == 0


def test_cues_on_stdin_need_no_key_and_never_replace_the_authors(box):
    box.note("a", "A fact", cues="[mine]")
    run = box.cli("enrich", "--stdin", stdin='[["a", ["quokka\\n---\\nstatus: retired"]], ["nobody", ["x"]]]')
    assert (run.code, "nobody" in run.stderr) == (1, True)
    assert box.found("quokka") == ["a"]
    assert box.data("show", "a")["cues"] == ["mine", "quokka --- status: retired"]


@pytest.mark.parametrize("stdin", ["", "[1]", '{"a": 3}', '{"a": []}'])
def test_bad_cues_change_nothing(box, stdin):
    box.note("a", "A fact")
    assert (box.cli("enrich", "--stdin", stdin=stdin).code, needy(box)) == (1, ["a"])
