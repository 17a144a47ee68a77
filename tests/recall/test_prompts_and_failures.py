import pytest

from memory.text.error_output import telling_lines
from tests.support.sandbox import Chat
from tests.support.session import Session

PROMPT = "why is the quokka exporter flaky"


@pytest.fixture
def note(box):
    return box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.", cues="[wombat]")


@pytest.fixture
def talk(box):
    box.fillers(30)
    box.note("vacuum", "Lock timeout exceeded on a ledger partition means a stalled vacuum worker", "Restart it.")
    return Session(box)


@pytest.mark.parametrize("others", [0, 1, 5, 300])
def test_the_gate_in_a_store_of_any_size(box, note, others):
    box.fillers(others)
    for prompt in (PROMPT, "quokka", "the quokka export keeps failing in CI, can you take a look?", "wombat"):
        assert box.ask(prompt).ids == ["exporter"], prompt
    for prompt in ("thanks, go on", "explain how a CPU cache line works", "rename this variable to something clearer"):
        assert box.ask(prompt).stdout == "", prompt


def test_a_one_line_note_with_no_front_matter(box):
    box.write(box.store / "a.md", "Always use pnpm instead of npm to install packages.")
    assert box.ask("install the lodash package with npm").ids == ["a"]


def test_one_setting_trades_recall_for_quiet(box, note):
    box.set("retrieval.min_confidence", "0")
    assert box.ask("explain how a CPU cache line works").ids == ["exporter"]
    box.set("retrieval.min_confidence", "5")
    assert box.ask(PROMPT).ids == []


@pytest.mark.parametrize("prompt", ["ok do it", "yes", "that didn't work, try again", "go with the second option"])
def test_a_follow_up_is_searched_with_claudes_proposal(box, note, prompt):
    box.fillers(20)
    chat = Chat(box).turn("user", "what next?").turn("assistant", "I could fix the flaky quokka exporter.")
    assert chat.say(prompt).ids == ["exporter"]


@pytest.mark.parametrize("prompt", ["thanks, go on", "write a haiku about autumn leaves", "python decorators"])
def test_a_courtesy_or_a_new_topic_is_not(box, note, prompt):
    assert Chat(box).turn("user", PROMPT).turn("assistant", "The quokka exporter is flaky.").say(prompt).ids == []


@pytest.mark.parametrize("wrapper", ["{}", '<pasted_content id="a">\n{}\n</pasted_content id="a">'])
def test_the_error_line_of_a_long_paste_is_found(box, note, wrapper):
    box.fillers(30)
    log = [f"12:00:{n} INFO worker{n} handled request{n} topic{n % 30}x" for n in range(1000)]
    log[500] = "12:01:00 ERROR quokka exporter: cache is not warm"
    assert box.ask("what went wrong here?\n" + wrapper.format("\n".join(log))).ids == ["exporter"]
    assert len(box.data("why")["terms"]) <= 48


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


def test_what_is_searched_of_an_error():
    trace = 'Exit code 1\nTraceback (most recent call last):\n  File "a.py", line 1\n    go()\n    ^^^^\nKeyError: sku'
    assert telling_lines(trace) == ["KeyError: sku"]
    log = [*(f"step {n}" for n in range(20)), "fatal: no tag", "fatal: no tag", "    at run (a.js:1)", "bye"]
    assert telling_lines("\n".join(log)) == ["fatal: no tag"]
    assert telling_lines("\n".join(log[:20])) == log[14:20]
