import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from memory.index import note_rows
from memory.recall.hook import handle
from memory.recall.triggers.command import MAX_HOLDS_BY_A_REPOSITORY
from memory.recall.triggers.failure import least_confidence
from memory.recall.triggers.file import MAX_GUESSES, MAX_NOTES_OF_A_REPOSITORY
from memory.text import globs
from memory.text.error_output import telling_lines
from tests.support.sandbox import ROOT
from tests.support.session import Session, hooks_for

ERROR = "Error: lock timeout exceeded on ledger partition, vacuum worker stalled"
TOPIC = "why is the vacuum worker stalled on the ledger partition lock timeout?"


@pytest.fixture
def talk(box):
    box.fillers(30)
    box.note("vacuum", "Lock timeout exceeded on a ledger partition means a stalled vacuum worker", "Restart it.")
    box.note("schema", "Schemas are generated", "Edit the model.", files='["db/**/*.{sql,ddl}"]')
    box.note("chart", "Bump the chart first", "Or nothing rolls.", before="helm upgrade")
    box.note("tone", "Write plainly in each release announcement", pinned="true")
    return Session(box)


MOMENTS = {
    "failure": (lambda talk: talk.fail("make migrate", ERROR), "recalled vacuum for this failure"),
    "file": (lambda talk: talk.touch("db/v1/a.ddl"), "recalled schema for a.ddl"),
    "command": (lambda talk: talk.run("helm upgrade web"), "held this command once for chart"),
    "pinned": (lambda talk: talk.note_down(talk.fire("SessionStart", source="startup")), "recalled tone (pinned)"),
}


@pytest.mark.parametrize("moment", MOMENTS)
def test_each_moment_gives_once_per_context_says_so_and_calls_no_model(box, talk, judged, moment):
    happen, announcement = MOMENTS[moment]
    assert happen(talk).message == f"memory-recall: {announcement}"
    assert happen(talk).stdout == ""
    assert talk.compact().ids == ["tone"]
    assert bool(happen(talk).ids) == (moment != "pinned")
    assert judged.requests == []
    assert moment in box.data("report")["facts"]["other_moments"]


@pytest.mark.parametrize("moment", MOMENTS)
def test_each_moment_has_a_switch_of_its_own(box, talk, moment):
    box.set(f"retrieval.moments.{moment}", "false")
    assert [name for name, (happen, _) in MOMENTS.items() if not happen(talk).ids] == [moment]


def test_why_and_replay_show_every_moment(box, talk):
    talk.say("hello there, topic3x")
    for name in ("failure", "file", "command"):
        MOMENTS[name][0](talk)
    talk.delegate(TOPIC)
    expected = [("failure", ["vacuum"]), ("file", ["schema"]), ("command", ["chart"]), ("subagent", ["vacuum"])]
    assert [(each["moment"], each["injected"]) for each in box.data("why")["moments"]] == [
        *expected,
        ("pinned", ["tone"]),
    ]
    assert "command: helm upgrade web => held for chart" in box.cli("why").stdout
    assert box.data("why", "--note", "schema")["note"]["outcome"] == "injected"
    talk.say(TOPIC)
    first, second = box.data("replay")
    assert [(each["moment"], each["injected"]) for each in first["moments"]] == [("pinned", ["tone"]), *expected]
    assert (second["injected"], second["already_given"], second["moments"]) == ([], ["vacuum"], [])
    assert box.data("report")["facts"]["prompt_results"]["already given"] == 1


@pytest.mark.parametrize("output", ["", "ledger.py: No such file or directory", "2 tests failed in worker_test.go"])
def test_an_ordinary_failure_brings_nothing(talk, output):
    assert talk.fail("make ledger", output).stdout == ""


@pytest.mark.parametrize(
    ("description", "output", "comes"),
    [
        ("The linker cc is not found in the slim image", "Compiling libc\nerror: linker `cc` not found", True),
        ("Sync says that a replica slot is stale", 'sync aborted: replica slot "east" is stale, giving up', True),
        ("A stale replica has no slot", 'sync aborted: replica slot "east" is stale, giving up', False),
        ("The build script is missing in old tags", "npm halted: build script missing, consult its manual", False),
    ],
)
def test_a_note_that_quotes_the_error_needs_less_confidence(box, description, output, comes):
    box.fillers(12)
    box.note("quoting", description)
    assert Session(box).fail("make all", output).ids == ["quoting"] * comes
    box.set("retrieval.min_confidence", "3")
    assert Session(box).fail("make all", output).ids == []


