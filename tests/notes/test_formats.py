import shutil

import pytest

from memory.notes.parse import parse_markdown


@pytest.mark.parametrize(
    ("status", "hidden_as"),
    [
        ("## Status\n\nAccepted", ""),
        ("## Status\n\nProposed", ""),
        ("## Status\n\nSuperseded by [9](0009.md)", "superseded"),
        ("## Status\n\nAccepted\n\nSuperceded by [9](0009.md)", "superseded"),
        ("## Status\n\n~~Accepted~~ **Deprecated**", "deprecated"),
        ("## Status\nRejected", "rejected"),
        ("Status\n------\n\nAbandoned\n\nContext\n-------", "rejected"),
        ("Status\n------\n\nAccepted\n\nContext\n-------\n\nIt is old. Deprecated flags abound.", ""),
        ("Status: Cancelled", "rejected"),
        ("* Status: superseded by 9", "superseded"),
        ("**Status:** Deprecated", "deprecated"),
        ("## Status\n\nAccepted. Supersedes 2.", ""),
        ("## Status\n\nAccepted, pending a rollout. Superseded in part by 9.", ""),
    ],
)
def test_the_status_of_a_decision_record(status, hidden_as):
    assert parse_markdown("0007-queue.md", f"# Queue\n\n{status}\n\n## Context\n\nRejected ideas.").status == hidden_as


def test_a_status_section_does_not_hide_an_ordinary_note():
    assert parse_markdown("2026-01-02-rollout.md", "# Rollout\n\n## Status\n\nPending review.").status == ""


def record(**fields):
    content = {"decision": "Use Postgres", "alternatives": [{"option": "Mongo"}], **fields.pop("content", {})}
    return {"title": "Analytics database", "tags": None, "related_files": None, "content": content, **fields}


@pytest.mark.parametrize(
    ("fields", "is_live"),
    [
        ({}, True),
        ({"record_status": "active", "content": {"status": "accepted", "active": True}}, True),
        ({"record_status": "retired"}, False),
        ({"record_status": "archived"}, False),
        ({"content": {"status": "superseded"}}, False),
        ({"content": {"status": "deprecated"}}, False),
        ({"content": {"status": "resolved"}}, False),
        ({"content": {"active": False}}, False),
    ],
)
def test_which_json_records_are_hidden(box, fields, is_live):
    box.write(box.project / ".claude/memory/decisions/db.json", record(**fields))
    assert box.listed() == ["db"] * is_live


def test_a_json_store_is_read_in_place_without_its_bookkeeping(box):
    store = box.project / ".claude/memory"
    box.write(store / "decisions/db.json", record(updated_at="2026-02-10T10:00:00Z", related_files=["gone.sql"]))
    for name in ("index.md", "logs/day.md", ".staging/draft.md"):
        box.write(store / name, "The analytics database")
    box.write(store / "memory-config.json", {"retrieval": {"max_inject": 5, "match_strategy": "x"}, "triage": {}})
    run = box.ask("which analytics database did we pick")
    assert (run.ids, run.stderr, box.listed()) == (["db"], "", ["db"])
    for expected in ("decision: Use Postgres", "option: Mongo", 'date="2026-02-10"', "no longer exist: gone.sql"):
        assert expected in run.context
    box.write(store / "memory-config.json", {"retrieval": {"enabled": False}})
    assert box.ask("which analytics database did we pick").ids == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"title": "x",}', "not valid JSON"),
        ('// saved by hand\n{"title": "x"}', "line 1 column 1"),
        ("[]", "not a record"),
        ("[" * 200_000, "not valid JSON"),
        ('{"content": ' + '{"a": ' * 50 + "1" + "}" * 51, "32 levels"),
    ],
    ids=range(5),
)
def test_a_bad_record_is_named(box, text, cause):
    box.write(box.project / ".claude/memory/runbooks/bad.json", text)
    assert cause in box.cli("list").stderr


def test_real_samples(box, data):
    for sample, folder in (("adr", "docs/adr"), ("json-store", ".claude/memory"), ("chinese", ".memory")):
        shutil.copytree(data / "formats" / sample / "memories", box.project / folder, dirs_exist_ok=True)
    box.write(box.store / "config.json", {"retrieval": {"stores": ["docs/adr"]}})
    hidden = [note["id"] for note in box.data("list", "--all") if note["hidden"]]
    assert hidden == ["legacy-api-v1", "0002-go-sum-not-committed-in-scaffolding"]
    assert len(box.listed()) == 20
    assert box.ask("upgrade golangci-lint").ids == ["0014-golangci-lint-v2"]
    assert box.ask("the database connection times out").ids == ["fix-db-connection"]
    assert box.ask("失敗後驗屍機制是怎麼運作的").ids[0] == "001-integrate-cp5-failure-postmortem"
