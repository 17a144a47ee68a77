import json
import random
import re

import pytest

from memory.library import Library
from memory.notes.logs import MAX_ENTRIES
from memory.notes.parse import read_notes
from memory.notes.stores import Store
from memory.project import Project
from tests.support.growth import assert_linear
from tests.support.noise import noise
from tests.support.sandbox import ROOT, Chat

FACTS = [
    ("The kiln sensor reads low when cold", "Warm the kiln probe before calibrating it. ALPHA"),
    ("Glaze orders need a purchase number", "The glaze supplier drops orders that lack one. BRAVO"),
    ("The label printer wants plain ASCII", "Accents jam the label printer until a restart. CHARLIE"),
]
MARKS = ["ALPHA", "BRAVO", "CHARLIE"]
HEADED = "## {title}\n\n{fact}\n\n"


def log(shape=HEADED, facts=FACTS, top="# Lessons\n\n"):
    return top + "".join(shape.format(n=n, title=title, fact=fact) for n, (title, fact) in enumerate(facts, 1))


def read(box, name, text):
    return read_notes(str(box.write(box.store / name, text)), Store("project", str(box.store), Project(".")))


def marks(notes):
    return [" ".join(re.findall("|".join(MARKS), note.body)) for note in notes if not note.is_log]


EVIDENT = [
    "## 2031-04-0{n}: {title}\n\n{fact}\n\n",
    "### {title} (2031-04-0{n})\n{fact}\n",
    "## April {n}, 2031\n\n{title}. {fact}\n\n",
    "## 2031-04-0{n}\n\n### {title}\n\n{fact}\n\n",
    "## Decision {n}: {title}\n\n### Context\n\nIt came up.\n\n### Decision\n\n{fact}\n\n",
    "## [ERR-20310401-00{n}] tooling\n\n**Status**: pending\n\n### Summary\n{title}\n\n### Fix\n{fact}\n\n---\n\n",
    "[2031-04-0{n} 09:00:00] - {title}\n\n## Decision\n{fact}\n\n## Rationale\n- It hurt.\n- Twice.\n\n",
    "- 2031-04-0{n}: {title}. {fact}\n",
    "- **[2031-04-0{n}]** {title}\n  - {fact}\n",
    "## {title}\n\n**Problem:** It broke.\n\n**Fix:** {fact}\n\n",
    "## {title}\n\n- **Symptom**: it broke\n- **Cause**: {fact}\n\n",
    "- Mistake: {title}\n- Rule: {fact}\n\n",
    "**Mistake:** {title}\n\n**Rule:** {fact}\n\n",
    "Date: 2031-04-0{n}\nTitle: {title}\n\nIt broke.\n\nRule: {fact}\n\n",
    "## Problem\n\n{title}\n\n## Solution\n\n{fact}\n\n",
    "### Problem: {title}\n\nIt broke.\n\n### Solution: number {n}\n\n{fact}\n\n",
    "## {title}\n\n**Context:** It broke.\n\n**Lesson:** {fact}\n\n",
    "## {title}\n\nDate: 2031-04-0{n}\n\n{fact}\n\n",
    "**{title}** (2031-04-0{n})\n- It broke.\n- {fact}\n\n",
    "- {title}. {fact} (2031-04-0{n})\n",
    "- [x] 2031-04-0{n} {title}. {fact}\n",
    "2031-04-0{n} {title}. {fact}\n",
    "## 2031年4月{n}日 {title}\n\n{fact}\n\n",
    "## April {n}th, 2031 - {title}\n\n{fact}\n\n",
    "## KB-00{n}: {title}\n\n{fact}\n\n",
    "---\nLesson: {title}. {fact}\n",
    "---\nDate: 2031-04-0{n}\nLesson: {title}. {fact}\n\n",
]
ONLY_BY_NAME = [
    HEADED,
    "# {title}\n\n{fact}\n\n",
    "## {n}. {title}\n\n```sh\n# not a heading\n## nor this\n```\n{fact}\n\n",
    "## Topic{n}\n\n### {title}\n\n{fact}\n\n",
    "## {title}\n\n- It broke.\n- {fact}\n\n",
    "**{title}**\n{fact}\n\n",
    "{title}\n--------\n\n{fact}\n\n",
    "- {title}. {fact}\n",
    "* **{title}**: it broke.\n  {fact}\n\n",
    "{n}. {title}. {fact}\n",
    "##{title}\n\n{fact}\n\n",
    "  ## {title} ##\n\n{fact}\n\n",
    "__{title}__\n\n{fact}\n\n",
    "{title}\n---\n\n{fact}\n\n",
    "<details>\n<summary>{title}</summary>\n\n{fact}\n\n</details>\n\n",
    " - {title}. {fact}\n",
    "-\t{title}. {fact}\n",
    "-\xa0{title}. {fact}\n",
    "{n}. {title}\n- It broke.\n- {fact}\n\n",
    "**{title}.** It broke.\n\n{fact}\n\n",
    "{title}.\n\n{fact}\n\n* * *\n\n",
    "+ {title}. {fact}\n",
    "{title}.\n\n{fact}\n\n---\n\n",
]


