"""Banners, templates, comments, form lines and copies: what is in a store but is not injected."""

import pytest

from memory.notes.annotations import _fingerprint, find_annotation
from memory.notes.note import Note
from memory.text.markdown import without_comments

FACT, PROMPT = "The kiln sensor reads low when the probe is cold", "why does the kiln sensor read low"
BANNER, TEMPLATE = "marked as obsolete in its text", "an unfilled template"


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        ("# Kiln (obsolete)\n\nWarm it.", BANNER),
        ("# [DEPRECATED] Kiln\n\nWarm it.", BANNER),
        ("# OBSOLETE: kiln\n\nWarm it.", BANNER),
        ("# ~~Kiln~~\n\nWarm it.", BANNER),
        ("# Kiln\n> ⚠️ **SUPERSEDED** by [firing](firing.md)\n\nWarm it.", BANNER),
        ("# Kiln\n\nSuperseded by [firing](firing.md)\n\nWarm it.", BANNER),
        ("> [!WARNING]\n> OUTDATED. See firing.\n\n# Kiln", BANNER),
        ("# Kiln\n\n_DEPRECATED: see firing.md_\n\nWarm it.", BANNER),
        ("---\ndescription: OUTDATED - kept for the record\n---\nWarm it.", BANNER),
        ("# ⚠️ DEPRECATED ⚠️ Kiln\n\nWarm it.", BANNER),
        ("# Kiln — SUPERSEDED by firing\n\nWarm it.", BANNER),
        ("Kiln\n====\n\nDate: 2031-01-02\n\n---\n\n> **OBSOLETE**: history only\n\nWarm it.", BANNER),
        ("OBSOLETE: we bought another.\n\nWarm it.", BANNER),
        ("# Kiln\n\n**Date:** 2031-01-02\n**Status:** OBSOLETE\n\nWarm it.", BANNER),
        ("---\ndescription: '[OBSOLETE] Kiln'\n---\nWarm it.", BANNER),
        ("---\ndeprecated: true\n---\nWarm it.", BANNER),
        ("---\narchived: 2021-06-14\n---\nWarm it.", "expired on 2021-06-14"),
        ("---\ndeprecated: 2999-06-14\n---\nWarm it.", None),
        ("---\nsuperseded-by: firing\n---\nWarm it.", BANNER),
        ("<!-- Write here. -->", TEMPLATE),
        ("---\ndeprecated: false\nsuperseded_by: none\n---\nWarm it.", None),
        ("Stale by design: the gauge shows the last firing.", None),
        ("Outdated by a day is normal for the stock list.", None),
        ("Superseded by newer orders, quotes are dropped.", None),
        ("Obsolete: lead glazes. Buy frit.", None),
        ("OUTDATED by a day is normal for the stock list.", None),
        ("`ARCHIVED`: the order is read-only.", None),
        ("# Order status: ARCHIVED\n\nIt has been billed.", None),
        ("# Lead glaze (deprecated)\n\nNever buy it.", None),
        ("# Kiln\n\nDEPRECATED: `heat()` ignores the probe. Call `fire()`.", None),
        ("# Kiln\n\n```\nOBSOLETE: heat\n```\n\nIgnore that warning.", None),
        ("# DEPRECATED flag of the kiln\n\nDEPRECATED models have no probe.", None),
        ("# Kiln\n\nThe old probe is deprecated.\n\n**OBSOLETE**", None),
        ("# Kiln\n\nSuperseded in part by firing.md.", None),
        ("# Kiln\n\n[probe reads low]\n\n[probe reads high]", None),
        ("# Warm the kiln\n\n## Dry the clay\n\n## Mind the door\n", None),
    ],
)
def test_only_a_field_or_a_marker_hides_a_note(box, text, hidden):
    box.write(box.store / "a.md", text)
    assert box.data("show", "a")["hidden"] == hidden
    assert box.data("restore", "a")["hidden"] is None


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <!-- b --> c", "a  c"),
        ("a\n<!--\n```\nb\n-->\nc", "a\nc"),
        ("`<!-- a -->` <!-- b -->", "`<!-- a -->`"),
        ("~~~\n<!-- a -->\n~~~\n<!-- b -->", "~~~\n<!-- a -->\n~~~"),
        ("a\n\n    <!-- b -->", "a\n\n    <!-- b -->"),
        ("- a\n\n    b <!-- c -->", "- a\n\n    b"),
        ("a <!-- b\nc", "a <!-- b\nc"),
    ],
)
def test_comments_go_but_not_from_code(text, left):
    assert without_comments(text) == left


