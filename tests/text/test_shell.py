import random
import shlex
import time

import pytest

from memory.text.shell import commands_in, prefix_words, starts_with
from tests.support.noise import noise


def runs(script, prefix):
    return any(starts_with(words, prefix_words(prefix)) for words in commands_in(script))


@pytest.mark.parametrize(
    "script",
    [
        "helm upgrade web",
        "make lint; helm upgrade",
        "make lint || helm upgrade &",
        "cd chart\nhelm \\\n  upgrade",
        "DEBUG=1 NAME='a b' helm upgrade",
        "sudo -u ops timeout 30 env A=1 /usr/bin/helm upgrade",
        "helm -n web --debug upgrade",
        "helm --kube-context=prod upgrade",
        "(cd chart && helm upgrade) 2>&1 | tee log",
        "if true; then helm upgrade; fi",
        "for name in a b; do helm upgrade $name; done",
        'echo "result: $(helm upgrade)"',
        "echo `helm upgrade`",
        "bash -lc 'cd chart && helm upgrade'",
        '"helm" up"grade"',
        "cat > f <<'END'\nit's text\nEND\nhelm upgrade",
        'git commit -m "$(cat <<\'END\'\nDon\'t (ever) "quote"\nEND\n)" && helm upgrade',
    ],
)
def test_a_command_that_runs_is_seen(script):
    assert runs(script, "helm upgrade")


@pytest.mark.parametrize(
    "script",
    [
        "echo helm upgrade",
        "echo 'a; helm upgrade'",
        'git commit -m "tidy && helm upgrade"',
        "echo '$(helm upgrade)'",
        "ls # then; helm upgrade",
        "cat <<-END > notes\n\thelm upgrade\n\tEND",
        "git commit -m \"$(cat <<'END'\nhelm upgrade\nEND\n)\"",
        "helm upgrades",
        "helm help upgrade",
        "helm --no-hooks diff upgrade",
        "helm; upgrade",
        "command -v helm upgrade",
        "echo a\\; helm upgrade",
    ],
)
def test_a_mention_is_not(script):
    assert not runs(script, "helm upgrade")


@pytest.mark.parametrize(
    ("prefix", "matching", "other"),
    [
        ("git push --force", "git push origin main --force", "git push --force-with-lease"),
        ("rm -rf", "rm -f -r build", "rm -r build"),
        ("`git push:*`", "git -C . push", "git stash push"),
        ("./release.sh", "bash scripts/release.sh", "cat release.sh"),
        ("pytest", "uv run pytest -q", "uv add pytest"),
        ("sudo", "sudo ls", "ls sudo"),
    ],
)
def test_prefixes_as_people_write_them(prefix, matching, other):
    assert (runs(matching, prefix), runs(other, prefix)) == (True, False)


def test_quoted_text_stays_one_word_and_nothing_raises():
    rng = random.Random(2)
    for _ in range(1500):
        text = (
            noise(rng) + "".join(rng.choices(["$(", ")", "<<", "&&", "\\", "sudo ", "sh -c ", ";"], k=4)) + noise(rng)
        )
        commands_in(text)
        assert commands_in(f"echo {shlex.quote(text)}") == [["echo", text]]


@pytest.mark.parametrize("unit", ["$(", "`", "sudo ", "eval ", "<<a ", "a;"])
def test_no_script_is_slow(unit):
    started = time.process_time()
    assert not runs(unit * 200_000, "helm upgrade")
    assert time.process_time() - started < 5