@pytest.mark.parametrize("shape", EVIDENT + ONLY_BY_NAME)
def test_a_file_named_as_a_log_is_split_whatever_its_shape(box, shape):
    notes = read(box, "LESSONS.md", log(shape))
    assert marks(notes) == MARKS
    assert all(title in note.body for (title, _), note in zip(FACTS, notes[1:]))
    assert not any(note.status or note.hidden_reason for note in notes)
    assert marks(read(box, "LESSONS.md", log(shape, top=""))) == MARKS


@pytest.mark.parametrize("shape", EVIDENT + ONLY_BY_NAME)
def test_any_other_file_is_split_only_if_its_entries_show_it(box, shape):
    notes = read(box, "pottery.md", log(shape, top="# Pottery\n\n"))
    assert marks(notes) == (MARKS if shape in EVIDENT else [" ".join(MARKS)])


@pytest.mark.parametrize(
    "shape", ["### {title}\n\n{fact}\n\n", "- **{title}**: {fact}\n", "- Mistake: {title}\n- Rule: {fact}\n\n"]
)
@pytest.mark.parametrize("group", ["Workshop", "What we know of the pottery workshop"])
def test_entries_are_found_inside_their_groups(box, shape, group):
    assert marks(read(box, "lessons.md", log(shape, top=f"# Lessons\n\n## {group}\n\n") + "## Shop\n")) == MARKS


@pytest.mark.parametrize(
    "entry",
    [
        "## Why the big vase cracked twice\n\n### The first attempt\n\nNo.\n\n### What worked at last\n\nYes.",
        "## Wet clay\n\n- It cracked.\n- Wait a day.",
        "## Firing order\n\n1. **Dry** it.\n2. **Glaze** it.\n3. **Fire** it.",
        "## Spare key\n\nIt is in the shed.\n\n- Ask the porter for it\n- Bring it back",
        "## Format\n\nOrders are written on the blue pad.",
        "## Buy frit",
    ],
)
def test_what_belongs_together_is_one_entry(box, entry):
    assert [note.body for note in read(box, "lessons.md", log() + entry)[4:]] == [entry]


@pytest.mark.parametrize("lead_in", ["If the kiln will not start:", "Do this if the kiln will not start.", "## Kiln"])
def test_the_steps_of_a_procedure_stay_with_their_lead_in(box, lead_in):
    steps = f"{lead_in}\n\n1. Unplug it.\n2. Wait.\n3. Plug it in."
    notes = read(box, "troubleshooting.md", f"# Troubleshooting\n\n{steps}\n\n## Wheel\n\nOil it.\n\n## Sink\n\nWait.")
    assert notes[1].body == steps


@pytest.mark.parametrize(
    ("top", "shape"),
    [
        ("## Kiln", "### Step {n}: {fact}\n\n"),
        ("## Kiln", "- [ ] Step {n}: {fact}\n"),
        ("Do:", "{n}. {fact}\n1. A\n1. B\n"),
    ],
)
def test_steps_stay_together_in_any_form(box, top, shape):
    steps = log(shape, top=top + "\n\n")
    notes = read(box, "troubleshooting.md", steps + "## Wheel\n\nOil it.\n\n## Sink\n\nWait.")
    assert marks(notes) == [" ".join(MARKS), "", ""]