def test_an_annotation_made_with_the_comments_still_holds():
    subject = ("<!-- " + "licence terms apply " * 80)[:1000]
    assert find_annotation(Note("a.md", FACT), {"": {"subject": _fingerprint(subject), "status": "retired"}})[1]


def test_other_tools_fields_and_dates(box):
    box.write(box.store / "a.mdc", "---\nsymptoms:\n  - quokka\ncreated_at: 2031-01-02\n---\nWarm it.")
    box.write(box.store / "b.md", "# Glaze\n\n- **Date:** 2031-03-04\n- Deciders: all\n\nOrder early.")
    assert box.found("quokka") == ["a"]
    listed = [(note["date"], note["description"]) for note in box.data("list")]
    assert listed == [("2031-01-02", "Warm it."), ("2031-03-04", "Order early.")]


@pytest.mark.parametrize(
    ("name", "text", "hidden"),
    [
        ("template", "# NUMBER. TITLE\n\n## Status\n\nSTATUS\n\n## Context\n\nThe need.", TEMPLATE),
        ("lesson.template", "# Lesson\n\n## Problem\n\nDescribe it.\n\n## Fix\n\nExplain it.", TEMPLATE),
        ("_template", "# {{title}}\n\n{{body}}", TEMPLATE),
        ("template", "# Template\n\nThe label template must escape {{ name }}.", None),
        ("0004-template", "# 4. Template engine\n\n## Status\n\nAccepted\n\n## Decision\n\nJinja.", None),
    ],
)
def test_a_name_alone_makes_no_template(box, name, text, hidden):
    box.write(box.store / f"{name}.md", text)
    assert box.data("show", name)["hidden"] == hidden


@pytest.mark.parametrize(
    "top",
    [
        "Date: June 14th, 2021",
        "Date: 14 June 2021",
        "Date: 14.06.2021",
        "Date: 06/14/2021",
        "_Last updated 2021-06-14_",
        "**Status:** Accepted | **Date:** `2021-06-14`",
        "| Field | Value |\n|---|---|\n| Date | 2021-06-14 |",
        "## Date\n\n2021-06-14\n\n## Deciders\n\nAll\n\n## Context",
        "Kiln\n====\n\nStatus\n------\n\nAccepted (2021-06-14)\n\nContext\n-------",
        "# Kiln\n\n2021-06-14\n\n[![ci](a.svg)](b)\n\n- [Why](#why)\n\n```sh\n# warm\n```",
        "---\nlast-updated: 2021-06-14\n---",
        "---\nupdated: TBD\ncreatedAt: 2021-06-14T10:00:00Z\n---",
        "---\ndate created: Monday, June 14th 2021, 3:00 pm\n---",
    ],
)
def test_a_form_gives_the_date_and_is_no_summary(box, top):
    box.write(box.store / "a.md", f"{top}\n\n{FACT}\n")
    assert [(note["date"], note["description"]) for note in box.data("list")] == [("2021-06-14", FACT)]


def test_a_date_in_the_name_counts_and_an_ambiguous_one_does_not(box):
    box.write(box.store / "2021-06-14-kiln.md", f"Date: 03/04/2020\n\n{FACT}")
    assert box.data("list")[0]["date"] == "2021-06-14"


def test_of_identical_copies_the_users_stays_and_forgetting_it_brings_none_forward(box):
    box.note("a", FACT)
    box.note("mine", FACT, folder=box.auto)
    assert box.listed() == ["mine"]
    assert box.data("show", "a")["hidden"] == "an identical copy of mine"
    box.data("forget", "mine")
    assert box.listed() == []
    box.data("restore", "mine")
    assert box.listed() == ["mine"]


def test_superseding_a_note_brings_no_copy_forward(box):
    box.note("a", FACT)
    box.note("mine", FACT, folder=box.auto)
    box.note("new", "The kiln has a new sensor", folder=box.auto, supersedes="mine")
    assert box.listed() == ["new"]


def test_a_copy_that_was_retired_in_its_file_leaves_the_other(box):
    box.note("a", FACT)
    box.note("mine", FACT, folder=box.auto, status="retired")
    assert box.listed() == ["a"]
