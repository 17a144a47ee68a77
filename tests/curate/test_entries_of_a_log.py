"""Whatever is done to one entry of a log holds for that entry alone, also as the file grows and shrinks."""

import json

import pytest

from tests.support.curator import curator, draft, prefers, scores
from tests.support.mock_api import section
from tests.support.sandbox import Chat
from tests.support.server import Server

EXPORTER = "## Exporter\nThe quokka exporter is flaky without a warm cache.\n\n"
OTHERS = "## Invoices\nInvoices are numbered per region.\n\n## Kiosk\nThumbnails stay PNG for the lobby kiosk.\n\n"
NAMESAKE = "## Exporter\nIts columns are parted by semicolons.\n\n"
ENTRY, REST = "lessons#exporter", ["lessons#invoices", "lessons#kiosk"]
PROMPT = "why is the quokka exporter flaky?"


@pytest.fixture(autouse=True)
def log(box):
    return box.write(box.store / "lessons.md", EXPORTER + OTHERS)


def id_of_the_exporter(box):
    return next(note["id"] for note in box.data("list", "--all") if "quokka" in note["description"])


def test_feedback_is_heeded_listed_scored_and_undone_after_a_namesake_comes_and_goes(box, log):
    assert box.ask(PROMPT).ids == ["lessons"]
    box.data("feedback", ENTRY, "--wrong")
    box.write(log, EXPORTER + OTHERS + NAMESAKE)
    assert "warm cache" not in box.ask(PROMPT).context
    assert [said["id"] for said in box.data("feedback")] == [id_of_the_exporter(box)]
    assert box.data("eval")["kinds"] == {"wrong": 0}
    box.data("feedback", id_of_the_exporter(box), "--undo")
    box.write(log, EXPORTER + OTHERS)
    assert ("warm cache" in box.ask(PROMPT).context, box.data("feedback")) == (True, [])


def test_a_missed_entry_comes_alone(box):
    box.data("feedback", "lessons#kiosk", "--missed", "--prompt", "pictures are blank downstairs")
    context = box.ask("pictures are blank downstairs").context
    assert ("stay PNG" in context, "per region" in context) == (True, False)


def test_cues_are_kept_beside_the_log_and_not_asked_for_again_beside_a_namesake(box, log):
    with Server() as server:
        server.call("save_cues", cues={ENTRY: ["metrics vanish"]})
        assert log.read_text() == EXPORTER + OTHERS
        box.write(log, EXPORTER + OTHERS + NAMESAKE)
        assert "quokka" not in server.call("needing_cues")
    assert box.found("metrics vanish") == [id_of_the_exporter(box)]


def test_a_forgotten_entry_stays_so_when_it_is_annotated_beside_a_namesake(box, log):
    box.data("forget", ENTRY)
    box.write(log, EXPORTER + OTHERS + NAMESAKE)
    box.data("enrich", "--stdin", stdin=json.dumps({id_of_the_exporter(box): ["metrics vanish"]}))
    assert box.found("quokka") == []
    box.data("restore", id_of_the_exporter(box))
    box.write(log, EXPORTER + OTHERS)
    assert box.found("metrics vanish") == [ENTRY]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("forget", lambda path: {"id": path}),
        ("feedback", lambda path: {"id": path, "verdict": "wrong", "prompt": PROMPT}),
        ("remember", lambda path: {"text": "The exporter is fixed", "supersedes": [path]}),
    ],
)
def test_a_logs_path_which_is_all_that_claude_is_shown_does_not_stand_for_an_entry(box, log, tool, arguments):
    with Server() as server:
        assert "is a log" in server.refusal(tool, **arguments(str(log)))
    assert (box.listed(), box.data("feedback")) == ([ENTRY, *REST], [])


def test_deleting_a_superseded_entry_does_not_hide_its_log(box, log):
    box.data("add", "The exporter is fixed", "--name", "fixed", "--supersedes", ENTRY)
    assert box.listed() == ["fixed", *REST]
    box.write(log, OTHERS)
    assert box.listed() == ["fixed", *REST]


def test_capture_supersedes_one_entry(box, judged, log):
    Chat(box).turn("user", "The quokka exporter is mended for good.")
    judged.answer(curator([draft("mended", "It is mended for good", supersedes=[ENTRY])]))
    box.data("capture")
    assert (box.listed(), log.read_text()) == ([*REST, "mended"], EXPORTER + OTHERS)


def test_audit_retires_one_entry(box, judged, log):
    judged.answer(lambda request: scores(request, 1 if "quokka" in request.user else 5))
    box.data("audit", "--apply")
    assert (box.listed(), log.read_text()) == (REST, EXPORTER + OTHERS)


def test_dedupe_retires_one_entry_though_another_is_appended_meanwhile(box, judged, log):
    text = EXPORTER + OTHERS + "## Again\nThe quokka exporter is flaky without a warm cache, at best.\n\n"
    box.write(log, text)

    def answer(request):
        box.write(log, "## Logo\nThe logo is teal.\n\n" + text)
        return {"relation": "same"} if section(request, "note_1") else prefers("best")(request)

    judged.answer(answer)
    box.data("dedupe", "--apply")
    assert box.listed() == ["lessons#again", *REST, "lessons#logo"]


def test_sharing_an_entry_gives_the_team_that_entry_alone(box, log):
    box.write(box.auto / "lessons.md", log.read_text())
    log.unlink()
    box.data("share", ENTRY)
    [shared] = box.store.glob("exporter-*.md")
    assert ("warm cache" in shared.read_text(), "per region" in shared.read_text()) == (True, False)
    assert box.listed() == [shared.stem, *REST]


def test_the_whole_log_is_never_curated_as_a_note(box):
    assert [note["id"] for note in box.data("audit")["notes"]] == [ENTRY, *REST]


def test_a_link_to_a_heading_of_an_ordinary_note_supersedes_that_note(box):
    box.note("old", "Ship by hand")
    box.note("new", "Ship by robot", supersedes='"[[old#Steps]]"')
    assert box.listed() == [ENTRY, *REST, "new"]