@pytest.mark.parametrize(
    "shape",
    [
        "- {title}. {fact}\n",
        "| {title} | {fact} |\n",
        "### {title}\n\n{fact}\n\n",
        "### 2031-04-0{n}\n\n{fact}\n\n",
        "2031-04-0{n}: {fact}\n",
    ],
)
@pytest.mark.parametrize(
    "top",
    [
        "# Gotchas\n\nNever do any of the following.\n\n",
        "# Gotchas\n\nNever do any of the following.\n\nEach has cost us a firing.\n\n",
        "# Gotchas\n\n**Note:** never do any of these.\n\n",
        "# Gotchas\n\n## Never do\n\n",
        "# Things never to do\n\n",
        "**Never do**\n\n",
        "---\ntitle: Never do these\n---\n",
        "---\ndescription: Never do these\n---\n",
    ],
)
@pytest.mark.parametrize("name", ["gotchas.md", "MEMORY.md"])
def test_an_entry_keeps_what_introduces_it(box, name, top, shape):
    entries = [note for note in read(box, name, log(shape, top=top))[1:] if marks([note]) != [""]]
    assert marks(entries) == MARKS
    assert all("never" in note.body.lower() and "never" in note.summary.lower() for note in entries)


@pytest.mark.parametrize("shape", ["- {title}. {fact}\n", "| {title} | {fact} |\n"])
@pytest.mark.parametrize("name", ["gotchas.md", "MEMORY.md"])
def test_a_list_keeps_the_paragraph_that_points_back_at_it(box, name, shape):
    for closing, is_kept in (("Never do any of the above.", True), ("We never open on Sundays.", False)):
        notes = read(box, name, f"{log(shape)}\n{closing}\n\n- Sweep the floor.\n")
        entries = [note for note in notes[1:] if marks([note]) != [""]]
        assert [closing in note.body and closing[:-1] in note.summary for note in entries] == [is_kept] * 3


def test_a_lead_in_is_no_part_of_an_entrys_digest(box):
    plain, introduced = (read(box, "gotchas.md", log("- {fact}\n", top=top))[-1] for top in ("", "Never do these.\n\n"))
    assert plain.body != introduced.body
    assert (plain.digest, plain.body) == (introduced.digest, introduced.without_lead_in().body)


@pytest.mark.parametrize(
    "top", ["## Contents\n\n- [Kiln](#kiln)\n- [Glaze](#glaze)\n\n", "## Firing\n\n## Shipping\n\n"]
)
def test_a_table_of_contents_and_an_empty_topic_are_no_entries(box, top):
    assert marks(read(box, "lessons.md", log(top="# Lessons\n\n" + top))) == MARKS


def test_no_line_of_a_log_is_lost(box):
    rng = random.Random(6)
    starts = [
        "",
        "",
        "# ",
        "## ",
        "### ",
        "- ",
        "- ",
        "  - ",
        "1. ",
        "| ",
        "**Fix:** ",
        "2031-04-01: ",
        "## 2031-04-01 ",
    ]
    for _ in range(200):
        lines = [f"{rng.choice(starts)}line{n}x says so{rng.choice(['', '.', ':'])}" for n in range(rng.randint(2, 14))]
        text = "".join(line + rng.choice(["\n", "\n", "\n\n", "\n\n", "\n\n---\n\n", "\n|--|\n"]) for line in lines)
        for name in ("lessons.md", "MEMORY.md"):
            kept = " ".join(note.body for note in read(box, name, text) if not note.is_log)
            assert [n for n in range(len(lines)) if f"line{n}x" not in kept] == [], text


def test_the_anchors_and_digests_that_users_have_stored_are_kept(box):
    for sample in json.loads((ROOT / "tests/formats/log-anchors-1.json").read_text("utf-8")):
        found = {note.anchor: note.digest for note in read(box, sample["name"], sample["text"])}
        assert {anchor: found.get(anchor) for anchor in sample["entries"]} == sample["entries"], sample["text"]


def test_real_logs_keep_their_entries(box, data):
    logs = [path for path in data.glob("formats/*/memories/**/*.md") if re.search("log/|bank/", path.as_posix())]
    notes = [note for path in logs for note in read(box, path.name, path.read_bytes())]
    assert sum(note.anchor not in ("", "opening") for note in notes) == 67


def test_a_file_of_notes_is_a_log_once_it_has_many(box):
    many = [(f"Batch {n} of the mugs failed", "Mind it.") for n in range(8)]
    assert len(read(box, "NOTES.md", log(top=""))) == 1
    assert len(read(box, "NOTES.md", log(facts=many, top=""))) == 9