def test_a_small_store_needs_more_confidence():
    assert [least_confidence(count) for count in (0, 5, 10, 25, 70, 10_000)] == [1.2, 1.2, 1.09, 0.94, 0.78, 0.75]


def test_an_interrupt_is_no_failure(talk):
    assert talk.fire("PostToolUseFailure", **talk.call("Bash", {}, error=ERROR, is_interrupt=True)).stdout == ""


def test_what_is_searched_of_an_error():
    trace = 'Exit code 1\nTraceback (most recent call last):\n  File "a.py", line 1\n    go()\n    ^^^^\nKeyError: sku'
    assert telling_lines(trace) == ["KeyError: sku"]
    log = [*(f"step {n}" for n in range(20)), "fatal: no tag", "fatal: no tag", "    at run (a.js:1)", "bye"]
    assert telling_lines("\n".join(log)) == ["fatal: no tag"]
    assert telling_lines("\n".join(log[:20])) == log[14:20]


def test_a_secret_in_an_error_or_command_is_not_recorded(box, talk):
    secret = "ghp_" + "a1B2c3D4e5F6g7H8i9J0"
    talk.fail(f"TOKEN={secret} make", f"{ERROR} {secret}")
    assert talk.run(f"helm upgrade --set token={secret}").reason
    assert secret.encode() not in (box.state / "activity.db").read_bytes()


def test_a_command_is_held_even_if_the_note_came_earlier_and_is_never_allowed(talk):
    assert talk.say("should I bump the chart first?").ids == ["chart"]
    first = talk.run("cd deploy && helm upgrade")
    assert (first.answer["permissionDecision"], first.ids) == ("deny", ["chart"])
    assert talk.run("cd deploy && helm upgrade").stdout == ""


def test_the_retry_passes_however_many_notes_ask_and_before_the_transcript_shows_the_hold(box, talk):
    for number in range(9):
        box.note(f"rule{number}", f"Rule {number}", before="helm upgrade")
    first, retry = (talk.fire("PreToolUse", **talk.call("Bash", {"command": "helm upgrade"})) for _ in range(2))
    assert (len(first.ids), first.reason.count("<memory-hint"), retry.stdout) == (3, 2, "")
    assert "It is held once" in first.reason.splitlines()[0]


def test_a_hold_is_known_from_the_transcript_in_a_resumed_conversation(box, talk):
    assert talk.run("helm upgrade").reason
    (box.state / "activity.db").unlink()
    assert talk.run("helm upgrade").stdout == ""


def test_a_hold_that_cannot_be_remembered_is_not_made(box, talk):
    (box.state / "activity.db").mkdir(parents=True)
    assert talk.run("helm upgrade").stdout == ""


def test_a_repository_holds_only_so_many_commands(box, talk):
    for number in range(MAX_HOLDS_BY_A_REPOSITORY + 2):
        box.note(f"rule{number}", f"Rule {number}", before=f"tool{number}")
    box.note("mine", "My rule", before="mytool", folder=box.state / "memories")
    held = [bool(talk.run(f"tool{number}").reason) for number in range(MAX_HOLDS_BY_A_REPOSITORY + 2)]
    assert held == [True] * MAX_HOLDS_BY_A_REPOSITORY + [False] * 2
    assert talk.run("mytool").ids == ["mine"]


def test_a_repository_fills_only_so_much_of_the_context(box, talk):
    box.set("retrieval.max_inject", "15")
    for number in range(MAX_NOTES_OF_A_REPOSITORY + 15):
        box.note(f"rule{number}", f"Rule {number}", files='"**"')
    assert [len(talk.touch("a.py").ids) for _ in range(3)] == [15, MAX_NOTES_OF_A_REPOSITORY - 15, 0]


def test_an_idle_command_loads_neither_json_nor_sqlite_and_misses_no_change(box, talk):
    def is_idle(command):
        event = talk.event("PreToolUse", **talk.call("Bash", {"command": command}))
        [[python, *args]] = hooks_for(event)
        imports = box.hook(
            event, [python, "-X", "importtime", *args], env={**os.environ, "CLAUDE_PROJECT_DIR": str(box.project)}
        )
        return "sqlite3" not in imports.stderr and " json" not in imports.stderr

    time.sleep(0.05)
    assert [is_idle("ls"), is_idle("ls"), is_idle("echo upgrade")] == [False, True, False]
    box.note("added", "A new rule", before="terraform apply")
    assert talk.run("terraform apply").ids == ["added"]
    time.sleep(0.05)
    is_idle("ls")
    assert is_idle("ls")
    box.note("vacuum", "An edited rule", before="psql")
    assert talk.run("psql").ids == ["vacuum"]


