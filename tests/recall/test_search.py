"""What prompts and failures find, through the hook."""

import json
import re
import sys

import pytest

from memory.library import Library
from memory.recall.hook import try_prompt
from memory.recall.result import FULL
from tests.support.sandbox import Chat, hook_argv
from tests.support.session import Session

PROMPT = "why is the quokka exporter flaky"
LONG = "the nightly quokka exporter drops invoices whenever the ledger replica lags"


def ask(box, prompt):
    return Session(box).say(prompt)


@pytest.fixture
def note(box):
    return box.note("exporter", "The quokka exporter is flaky without a warm cache", "Warm it first.", cues="[wombat]")


@pytest.fixture
def two_subjects(box):
    box.fillers(10)
    box.note("long", LONG)
    box.note("wombat-burrows", "Wombat burrows need a permit")


@pytest.mark.parametrize("others", [0, 1, 5, 300])
def test_the_gate_in_a_store_of_any_size(box, note, others):
    box.fillers(others)
    for prompt in (PROMPT, "quokka", "the quokka export keeps failing in CI, can you take a look?", "wombat"):
        assert ask(box, prompt).ids == ["exporter"], prompt
    for prompt in ("thanks, go on", "explain how a CPU cache line works", "rename this variable to something clearer"):
        assert ask(box, prompt).stdout == "", prompt


def test_many_global_notes_change_nothing_for_the_projects_own(box, note):
    def confidence():
        result = try_prompt(PROMPT, Library(str(box.project)))
        return {choice.note.id: choice.confidence for choice in result.choices if choice.outcome == FULL}

    box.fillers(10)
    alone = confidence()
    for number in range(60):
        box.note(f"other-{number}", f"The exporter of product{number} is flaky", folder=box.state / "memories")
    box.note("burrows", "Numbat burrows need a permit", folder=box.state / "memories")
    assert (list(alone), confidence()) == (["exporter"], alone)
    assert ask(box, "do numbat burrows need a permit?").ids == ["burrows"]


def test_global_notes_cost_confidence_only_beside_a_projects(box):
    def confidence():
        return try_prompt("topic5x", Library(str(box.project))).choices[0].confidence

    for number in range(200):
        box.note(f"n{number}", f"About topic{number}x", folder=box.state / "memories")
    alone = confidence()
    box.note("own", "A fact")
    assert alone - confidence() == pytest.approx(0.13, abs=0.001)


def test_a_one_line_note_with_no_front_matter(box):
    box.write(box.store / "a.md", "Always use pnpm instead of npm to install packages.")
    assert ask(box, "install the lodash package with npm").ids == ["a"]


def test_one_setting_trades_recall_for_quiet(box, note):
    box.set("retrieval.min_confidence", "0")
    assert ask(box, "explain how a CPU cache line works").ids == ["exporter"]
    box.set("retrieval.min_confidence", "5")
    assert ask(box, PROMPT).ids == []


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
    assert ask(box, "what went wrong here?\n" + wrapper.format("\n".join(log))).ids == ["exporter"]
    assert len(box.data("why")["terms"]) <= 48


@pytest.mark.parametrize("output", ["", "ledger.py: No such file or directory", "2 tests failed in worker_test.go"])
def test_an_ordinary_failure_brings_nothing(box, output):
    box.fillers(30)
    box.note("vacuum", "Lock timeout exceeded on a ledger partition means a stalled vacuum worker", "Restart it.")
    assert Session(box).fail("make ledger", "lock timeout exceeded on ledger partition").ids == ["vacuum"]
    assert Session(box).fail("make ledger", output).stdout == ""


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


def test_the_lesser_of_two_requests_gets_a_hint(box, two_subjects):
    run = ask(box, "Find why the ledger replica lags whenever the exporter drops invoices. Also, add wombat burrows.")
    assert (run.ids, run.hints) == (["long"], ["wombat-burrows"])


def test_a_url_brings_nothing_but_search_still_reads_it(box, two_subjects):
    url = "https://example.com/wombat/burrows/permit"
    assert (ask(box, url).context, box.found(url)) == ("", ["wombat-burrows"])


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        ("ed25519", "ED25519"),
        ("0x8007000E", "0x8007000e"),
        ("3221225477", "3221225477"),
        ("1603", "1603"),
        ("pillow==10.4.0", "v10.4.0"),
        ("libfoo-10.4.0", "10.4"),
        ("10.0.3.17", "10.0.3.17"),
        ("CVE-2024-3094", "cve-2024-3094"),
    ],
)
def test_codes_and_versions_are_found(box, written, typed):
    box.fillers(10)
    box.note("wanted", "A known trap", f"It comes with {written}.")
    box.note("other", "Another trap", "It comes with 1.0.40, 104 and 1040.")
    run = ask(box, f"how do I fix the problem with {typed}?")
    assert run.ids + run.hints == ["wanted"]


def test_common_words_find_only_a_note_that_is_about_them(box):
    box.fillers(12)
    box.note("passing", "Lighthouses are painted in spring", "Ask the keeper to check the output.")
    box.note("suite", "Run the tests with make, which starts the database first")
    box.note("commit-style", "Subjects are imperative")
    box.note("lock", "The lock file must be fresh", cues="[push]")
    for prompt in ("check the output", "run it again"):
        assert ask(box, prompt).stdout == "", prompt
    for prompt, id in {"run the tests": "suite", "/commit": "commit-style", "push": "lock"}.items():
        assert ask(box, prompt).ids == [id]


NOTES = {
    "Die Bestellung wird nach der Lieferung archiviert": ("Bestellungen archivieren", "und was wird nach dem?"),
    "El pedido pendiente pasa por una cola separada": ("pedidos pendientes", "y por una de esas?"),
    "La commande bloquée reste dans une file locale": ("commandes bloquées", "et dans une autre ?"),
    "O pedido atrasado fica em uma fila separada": ("pedidos atrasados", "e em uma dessas?"),
    "Крупный заказ идёт через отдельную очередь": ("крупные заказы", "а через что?"),
}


@pytest.mark.parametrize("text", NOTES)
def test_another_language_matches_by_its_forms_and_not_by_its_filler(box, text):
    box.fillers(10)
    box.note("n", text)
    inflected, filler = NOTES[text]
    assert (ask(box, inflected).ids, box.found(inflected), ask(box, filler).context) == (["n"], ["n"], "")


def test_the_excerpt_of_a_long_note_in_another_language_has_the_match(box):
    padding = "Das ist ein Satz, der nicht zur Sache gehört.\n\n" * 200
    box.note("n", "Über die Bestellung und ihre Lieferung", f"{padding}Jede Lieferung braucht ZEBRA.\n\n{padding}")
    assert "ZEBRA" in box.ask("Bestellungen Lieferungen").context


def test_english_loads_no_language(box, two_subjects):
    for path in [*box.store.iterdir(), box.store]:
        box.run(["touch", "-t", "202001010000", str(path)])
    box.ask(LONG)
    event = json.dumps(Chat(box).event(prompt=LONG + " — why?")).encode()
    run = box.run([sys.executable, "-X", "importtime", *hook_argv()[1:]], event)
    assert run.ids == ["long"]
    assert not re.search(r"memory\.text\.languages", run.stderr)