@pytest.mark.parametrize(
    "text",
    [
        "## Old\n\n**Date:** 2031-04-01 | **Status:** Replaced by 2\n\n## New\n\n**Superseded by:** N/A\n\nGo.",
        "## Old\n\nDate: 2031-04-01\nSuperseded by: 2\n\n## New\n\nGo.",
        "## Old\n\n_Status: withdrawn_\n\n## New\n\nGo.",
        "| What | Status |\n|---|---|\n| Old | Superseded |\n| New | Accepted |",
        "- 2031-04-01: Old way (superseded)\n- 2031-04-02: New way",
        "- 2031-04-01: ~~Old way~~\n- 2031-04-02: New way",
        "- [OBSOLETE] Old way\n- New way",
        "# Old way (superseded)\n\nStay.\n\n# New way\n\nGo.",
        "## Superseded decisions\n\n### Old way\n\nStay.\n\n## Active decisions\n\n### New way\n\nGo.",
    ],
)
def test_a_mark_on_one_entry_hides_that_one(box, text):
    notes = read(box, "decisions.md", text)
    assert [bool(note.status or note.hidden_reason) for note in notes] == [False, True, False]


@pytest.mark.parametrize(
    "entry",
    [
        "## Driver errors\n\nIt prints:\n```\nStatus: Deprecated\n```",
        "## Outdated by a day is normal\n\nStale by design: it is cached.",
        "## ~~Lead~~ Frit is what we buy\n\nIt is safer.",
    ],
)
def test_a_true_entry_is_not_hidden(box, entry):
    assert not any(note.status or note.hidden_reason for note in read(box, "decisions.md", log() + entry))


def test_a_withdrawn_lesson_is_hidden_and_a_pending_one_is_not(box):
    notes = read(box, "lessons.md", "## Old\nStatus: withdrawn\n\n## New\nStatus: pending\n")
    assert [note.status for note in notes[1:]] == ["rejected", ""]


def test_a_sections_status_is_that_of_its_entries(box):
    text = "## Kiln\n\nStatus: Superseded\n\n### Fire on Mondays\n\nYes.\n\n## Shop\n\n### Open at nine\n\nYes."
    assert [note.name for note in read(box, "decisions.md", text)[1:] if not note.status] == ["Open at nine"]


def test_rows_and_bullets_keep_the_lines_that_explain_them(box):
    rows = read(box, "gotchas.md", log("| {title} | {fact} |\n", top="| What | Remedy |\n|---|---|\n"))
    assert marks(rows) == MARKS
    assert rows[2].body.startswith("| What | Remedy |\n| Glaze")
    bullets = read(box, "gotchas.md", log("- {fact}\n", top="# Gotchas\n\n## Workshop\n\n"))
    assert [note.body for note in bullets[1:]] == [f"## Workshop\n- {fact}" for _, fact in FACTS]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lessons.md", "# Kiln\n\n## Problem\n\nALPHA\n\n## Cause\n\nBRAVO\n\n## Fix\n\nCHARLIE"),
        ("2031-04-01-kiln-lessons.md", log(top="")),
        ("kiln-gotchas.md", log(top="---\ndescription: About the kiln\n---\n")),
        ("rollout.md", log(EVIDENT[0], top="---\ndescription: About the rollout\n---\n")),
        ("kiln-tips.md", log("{fact}\n\n" * 2, top="# Kiln tips\n\n")),
        ("plan.md", log("## Step {n}: {title}\n\n{fact}\n\n", top="")),
        ("plan.md", log("## Step {n}: {title}\n\n**Rule:** {fact}\n\n**Why:** So.\n\n", top="")),
        ("outage.md", log("- 2031-04-0{n}: {title}. {fact}\n", top="# Outage\n\n## Fix\n\nDone.\n\n## Timeline\n\n")),
        ("outage.md", log("## Update 2031-04-0{n}\n\n{title}. {fact}\n\n", top="# Outage\n\nIt broke.\n\n")),
        ("deploy-notes.md", log("## Day{n}\n\n- {title}\n- {fact}\n- Then {n}\n\n", top="")),
        ("lessons.md", log(top="---\npinned: true\n---\n")),
    ],
)
def test_an_ordinary_note_with_sections_stays_one(box, name, text):
    assert len(read(box, name, text)) == 1


def test_a_fact_before_the_first_entry_is_kept(box):
    notes = read(box, "lessons.md", log(top="# Lessons\n\nThe studio is shut on Mondays.\n\n"))
    assert (notes[1].anchor, notes[1].body) == ("opening", "The studio is shut on Mondays.")