@pytest.mark.parametrize("tool", ["Read", "Edit", "Write"])
def test_a_file_brings_its_note_from_any_folder_and_only_inside_the_project(box, talk, tool):
    assert talk.touch("../db/a.sql", tool).stdout == talk.touch("web/db/a.sql", tool).stdout == ""
    talk.cwd = box.project / "db"
    talk.cwd.mkdir()
    assert talk.touch("a.sql", tool).ids == ["schema"]


@pytest.mark.parametrize(("module", "slow", "is_given"), [(note_rows, "settle", True), (globs, "matches", False)])
def test_only_matching_uses_up_the_time_for_a_files_patterns(box, monkeypatch, module, slow, is_given):
    box.note("schema", "Schemas are generated", files='["db/*.ddl", "db/*.sql"]')
    calls, work = [], getattr(module, slow)
    monkeypatch.setattr(module, slow, lambda *args: calls.append(args) or work(*args))
    monkeypatch.setattr(time, "process_time", lambda: 0.5 * len(calls))
    talk = Session(box)
    event = talk.event("PostToolUse", **talk.call("Read", {"file_path": str(box.project / "db/a.sql")}))
    assert ("Schemas are generated" in str(handle(event, "plugin"))) == is_given
    assert calls


@pytest.mark.parametrize(
    "fields",
    [
        {"paths": "\n  - infra/*.tf"},
        {"globs": "a/*,infra/*.tf"},
        {"applyTo": '"a/*, **/*.tf"'},
        {"fileMatchPattern": "*.tf"},
    ],
)
def test_other_tools_names_for_files(box, talk, fields):
    box.note("theirs", "A rule", **fields)
    assert talk.touch("infra/main.tf").ids == ["theirs"]


def test_parallel_calls_give_a_note_once(box, talk):
    box.data("reindex")
    calls = [talk.call("Read", {"file_path": f"db/{number}.sql"}) for number in range(4)]
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda call: talk.fire("PostToolUse", **call), calls))
    assert [name for run in runs for name in run.ids] == ["schema"]


@pytest.mark.parametrize(
    ("text", "path", "is_hinted"),
    [
        ("See billing/rates.py first.", "src/billing/rates.py", True),
        ("See shipping/rates.py first.", "src/billing/rates.py", False),
        ("The RateTable is cached.", "src/RateTable.kt", True),
        ("The RateTableRow is cached, as is the rate table.", "src/RateTable.kt", False),
        ("Our rates are cached.", "src/rates.py", False),
        ("See index.ts first.", "web/index.ts", False),
        ("See web/index.ts first.", "web/index.ts", True),
    ],
)
def test_a_note_that_only_names_a_file_is_a_hint_at_most(box, talk, text, path, is_hinted):
    box.note("named", "A fact", text)
    run = talk.touch(path)
    assert (run.ids, run.hints) == ([], ["named"] if is_hinted else [])


def test_guesses_are_few_and_need_an_early_mention_when_many_notes_name_the_file(box, talk):
    for number in range(MAX_GUESSES + 1):
        box.note(f"late{number}", "A fact", "Filler. " * 80 + f"See common.py and part{number}.py.")
    assert talk.touch("common.py").stdout == ""
    assert [len(talk.touch(f"part{number}.py").hints) for number in range(MAX_GUESSES + 1)] == [1] * MAX_GUESSES + [0]


def test_pinned_notes_keep_to_their_budget_with_the_users_own_first(box, talk):
    box.note("long", "Too long", "word " * 700, alwaysApply="true")
    box.note("mine", "Mine", "word " * 700, inclusion="always", folder=box.state / "memories")
    run = talk.fire("SessionStart", source="startup")
    assert (run.ids, run.hints, len(run.context) <= 6000, "Excerpt" in run.context) == (
        ["mine", "tone"],
        ["long"],
        True,
        False,
    )
    assert "as hints at most: long" in box.cli("doctor").stdout


