import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from memory.library import Library
from memory.recall import triggers
from memory.recall.select import MAX_UNTRUSTED_BLOCKS, MAX_UNTRUSTED_FULL_NOTES
from memory.recall.session import caller_folder
from tests.benchmarks.sessions import library_with_triggers, measure
from tests.support.session import Session, hooks_for

ERROR = "Error: lock timeout exceeded on ledger partition, vacuum worker stalled"
TOPIC = "why is the vacuum worker stalled on the ledger partition lock timeout?"


@pytest.fixture
def talk(box):
    box.fillers(12)
    box.note("vacuum", "Lock timeout exceeded on a ledger partition means a stalled vacuum worker", "Restart it.")
    box.note("schema", "Schemas are generated", "Edit the model.", files='["db/**/*.{sql,ddl}"]')
    box.note("chart", "Bump the chart first", "Or nothing rolls.", before="helm upgrade")
    box.note("tone", "Write plainly in each release announcement", pinned="true")
    box.note("logging", "Use the logger", avoid="print_debug")
    box.note("disk", "Prune old layers", errors="no space left")
    return Session(box)


def own(box, name, description, body="", **fields):
    return box.note(name, description, body, folder=box.state / "memories", **fields)


def shell(talk, *commands):
    return [talk.call("Bash", {"command": command}) for command in commands]


def blocked(runs):
    return [bool(run.reason) for run in runs]


EVENTS = {
    "failure": (lambda talk: talk.fail("make migrate", ERROR), "recalled vacuum for this failure"),
    "file": (lambda talk: talk.touch("db/v1/a.ddl"), "recalled schema for a.ddl"),
    "command": (lambda talk: talk.run("helm upgrade web"), "blocked this once for chart; a retry passes)"),
    "pinned": (lambda talk: talk.start(), "recalled tone (pinned)"),
}


@pytest.mark.parametrize("name", EVENTS)
def test_each_event_injects_once_until_compaction_says_so_and_calls_no_model(box, talk, judged, name):
    happen, announcement = EVENTS[name]
    run = happen(talk)
    assert (run.message + run.reason).partition("memory-recall")[2].lstrip(": ") == announcement
    assert happen(talk).stdout == ""
    assert talk.compact().ids == ["tone"]
    assert bool(happen(talk).ids) == (name != "pinned")
    assert judged.requests == []


@pytest.mark.parametrize("name", EVENTS)
def test_each_event_has_a_switch_of_its_own(box, talk, name):
    box.set(f"retrieval.moments.{name}", "false")
    assert [other for other, (happen, _) in EVENTS.items() if not happen(talk).ids] == [name]


def test_the_user_sees_the_rule_and_claude_gets_the_note_even_if_it_came_earlier(talk):
    assert talk.say("should I bump the chart first?").ids == ["chart"]
    run = talk.run("cd deploy && helm upgrade")
    assert (run.answer["permissionDecision"], run.ids, "Or nothing rolls." in run.context) == ("deny", ["chart"], True)
    assert run.reason.startswith("Bump the chart first (")
    assert "\n" not in run.reason


def test_a_rule_with_no_description_is_stated_by_its_title(box, talk):
    box.write(box.store / "2026-signing.md", "# Never **skip** signing\n\nIt began on a Friday.")
    box.data("edit", "2026-signing", "--before", "git commit")
    assert talk.run("git commit").reason.startswith("Never skip signing (")


def test_a_block_stops_every_matching_call_of_a_reply_and_none_of_the_next(talk):
    first = talk.reply(*shell(talk, "helm upgrade a", "ls", "helm upgrade b"))
    assert (blocked(first), [run.ids for run in first]) == ([True, False, True, False], [["chart"], [], [], []])
    assert blocked(talk.reply(*shell(talk, "helm upgrade a", "helm upgrade b"))) == [False] * 3


def test_a_block_that_was_obeyed_is_armed_again_by_the_users_next_prompt(box, talk):
    box.note("wipe", "Never wipe the cluster", before="kubectl delete")
    assert blocked(map(talk.run, ["kubectl delete ns", "helm upgrade", "helm upgrade"])) == [True, True, False]
    talk.say("now the header")
    assert blocked(map(talk.run, ["kubectl delete ns", "helm upgrade"])) == [True, False]
    talk.say("<task-notification>done</task-notification>")
    assert not talk.run("kubectl delete ns").reason