def test_an_entry_has_its_own_date_status_and_line(box):
    text = "---\ntype: x\n---\n<!--\nhint\n-->\n"
    text += "## 2031-04-01 Old way\nStatus: Superseded\n## New way\nDate: 2031-05-02\nGo.\n"
    whole, old, new = read(box, "decisions.md", text)
    assert (whole.status, old.status, new.status) == ("", "superseded", "")
    assert [(note.date, note.line) for note in (old, new)] == [("2031-04-01", 7), ("2031-05-02", 9)]


def test_ids_and_versions_survive_reordering_and_renumbering(box):
    box.write(box.store / "lessons.md", log("## {n}. {title}\n\n{fact}\n\n"))
    before = box.listed()
    box.write(box.store / "lessons.md", log("## {n}. {title}\n\n{fact}\n\n", FACTS[::-1]))
    assert box.listed() == before
    assert "lessons#glaze-orders-need-a-purchase-number" in before

    box.write(box.store / "lessons.md", log())
    chat = Chat(box)
    first = chat.say(FACTS[1][0]).context
    assert re.findall("|".join(MARKS), first) == ["BRAVO"]
    assert 'line="7"' in first
    box.write(box.store / "lessons.md", log(facts=[("Clay dries out", "Wrap it."), *FACTS]))
    assert "BRAVO" not in chat.say(FACTS[1][0]).context
    assert "ALPHA" in chat.say(FACTS[0][0]).context
    assert 'line="11"' in box.ask(FACTS[1][0]).context


def test_two_stray_words_earn_an_entry_no_hint(box):
    box.write(box.store / "lessons.md", log())
    assert box.ask("add a restart button and accents to the shop").context == ""
    (box.store / "lessons.md").unlink()
    for n, fact in enumerate(FACTS):
        box.write(box.store / f"{n}.md", log(facts=[fact], top=""))
    assert "<memory-hint" in box.ask("add a restart button and accents to the shop").context


def test_the_files_name_is_no_term_of_its_entries(box):
    box.write(box.store / "pottery.md", log(EVIDENT[0], top=""))
    assert box.found("pottery") == []


def test_an_entry_is_forgotten_alone_and_stays_so_beside_a_namesake(box):
    path = box.write(box.store / "lessons.md", log())
    box.data("forget", "lessons#glaze-orders-need-a-purchase-number")
    assert path.read_text() == log()
    box.write(path, log(facts=[(FACTS[1][0], "Finance hands them out on Fridays."), *FACTS]))
    assert [note["description"][-8:] for note in box.data("list", "--all") if note["hidden"]] == ["e. BRAVO"]
    assert len(box.listed()) == 3


def test_the_whole_file_still_answers_to_its_id(box):
    path = box.write(box.store / "lessons.md", log())
    assert box.data("show", "lessons")["hidden"] is None
    assert box.data("show", "lessons.md")["body"] == log().strip()
    assert box.data("forget", "lessons")["hidden"] == "retired"
    assert (box.listed(), path.read_text()) == ([], log())
    box.data("restore", "lessons#glaze-orders-need-a-purchase-number")
    assert len(box.listed()) == 1
    box.data("forget", "lessons")
    assert box.listed() == []
    assert box.data("restore", "lessons")["hidden"] is None
    assert len(box.listed()) == 3


def test_what_hid_the_file_hides_its_entries(box):
    box.write(box.store / "lessons.md", "---\nstatus: retired\n---\n" + log())
    box.write(box.store / "gotchas.md", log("- {fact}\n", top=""))
    box.note("handbook", "All is in the handbook now", supersedes="gotchas")
    assert box.listed() == ["handbook"]


def test_a_cue_for_the_file_goes_to_the_entry_that_it_fits(box):
    box.write(box.store / "lessons.md", "---\ncues: [quokka supplier]\n---\n" + log())
    assert box.found("quokka") == ["lessons#glaze-orders-need-a-purchase-number"]


def test_an_id_is_the_same_with_decomposed_accents(box):
    assert read(box, "lessons.md", "- The cafe\u0301s shut early\n- Other\n")[1].anchor == "the-cafés-shut-early"


def test_a_secret_in_a_title_is_no_part_of_the_id(box):
    notes = read(box, "lessons.md", "- Use password=" + "kiln" + "4Probe9 on staging\n- Other\n")
    assert notes[1].anchor == "use-password-redacted-on-staging"