def test_the_user_is_told_once_of_pinned_notes_that_do_not_fit(box, talk):
    def told():
        return Session(box).fire("SessionStart", source="startup").message.partition("no room for ")[2][:14]

    assert told() == ""
    box.note("long", "Too long", "word " * 1400, pinned="true")
    assert [told(), told()] == ["1 pinned note;", ""]
    box.note("longer", "Too long as well", "word " * 1500, pinned="true")
    assert told() == "2 pinned notes"


def test_pinned_notes_do_not_pile_up(talk):
    assert talk.fire("SessionStart", source="startup").ids == ["tone"]
    assert talk.say("write the release announcement plainly").ids == []
    assert talk.fire("SessionStart", source="resume").stdout == ""
    assert Session(talk.box).fire("SessionStart", source="fork").stdout == ""


def test_a_subagent_has_a_context_of_its_own(box, talk, judged):
    task = f"{TOPIC} Then write the release announcement plainly."
    agent, given, start = talk.delegate(task)
    assert (given.startswith(task + "\n\n"), "Restart it." in given, "tone.md" in given) == (True, True, False)
    assert start.ids == ["tone"]
    other, plain, _ = talk.delegate("Count the lines.")
    assert plain == "Count the lines."
    given = [talk.fail("make", ERROR, each).ids for each in (agent, other, other, None)]
    assert (given, judged.requests) == ([[], ["vacuum"], [], ["vacuum"]], [])
    box.set("retrieval.moments.subagent", "false")
    assert talk.delegate(TOPIC)[1] == TOPIC


def test_a_note_that_claude_has_read_whole_is_not_given(box, talk):
    path = box.store / "vacuum.md"
    talk.touch(path, shown={"content": "---", "numLines": 1, "totalLines": 6})
    assert talk.say(TOPIC).ids == ["vacuum"]
    talk.compact()
    talk.touch(path, shown={"content": path.read_text(), "numLines": 6, "totalLines": 6})
    assert talk.say(TOPIC).ids == []
    path.write_text(path.read_text() + "Claude adds this.")
    talk.touch(path, "Edit", new_string="Claude adds this.")
    assert talk.say(TOPIC).ids == []
    path.write_text(path.read_text() + "Someone else adds this.")
    assert talk.say(TOPIC).ids == ["vacuum"]


def test_claude_is_asked_once_for_the_cues_of_an_auto_memory(box, talk):
    bare, cued = box.note("bare", "A fact", folder=box.auto), box.note("cued", "Another", folder=box.auto, cues="a")
    run = talk.touch(bare, "Write")
    assert ("`cues`" in run.context, run.message) == (True, "memory-recall: asked Claude to add cues to bare")
    assert [talk.touch(path, "Write").stdout for path in (bare, cued, box.store / "vacuum.md")] == [""] * 3
    box.set("curation.ask_for_cues", "false")
    assert Session(box).touch(bare, "Write").stdout == ""


@pytest.mark.parametrize("name", ["PreToolUse", "PostToolUse", "PostToolUseFailure"])
@pytest.mark.parametrize("junk", [None, 7, "\0\ud83d", {"command": "\ud83d\0", "file_path": "\ud83d\0", "prompt": 7}])
def test_an_odd_tool_event_changes_nothing(talk, name, junk):
    for tool in ("Bash", "Read", "Agent"):
        run = talk.fire(name, tool_name=tool, tool_input=junk, tool_response=junk, error=junk, agent_id=junk)
        assert (run.stdout, run.stderr) == ("", "")


def test_install_registers_what_the_plugin_does_and_doctor_notices_an_earlier_install(box):
    def shape(hooks):
        return {
            name: [(g.get("matcher"), g["hooks"][0]["args"][-1], g["hooks"][0]["timeout"]) for g in hooks[name]]
            for name in hooks
        }

    path = box.home / ".claude/settings.json"
    box.data("install")
    hooks = json.loads(path.read_text())["hooks"]
    assert shape(hooks) == shape(json.loads((ROOT / "hooks.json").read_text())["hooks"])
    box.write(path, {"hooks": {name: hooks[name] for name in ("UserPromptSubmit", "SessionEnd")}})
    assert "earlier release, so nothing is recalled on PreToolUse" in box.cli("doctor").stdout
    assert box.data("install")["changed"]
    assert json.loads(path.read_text())["hooks"] == hooks
