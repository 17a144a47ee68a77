import json
import re
import sys

import pytest

from tests.support.sandbox import Chat, hook_argv

LONG = "the nightly quokka exporter drops invoices whenever the ledger replica lags"


@pytest.fixture
def two_subjects(box):
    box.fillers(10)
    box.note("long", LONG)
    box.note("short", "Wombat burrows need a permit")


@pytest.mark.parametrize("form", ["{}. Also, {}.", "{} and {}", "1. {}\n2. {}", "{1}; then find why {0}"])
def test_two_requests_get_a_note_each(box, two_subjects, form):
    assert sorted(box.ask(form.format(LONG, "add wombat burrows")).ids) == ["long", "short"]


@pytest.mark.parametrize("second", ["update the burrows", "paint wombat burrows"])
def test_a_vague_second_request_gets_a_hint(box, two_subjects, second):
    run = box.ask(f"{LONG}. Then {second}.")
    assert (run.ids, run.hints) == (["long"], ["short"])


def test_long_turns_do_not_drown_a_follow_ups_own_words(box, two_subjects):
    assert "short" in Chat(box).turn("assistant", LONG).say("same for wombat burrows").ids


def test_everyday_words_find_a_note_that_is_about_them_and_no_other(box):
    box.fillers(10)
    box.note("passing", "Lighthouses are painted in spring", "Ask the keeper to check the output.")
    assert box.ask("check the output").context == ""
    box.note("about", "How to check the output")
    assert box.ask("check the output").ids == ["about"]


def test_a_url_brings_nothing_but_search_still_reads_it(box, two_subjects):
    url = "https://example.com/wombat/burrows/permit"
    assert (box.ask(url).context, box.found(url)) == ("", ["short"])


def foreign_notes(box, count):
    for number in range(count):
        box.note(f"g{number}", f"Quokka exporter trivia{number}", folder=box.state / "memories")


def test_a_large_global_store_does_not_drown_the_projects_note(box, two_subjects):
    def confidence():
        found = box.data("why", "is the quokka exporter slow")["candidates"]
        return found[0]["id"], found[0]["confidence"]

    alone = confidence()
    foreign_notes(box, 120)
    assert confidence() == alone
    assert box.ask("is the quokka exporter slow").ids == ["long"]


@pytest.mark.parametrize("others", [0, 120])
def test_a_plain_match_in_the_global_store_comes_whole(box, two_subjects, others):
    foreign_notes(box, others)
    box.note("mine", "Sign tags with the hardware key", folder=box.state / "memories", cues="[yubikey]")
    assert box.ask("sign the tags with my hardware key").ids == box.ask("yubikey").ids == ["mine"]


@pytest.mark.parametrize(("count", "handicap"), [(50, 0.15), (120, 0.3)])
def test_a_loose_match_in_a_large_global_store_has_a_handicap_only_beside_a_projects_notes(box, count, handicap):
    def confidence():
        return box.data("why", "trivia7 zebra")["candidates"][0]["confidence"]

    foreign_notes(box, count)
    alone = confidence()
    box.fillers(1)
    assert alone - confidence() == pytest.approx(handicap, abs=0.002)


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
    assert (box.ask(inflected).ids, box.found(inflected), box.ask(filler).context) == (["n"], ["n"], "")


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


def test_everyday_words_bring_a_note_whole_only_as_its_phrase_its_cue_or_a_skills_name(box):
    box.fillers(12)
    box.note("checks", "Run the tests with make, which starts the database first")
    box.note("approvals", "Every review needs two approvals")
    box.note("commit-style", "Subjects are imperative")
    box.note("lock", "The lock file must be fresh", cues="[push]")
    for prompt in ("run it again", "start with the first", "review it"):
        assert box.ask(prompt).stdout == "", prompt
    for prompt, id in (("commit", "commit-style"), ("start the tests", "checks")):
        run = box.ask(prompt)
        assert (run.ids, run.hints) == ([], [id]), prompt
    wanted = {"run the tests": "checks", "/review": "approvals", "push": "lock"}
    assert {prompt: box.ask(prompt).ids for prompt in wanted} == {prompt: [id] for prompt, id in wanted.items()}