def test_a_file_of_too_many_lines_is_named(box):
    box.write(box.store / "lessons.md", "- a\n" * 100_001)
    assert "lessons.md is skipped: it has more than the limit of 100,000 lines" in box.cli("list").stderr


def test_a_log_past_the_limit_is_named(box):
    box.write(box.store / "lessons.md", "".join(f"- Fact {n}\n" for n in range(MAX_ENTRIES + 1)))
    assert "lessons.md is skipped: it has more than the limit of 10,000 entries" in box.cli("list").stderr


@pytest.mark.parametrize(
    "unit",
    ["[", "<!--", "`", " ", "*", "_", "- a\n", "## a\n", "\n", "a.md ", "{a", "1", "| a\n", "-\n", "a:\n", "a\n\n"],
)
@pytest.mark.parametrize("name", ["lessons.md", "MEMORY.md"])
def test_no_text_stalls_the_parser(box, name, unit):
    assert_linear(
        lambda text: read(box, name, text),
        lambda n: f"# T\n\n## a.md {unit * n}x\n\n{unit * n}\n\n## Status\n-->",
        size=150,
    )


@pytest.mark.parametrize("top", ["| {} |\n|---|\n", "---\ntags: {}\n---\n", "---\ntype: {}\n---\n", "{}.\n\n"])
def test_what_every_entry_repeats_is_bounded(box, top):
    text = top.format("word " * 1000) + "".join(f"| r{n} |\n" for n in range(1000))
    notes = read(box, "lessons.md", text)
    assert sum(len(json.dumps(note.content_fields())) for note in notes) < 50 * len(text)
    assert "r999" in notes[-1].body


def test_any_text_gives_notes_with_distinct_and_usable_anchors(box):
    rng = random.Random(5)
    starts = ["", "", "# ", "## ", "### ", "- ", "  - ", "1. ", "| ", "```", "---", "<!--", "-->", "[2031-04-01] - "]
    for _ in range(300):
        lines = (rng.choice(starts) + rng.choice(["", "Fix:", "Same", noise(rng, 5)]) for _ in range(12))
        text = "Start\n" + "\n".join(lines).replace("\0", "").encode("utf-8", "replace").decode()
        anchors = [note.anchor for note in read(box, rng.choice(["lessons.md", "MEMORY.md"]), text)]
        assert len(set(anchors)) == len(anchors)
        assert not re.search(r"[#./\s]", "".join(anchors))


def test_of_the_auto_memory_index_only_what_is_not_loaded_counts(box):
    pointers = [f"- [Topic {n}](topic-{n}.md) — all about the subject of number {n}" for n in range(197)]
    others = ["- glaze.md: glaze recipes", "- Firing: see `firing.md`", "| [[clay]] | kinds of clay |"]
    others += ["- **Wheel**: [wheel](wheel.md) - speeds, pedals, belts and how to", "  oil the bearings"]
    lines = ["# Memory", "", f"- {FACTS[0][1]}", *pointers, f"- {FACTS[1][1]}", *others, "", FACTS[2][1]]
    box.write(box.auto / "MEMORY.md", "\n".join(lines))
    assert sorted(note["description"] for note in box.data("list")) == [FACTS[2][1], FACTS[1][1]]
    (box.auto / "MEMORY.md").rename(box.store / "MEMORY.md")
    assert len(box.listed()) == 3


@pytest.mark.parametrize(
    ("top", "line"), [("- Studio", "  - {}"), ("## Studio\n\nMind these:", "- {}"), ("## Studio", "1. {}")]
)
def test_a_long_list_in_the_index_is_many_facts(box, top, line):
    facts = [FACTS[0][1], *(f"Shelf {n} is full" for n in range(210)), FACTS[1][1]]
    box.write(box.auto / "MEMORY.md", "\n".join([top, *map(line.format, facts)]))
    assert box.ask("warm the kiln probe before calibrating").context == ""
    injected = box.ask("the glaze supplier drops orders").context
    assert "BRAVO" in injected
    assert "Shelf" not in injected


def test_a_worktree_has_only_its_own_version_of_a_log(box):
    box.write(box.store / "lessons.md", log())
    tree = box.worktree()
    box.write(tree / ".memory/lessons.md", log(facts=FACTS[:2]))
    assert [(note.path, mark) for note in Library(str(tree)).live() for mark in marks([note])] == [
        (str(tree / ".memory/lessons.md"), mark) for mark in ("BRAVO", "ALPHA")
    ]
