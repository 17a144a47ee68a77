import os
import re
import shutil

import pytest

from tests.support.mock_api import Raw, keep
from tests.support.sandbox import require_program
from tests.support.session import Session

MARKUP = "<img src=x onerror=\"document.title='owned'\"></pre><script>document.title='owned'</script>"


@pytest.fixture
def page(box, judged):
    box.note("<b>exporter", f"The quokka exporter is flaky {MARKUP}", title=MARKUP)
    box.note("<i>unused", "The logo is teal")
    box.note("draft", MARKUP, status="pending")
    judged.answer(keep("<b>exporter"), {"keep": []}, Raw(401))
    for prompt in ("quokka", "quokka", f"quokka {MARKUP}", "hello"):
        Session(box).say(prompt)
    return box.root / "report.html"


def test_the_figures(box, page):
    facts = box.data("report", "--output", page)["facts"]
    assert (facts["prompts"], facts["recalls"], facts["days"][-1][1:]) == (4, 2, [2, 2])
    assert facts["judge_outcomes"] == {"kept": 1, "none kept": 1, "HTTP 401": 1}
    assert facts["dollars"] == pytest.approx(2 * (100 * 0.10 + 10 * 0.50) / 1e6)
    assert (facts["most_used"], facts["never_used"]) == ({"<b>exporter": 2}, ["<i>unused"])
    assert (sum(facts["latency"].values()), [note["id"] for note in facts["waiting"]]) == (4, ["draft"])
    assert "judge cost" in page.read_text("utf-8")
    assert not re.search(r"https?:|url\(|@import|<link|<script|<img|<b>", page.read_text("utf-8"))


def test_every_prompt_is_in_its_days_column_and_pins_do_not_top_the_list(box):
    box.note("exporter", "The quokka exporter is flaky")
    box.note("spelling", "Write British English", pinned="true")
    session = Session(box)
    assert session.start().ids == ["spelling"]
    assert [session.say("quokka exporter").ids for _ in range(2)] == [["exporter"], []]
    report = box.data("report")
    facts = report["facts"]
    assert (facts["days"][-1][1:], facts["most_used"], facts["never_used"]) == ([1, 1], {"exporter": 1}, [])
    assert "judge cost" not in (box.state / report["path"]).read_text("utf-8")


def test_the_summary_counts_blocks_hints_and_notes_that_never_fired(box):
    box.set("retrieval.max_inject", "1")
    box.note("reset", "Never reset the database", before="make reset")
    box.note("drop", "Never drop a table", before="make drop")
    box.note("lint", "Lint before you push", before="git push")
    box.note("logo", "The logo is teal")
    paths = {name: box.note(name, f"The quokka exporter is flaky in {name}") for name in ("spring", "summer", "autumn")}
    session = Session(box)
    hinted = session.say("the quokka exporter is flaky").hints
    session.touch(paths[hinted[0]])
    for command in ("make reset", "make drop", "git push", "git push"):
        session.run(command)
    facts = box.data("report")["facts"]
    assert (facts["blocks"], facts["hints"]) == ({"retried": 1, "not_retried": 2}, {"injected": 2, "opened": 1})
    summary = " ".join(box.cli("report").stdout.split())
    for expected in ("Blocks 3 (1 retried, 2 not retried)", "Hints 2 (1 opened)", "Never injected logo Wrote "):
        assert expected in summary


def test_the_page_has_no_secret_and_no_prompt_that_the_transcript_has_lost(box):
    token = "ghp_" + "aB3dE5fG7h" * 4
    box.note("draft", "x" * 106 + f" {token}", status="pending")
    session = Session(box)
    session.say(f"log in to Zanzibar with {token}")
    page = box.root / "report.html"
    box.data("report", "--output", page)
    assert ("Zanzibar" in page.read_text("utf-8"), token[:10] in page.read_text("utf-8")) == (True, False)
    session.transcript.unlink()
    box.data("report", "--output", page)
    assert "zanzibar" not in page.read_text("utf-8").lower()


def test_the_report_never_replaces_what_is_not_a_file(box):
    os.mkfifo(box.root / "pipe")
    assert "not a regular file" in box.cli("report", "--output", box.root / "pipe").stderr
    assert (box.root / "pipe").is_fifo()


def test_a_report_before_any_prompt(box):
    assert box.cli("report").stdout.startswith("Nothing has been recorded")
    assert "No prompts yet" in (box.state / box.data("report")["path"]).read_text("utf-8")


@pytest.mark.outside_program
def test_in_a_browser_markup_stays_text_and_both_colour_schemes_apply(box, page):
    chromium = require_program(shutil.which("chromium") or shutil.which("chromium-browser"), "Chromium")
    box.data("report", "--output", page)
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update".split()
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={box.root / 'browser'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)
    document = box.run([chromium, *flags, "--dump-dom", page.as_uri()]).stdout
    assert "<title>memory-recall: my project</title>" in document
    assert (document.count("<svg"), "&lt;img src=x" in document, "<img" in document) == (5, True, False)
    for scheme in (0, 1):
        shot = f"--screenshot={box.root / f'{scheme}.png'}"
        box.run([chromium, *flags, f"--blink-settings=preferredColorScheme={scheme}", shot, page.as_uri()])
    assert (box.root / "0.png").read_bytes() != (box.root / "1.png").read_bytes()