def test_a_rewind_arms_a_block_again(talk):
    talk.say("hello")
    before = talk.leaves[None]
    talk.say("deploy")
    assert blocked(talk.run("helm upgrade") for _ in range(2)) == [True, False]
    talk.leaves[None] = before
    talk.say("deploy, but differently")
    assert talk.run("helm upgrade").reason


def test_before_names_a_tool(box, talk):
    box.note("merging", "People merge", before="[mcp__forge__merge_*, WebFetch]")
    tools = ["mcp__forge__list", "mcp__forge__merge_request", "mcp__forge__merge_request"]
    assert blocked(talk.use(tool, {}) for tool in tools) == [False, True, False]
    assert Session(box).use("WebFetch", {}).ids == ["merging"]


def test_rules_past_the_limit_are_hints_and_the_retry_passes(box, talk):
    for number in range(8):
        box.note(f"rule{number}", f"Rule {number}", before="helm upgrade")
    first = talk.run("helm upgrade")
    assert (len(first.ids), len(first.hints), talk.run("helm upgrade").stdout) == (3, 6, "")


def test_rules_that_find_no_room_block_the_retry(box, talk):
    box.set("retrieval.max_chars", "1500")
    names = {box.note(f"rule{number}", f"Rule {number}", before="make ship").stem for number in range(12)}
    runs = [talk.run("make ship") for _ in range(6)]
    assert {name for run in runs for name in run.ids + run.hints} == names
    assert ("no room for" in runs[0].message, runs[-1].stdout) == (True, "")
    assert all(len(run.context) <= 1500 for run in runs)


