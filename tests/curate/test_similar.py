import itertools
import random

import pytest

from memory.curate.similar import Wording, resemblance
from memory.notes.note import Note
from memory.notes.parse import parse_markdown

REWORDINGS = [
    (
        "Restart the queue worker after changing the mailer templates",
        "Edits to mailer templates have no effect until the queue worker has been restarted, because it caches them",
    ),
    (
        "Store money amounts as integer cents",
        "All money is kept in integer cents, since floats lose precision in the totals",
    ),
    (
        "Never force-push to the release branch",
        "Force pushing is forbidden on the release branch because the deploy bot tracks its history",
    ),
    (
        "Commit messages are written in the imperative mood",
        "The team wants imperative phrasing for every commit message, like Add or Fix",
    ),
    (
        "Bump the cache version whenever the serializer changes",
        "If you modify the serializer, the cache version has to be bumped or old entries crash on load",
    ),
    (
        "Clear the Redis cache after every deploy to production",
        "Production serves stale pages following a deploy until someone flushes the Redis cache",
    ),
]
NEIGHBOURS = [
    (
        "Restart the queue worker after changing the mailer templates",
        "The queue worker logs to syslog and rotates weekly",
    ),
    (
        "The staging server is only reachable through the office VPN",
        "The staging server is rebuilt each night from a snapshot",
    ),
    ("Store money amounts as integer cents", "Money amounts are displayed with a thin space before the currency sign"),
    (
        "The payment provider sandbox API rejects large amounts",
        "The payment provider sandbox API needs its key rotated monthly through the portal by finance",
    ),
    (
        "Docker builds need at least 8 GB of memory",
        "Docker builds run on the shared runner and push to the internal registry",
    ),
    (
        "The nightly backup job runs at 02:00",
        "The nightly backup job writes to the cold storage bucket in Frankfurt with encryption",
    ),
    ("Clear the Redis cache after every deploy to production", "Production deploys need approval from two reviewers"),
]


def alike(one, other):
    return resemblance(Wording(Note("", one)), Wording(Note("", other)))


@pytest.mark.parametrize(("one", "other"), REWORDINGS)
def test_a_rewording_is_seen(one, other):
    assert alike(one, other) == alike(other, one) > 0


@pytest.mark.parametrize(("one", "other"), NEIGHBOURS)
def test_a_note_on_the_same_subject_is_not(one, other):
    assert alike(one, other) == alike(other, one) == 0


def test_add_and_dedupe_see_a_rewording_of_a_long_notes_description(box):
    original, reworded = REWORDINGS[2]
    box.note("original", original, " ".join(f"detail{number}" for number in range(60)))
    box.note("neighbour", "The release branch is cut on Thursdays by whoever is on call")
    assert box.data("add", reworded, "--name", "reworded")["similar"] == ["original"]
    assert [group["ids"] for group in box.data("dedupe", "--no-model")["groups"]] == [["original", "reworded"]]


def test_dedupe_finds_each_copy_among_many_notes_of_common_words(box):
    rng, vocabulary = random.Random(5), [f"word{number}x" for number in range(400)]
    for number in range(300):
        words = rng.sample(vocabulary, 60)
        box.write(box.store / f"n{number}.md", " ".join(words))
        if number % 30 == 0:
            box.write(box.store / f"n{number}copy.md", " ".join(words[15:] + rng.sample(vocabulary, 15)))
    groups = [group["ids"] for group in box.data("dedupe", "--no-model")["groups"]]
    assert sorted(groups) == sorted([f"n{number}", f"n{number}copy"] for number in range(0, 300, 30))


def test_add_sees_a_long_copy_that_opens_differently(box):
    opening, rest = (" ".join(f"{word}{number}x" for number in range(count)) for word, count in (("a", 30), ("b", 90)))
    box.note("original", "Kiln firing", rest)
    assert box.data("add", f"{opening} {rest}", "--description", "Oven settings")["similar"] == ["original"]


def test_a_note_is_in_one_group_at_most_and_a_group_has_five_at_most(box):
    for number in range(7):
        box.note(f"n{number}", "Deploys go out on Tuesdays")
    groups = [group["ids"] for group in box.data("dedupe", "--no-model")["groups"]]
    assert (list(map(len, groups)), len({*groups[0], *groups[1]})) == ([5, 2], 7)


def test_the_real_stores_raise_no_false_alarm(data):
    stores = list(data.glob("stores/*/memories"))
    assert len(stores) == 6
    for store in stores:
        wordings = [Wording(parse_markdown("", path.read_text("utf-8"))) for path in store.glob("*.md")]
        assert not any(itertools.starmap(resemblance, itertools.combinations(wordings, 2)))