def test_a_block_that_cannot_be_remembered_is_an_injection(box, talk):
    talk.say("hello")
    with closing(sqlite3.connect(box.state / "activity.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        run = talk.fire("PreToolUse", **talk.call("Bash", {"command": "helm upgrade"}))
    assert (run.reason, run.ids) == ("", ["chart"])


def test_a_repository_blocks_only_so_many_commands(box, talk):
    names = [chr(ord("a") + number) * 5 for number in range(MAX_UNTRUSTED_BLOCKS + 1)]
    for name in names:
        box.note(name, f"Rule {name}", before=name)
    own(box, "mine", "My rule", before="mytool")
    runs = [talk.run(name) for name in names]
    assert (blocked(runs), runs[-1].ids) == ([True] * MAX_UNTRUSTED_BLOCKS + [False], names[-1:])
    assert talk.run("mytool").reason


def test_a_repositorys_avoid_past_its_limit_is_a_hint_and_leaves_its_other_blocks(talk):
    runs = [talk.touch(f"{number}.py", "Write", content="print_debug") for number in range(MAX_UNTRUSTED_BLOCKS + 2)]
    assert blocked(runs) == [True] * MAX_UNTRUSTED_BLOCKS + [False] * 2
    assert [run.hints for run in runs[-2:]] == [["logging"]] * 2
    assert talk.run("helm upgrade").reason


def test_a_copy_into_a_folder_writes_a_file_there(box, talk):
    box.note("generated", "Never edit these by hand", files="gen/**")
    (box.project / "gen").mkdir()
    assert (talk.run("grep -r x gen").stdout, talk.run("cp a.ts gen/").ids) == ("", ["generated"])


def test_a_repository_fills_only_so_much_of_the_context(box, talk):
    box.configure({"retrieval": {"max_inject": 15, "max_chars": 10_000}})
    for number in range(MAX_UNTRUSTED_FULL_NOTES + 5):
        box.note(f"rule{number}", f"Rule {number}", files='"**"')
    runs = [talk.touch("a.py") for _ in range(3)]
    assert [len(run.ids) for run in runs] == [15, MAX_UNTRUSTED_FULL_NOTES - 15, 0]
    assert len(runs[0].hints) == MAX_UNTRUSTED_FULL_NOTES + 5 - 15


@pytest.mark.parametrize("fields", [{"before": "make ship"}, {"pinned": "true"}])
def test_a_repository_cannot_crowd_out_the_users_own_rule(box, talk, fields):
    for number in range(60):
        box.note(f"a{number}", f"Rule {number}", "word " * 100, **fields)
    own(box, "mine", "My rule", "word " * 800, **fields)
    run = talk.start() if "pinned" in fields else talk.run("make ship")
    assert (run.ids[0], "word " * 799 in run.context, len(run.context) <= 6000) == ("mine", True, True)


def test_a_repositorys_trigger_that_runs_out_of_time_is_a_hint(box, talk, monkeypatch):
    monkeypatch.setattr(triggers, "UNTRUSTED_SECONDS", 0)
    own(box, "mine", "My rule", before="helm upgrade")
    run = talk.run("helm upgrade")
    assert (run.ids, run.hints, run.reason[:7]) == (["mine"], ["chart"], "My rule")


@pytest.mark.parametrize("settings", [{"moments": {"command": False}}, {"enabled": False}, {"max_inject": 0}])
def test_the_user_is_told_once_when_a_repository_switches_their_triggers_off(box, talk, settings):
    box.write(box.store / "config.json", {"retrieval": settings})
    assert talk.say("hello").message == ""
    own(box, "mine", "My rule", before="mytool")
    assert ["your own mine" in talk.say("hello").message for _ in range(2)] == [True, False]


def test_the_user_is_told_when_it_is_a_repository_that_sets_the_variable(box, talk, monkeypatch):
    own(box, "mine", "My rule", before="mytool")
    monkeypatch.setenv("MEMORY_RECALL_DISABLE", "1")
    assert talk.say("hello").message == ""
    box.write(box.project / ".claude/settings.json", {"env": {"MEMORY_RECALL_DISABLE": "1"}})
    assert "settings.json switches off retrieval.enabled" in talk.say("hello").message


def test_a_retry_lets_only_its_own_prefix_pass(box, talk):
    box.note("care", "Ask first", before="[mytool push, mytool wipe, mytool sync]")
    commands = [
        "mytool push",
        "mytool push -f",
        "mytool wipe && mytool sync",
        "mytool wipe && mytool sync",
        "mytool sync",
    ]
    assert [bool(talk.run(command).reason) for command in commands] == [True, False, True, False, False]


def test_a_placeholder_at_the_end_of_a_prefix_stands_for_anything(box, talk):
    box.note("tags", "Sign tags", before="git tag <name>")
    assert talk.run("git tag v1").ids == ["tags"]


def test_a_note_may_name_the_text_that_it_avoids(box, talk):
    calls = [
        talk.call("Write", {"file_path": str(path), "content": "print_debug print_debug"})
        for path in (box.store / "logging.md", box.project / "a.py")
    ]
    assert blocked(talk.reply(*calls)) == [False, True, False]


@pytest.mark.parametrize("tool", ["Read", "Edit", "Write"])
def test_a_file_brings_its_note_from_any_folder_and_only_inside_the_project(box, talk, tool):
    assert talk.touch("../db/a.sql", tool).stdout == talk.touch("web/db/a.sql", tool).stdout == ""
    talk.cwd = box.project / "db"
    talk.cwd.mkdir()
    run = talk.touch("a.sql", tool)
    assert (run.ids, bool(run.reason)) == (["schema"], tool != "Read")


def test_an_edit_is_blocked_only_until_claude_has_read_the_note(box, talk):
    edits = [talk.call("Edit", {"file_path": f"db/{name}.sql"}) for name in "ab"]
    assert blocked(talk.reply(talk.call("Read", {"file_path": "db/a.sql"}), *edits)) == [False, True, True, False]
    talk.say("go on")
    assert blocked(talk.reply(*edits)) == [False] * 3
    other = Session(box)
    assert (other.touch("db/a.sql").ids, other.touch("db/a.sql", "Edit").stdout) == (["schema"], "")


@pytest.mark.parametrize(
    ("command", "effect"),
    [
        ("cat db/a.sql", "inject"),
        ("cd db && sed -n '1,9p' a.sql | head", "inject"),
        ("grep -A 3 select db/a.sql", "inject"),
        ("git diff -- db/a.sql", "inject"),
        ("sed -i 's/a/b/' db/a.sql", "block"),
        ("cat > db/new.sql <<'END'\nselect 1;\nEND", "block"),
        ("echo select | sudo tee -a db/a.sql", "block"),
        ("git mv db/a.sql b.sql", "block"),
        ("rm db/a.sql", "block"),
        ("cat < db/a.sql", "inject"),
        ("(cd src && make); (cd db && rm a.sql)", "block"),
        ("top=$(cd src && pwd); rm db/a.sql", "block"),
        ("sh -c 'cd src && make'; rm db/a.sql", "block"),
        ("cd db && sh -c '(rm a.sql)'", "block"),
        ("(cd db && ls); rm a.sql", ""),
        ("grep -rn db/a.sql src", ""),
        ("ls db/a.sql", ""),
        ("git commit -m 'cat db/a.sql'", ""),
    ],
)
def test_files_through_the_shell(box, talk, command, effect):
    box.write(box.project / "db/a.sql", "select 1;")
    (box.project / "src").mkdir()
    run = talk.run(command)
    assert (run.ids, bool(run.reason)) == (["schema"] * bool(effect), effect == "block")


@pytest.mark.parametrize("mention", ["@db/a.sql", "@db/a.sql#L3-5", "@db/a.sql,", '@"db/a b.sql"'])
def test_a_file_attached_to_the_prompt(box, talk, mention):
    box.note("schema", "Schemas are generated", files="*/*.s?l")
    assert talk.say(f"tidy {mention} please").ids == []
    for name in ("a.sql", "a b.sql"):
        box.write(box.project / "db" / name, "select 1;")
    assert talk.say(f"tidy {mention} please").ids == ["schema"]


@pytest.mark.parametrize("place", [".worktrees/coupons", "../coupons"])
def test_a_file_in_another_worktree(box, talk, place):
    box.git("commit", "-q", "--allow-empty", "-m", "start")
    box.git("worktree", "add", "-q", place)
    assert talk.touch(f"{place}/db/a.sql").ids == ["schema"]


def test_avoid_blocks_added_text_once_for_each_file(box, talk):
    def edit(name, old, new):
        return talk.touch(name, "Edit", old_string=old, new_string=new)

    box.write(box.project / "old.py", "print_debug(1)\n")
    free = [
        edit("a.py", "print_debug(1)", "print_debug(2)"),
        edit("a.py", "x", "reprint_debugger()"),
        talk.touch("old.py", "Write", content="x = 1\nprint_debug(1)\n"),
    ]
    assert blocked(free) == [False] * 3
    assert blocked(edit(name, "x", "PRINT_DEBUG(x)") for name in ("a.py", "a.py", "b.py")) == [True, False, True]
    assert talk.touch("c.py", "MultiEdit", edits=[{"old_string": "x", "new_string": "print_debug"}]).ids == ["logging"]


def test_avoid_with_files_covers_only_those_also_through_the_shell(box, talk):
    box.note("types", "Stay typed", avoid="as any", files="api/**")
    talk.touch("api/a.ts")
    commands = ["echo 'x as any' >> tools/b.ts", "git commit -m 'as any'", "echo 'x as any' >> api/a.ts"]
    assert blocked(map(talk.run, commands)) == [False, False, True]


@pytest.mark.parametrize(
    ("command", "is_blocked"),
    [
        ("echo '== print_debug ==' && grep -rn print_debug .", False),
        ("rg print_debug | wc -l && make test", False),
        ("git commit -m \"$(cat <<'END'\nAdd print_debug\nEND\n)\"", True),
        ("cat > a.py <<'END'\nprint_debug()\nEND", True),
    ],
)
def test_avoid_in_a_command(talk, command, is_blocked):
    assert bool(talk.run(command).reason) == is_blocked


@pytest.mark.parametrize(
    ("command", "ids"),
    [("make image 2>&1 | tail -3", ["disk"]), ("cd logs && cat old.log | head", []), ("git status && git log -3", [])],
)
def test_errors_in_the_output_of_a_command_that_succeeds(talk, command, ids):
    assert talk.run(command, "write /var/lib: No space \x1b[1mleft\x1b[0m on device").ids == ids


def test_a_long_rule_is_cut_around_its_trigger(box, talk):
    padding = "".join(f"Paragraph {number} is about other things.\n\n" for number in range(400))
    box.note("handbook", "The handbook", f"{padding}Sign each tag that you push.\n\n{padding}", before="git tag")
    assert "Sign each tag" in talk.run("git tag v2").context


def test_parallel_hooks_inject_a_note_once(box, talk):
    box.settle()
    talk.start()
    calls = [talk.event("PreToolUse", **call) for call in shell(talk, *["helm upgrade"] * 3)]
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(lambda event: box.hook(event, hooks_for(event)[0]), calls))
    assert (blocked(runs), [name for run in runs for name in run.ids]) == ([True] * 3, ["chart"])


def is_idle(box, talk, name, call):
    # A random id may have a short keyword by chance.
    call = {**call, "tool_use_id": "1"}
    event = talk.event(name, **({"tool_calls": [call]} if name == "PostToolBatch" else call))
    [[python, *args]] = hooks_for(event)
    imports = box.hook(event, [python, "-X", "importtime", *args]).stderr
    return "sqlite3" not in imports and " json" not in imports


def test_an_event_with_no_keyword_loads_neither_json_nor_sqlite(box, talk):
    box.settle()
    talk.run("ls")
    [harmless, keyword], read = shell(talk, "ls", "echo upgrade"), talk.call("Read", {"file_path": "a.py"})
    assert [is_idle(box, talk, "PreToolUse", call) for call in (harmless, keyword)] == [True, False]
    failed, error = {**harmless, "tool_response": "Exit code 1"}, {**harmless, "tool_response": "NO SPACE"}
    assert [is_idle(box, talk, "PostToolBatch", call) for call in (read, failed, error)] == [True, False, False]


def test_the_early_exit_misses_no_change_no_end_of_a_block_and_no_task(box, talk):
    talk.processes = True

    def idle():
        box.settle()
        talk.run("ls")

    idle()
    box.note("added", "A new rule", before="terraform apply")
    assert talk.run("terraform apply").ids == ["added"]
    idle()
    box.note("tone", "An edited rule", before="psql")
    idle()
    assert blocked(talk.run("psql") for _ in range(2)) == [True, False]
    assert talk.delegate(TOPIC)[2].ids == ["vacuum"]


def test_every_pinned_note_is_at_least_named_and_the_user_is_told_once(box, talk):
    for number in range(10):
        box.note(f"long{number}", "Too long", f"word{number} " * 400, alwaysApply="true")
    run = talk.start()
    assert (len(run.ids + run.hints), len(run.context) <= 6000, "Excerpt" in run.context) == (11, True, False)
    assert ["only a hint fits" in start.message for start in (run, Session(box).start())] == [True, False]


def test_pinned_notes_that_an_unfinished_index_missed_come_at_a_prompt(talk, monkeypatch):
    with monkeypatch.context() as unfinished:
        unfinished.setattr(Library, "with_trigger", lambda *_: [])
        unfinished.setattr(Library, "gaps", lambda _: ["unfinished"])
        assert talk.start().ids == talk.say("hello").ids == []
        assert [talk.run("ls").message for _ in range(2)] == ["memory-recall: unfinished", ""]
    assert [talk.say("hello").ids for _ in range(2)] == [["tone"], []]


def test_pinned_notes_do_not_pile_up(talk):
    assert talk.start().ids == ["tone"]
    assert talk.say("write the release announcement plainly").ids == []
    assert talk.start("resume").stdout == Session(talk.box).start("fork").stdout == ""


def test_a_subagent_gets_its_own_notes_once(box, talk, judged):
    agent, start, first = talk.delegate(f"{TOPIC} Then write the release announcement plainly.")
    assert (start.ids, first.ids, first.hints) == (["tone"], ["vacuum"], [])
    other, _, first = talk.delegate("Count the lines.")
    assert first.stdout == ""
    ids = [talk.fail("make", ERROR, who).ids for who in (agent, other, other, None)]
    assert (ids, judged.requests) == ([[], ["vacuum"], [], ["vacuum"]], [])
    box.set("retrieval.moments.subagent", "false")
    assert talk.delegate(TOPIC)[2].stdout == ""


def test_a_forked_subagent_gets_nothing_twice(talk):
    assert talk.start().ids + talk.say(TOPIC).ids == ["tone", "vacuum"]
    agent, start, first = talk.delegate(TOPIC, "fork")
    assert start.stdout == first.stdout == talk.fail("make", ERROR, agent).stdout == ""


def test_a_workflows_agent_gets_its_tasks_notes(box, talk):
    record = {"type": "user", "isSidechain": True, "message": {"content": TOPIC}}
    box.write(talk.transcript.with_suffix("") / "subagents/workflows/run1/agent-a1.jsonl", json.dumps(record) + "\n")
    assert talk.fire("PostToolBatch", agent_id="a1", tool_calls=shell(talk, "true")).ids == ["vacuum"]


def test_a_note_that_claude_has_read_is_not_injected(box, talk):
    path = box.store / "vacuum.md"
    talk.touch(path, output="1\t---", limit=1)
    assert talk.say(TOPIC).ids == ["vacuum"]
    for read in (lambda: talk.touch(path), lambda: talk.run("cat .memory/vacuum.md", path.read_text())):
        talk.compact()
        read()
        assert talk.say(TOPIC).ids == []
    path.write_text(path.read_text() + "Someone else adds this.")
    assert talk.say(TOPIC).ids == ["vacuum"]


def test_claude_is_asked_once_for_the_cues_of_an_auto_memory(box, talk):
    bare, cued = box.note("bare", "A fact", folder=box.auto), box.note("cued", "Another", folder=box.auto, cues="a")
    run = talk.touch(bare, "Write")
    assert ("`cues`" in run.context, "asked Claude to add cues" in run.message) == (True, True)
    assert [talk.touch(path, "Write").stdout for path in (bare, cued, box.store / "vacuum.md")] == [""] * 3
    box.set("curation.ask_for_cues", "false")
    assert Session(box).touch(bare, "Write").stdout == ""


def test_our_mcp_server_can_learn_the_folder_of_a_call(box, talk):
    talk.processes = True
    box.settle()
    talk.run("ls")
    ours, other = talk.call("mcp__plugin_memory-recall_notes__remember", {}), talk.call("mcp__forge__list", {})
    talk.reply(ours, other)
    assert [caller_folder(call["tool_use_id"]) for call in (ours, other)] == [str(box.project), ""]


@pytest.mark.parametrize("junk", [None, 7, "\0\ud83d", {"command": "\ud83d\0", "file_path": "\ud83d\0", "edits": [7]}])
def test_an_odd_tool_event_changes_nothing(box, talk, junk):
    calls = [{"tool_name": tool, "tool_input": junk, "tool_response": junk} for tool in ("Bash", "Read", "Write")]
    talk.processes = True
    runs = [talk.fire("PostToolBatch", tool_calls=[*calls, junk], agent_id=junk), talk.fire("PreToolUse", **calls[2])]
    assert [(run.stdout, run.stderr) for run in runs] == [("", "")] * 2


def test_most_real_mistakes_have_their_note_in_time_and_few_calls_are_blocked(box, data, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(box.home))
    counts = measure(data, library_with_triggers)
    assert counts["in time"] >= 0.65 * counts["mistakes"] > 0
    assert counts["blocks"] <= 0.04 * counts["calls"]


@pytest.mark.parametrize("pattern", ["src/cart.ts", "web/src/cart.ts"])
def test_the_files_of_a_packages_note_start_at_the_package_or_at_the_root(box, pattern):
    package = box.write(box.project / "web/src/cart.ts", "").parents[1]
    box.note("cart", "Totals are in cents", folder=package / ".memory", files=pattern)
    talk = Session(box, package)
    assert talk.touch(box.project / "api/src/cart.ts").ids == []
    run = talk.touch(package / "src/cart.ts")
    assert run.ids == ["cart"]
    assert "stale" not in run.context
