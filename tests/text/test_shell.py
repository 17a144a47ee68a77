import random
import shlex

import pytest

from memory.notes.triggers import prefix_words, starts_command
from memory.text.shell import commands_in
from tests.support.growth import assert_linear
from tests.support.noise import noise


def runs(script, prefix):
    return any(starts_command(prefix_words(prefix), command) for command in commands_in(script))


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
        "some-wrapper --profile ops -- helm upgrade",
        "docker compose exec -T ops sh -c 'helm upgrade'",
        "bash <<'END'\nhelm upgrade\nEND",
        "npx helm@3 upgrade",
        "helm3 upgrade",
        "ssh -p 22 ops 'cd chart && helm upgrade'",
        "su ops -c 'helm upgrade'",
        "nix-shell -p helm --run 'helm upgrade'",
        "pwsh -ExecutionPolicy Bypass -Command 'helm upgrade'",
        "find . -name Chart.yaml -exec helm upgrade {} +",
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
        "helm upgrade --help",
        "helm upgrade -h",
        "helm upgrade -help",
        "tldr helm upgrade",
        "sudo grep -r helm upgrade",
        "man helm upgrade",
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
        ("pytest", "docker compose exec -T api pytest", "docker compose exec api pip install pytest"),
        ("pytest", "python3.12 -u -m pytest", "git commit -m pytest"),
        ("vitest", "pnpm vitest run", "pnpm add vitest"),
        ("\u201cpip3 install\u201d", "pip install x", "pipx install x"),
        ("Bash(make deploy-*)", "make deploy-web", "make deploy"),
        ("kubectl -n prod delete", "kubectl delete pod -n prod", "kubectl -n test delete pod"),
        ("python2", "python2.7 a.py", "python3 a.py"),
        ("make deploy", "make ENV=prod deploy", "make build deploy-docs"),
        ("prisma", "pnpm -w prisma generate", "pnpm -w add prisma"),
        ("prisma", "bun x prisma generate", "tar x prisma"),
        ("vitest", "npx --yes bun x vitest", "./x vitest"),
        ("pytest", "py -m pytest", "uv run --with pytest python x.py"),
        ("deploy.sh", "source scripts/deploy.sh", "shellcheck deploy.sh"),
        ("git diff", "git diff main", "echo git diff"),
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
        for command in commands_in(text):
            assert set(command.reads + command.writes) <= {*command.words, *command.outputs}
        assert [command.words for command in commands_in(f"echo {shlex.quote(text)}")] == [["echo", text]]


@pytest.mark.parametrize("unit", ["$(", "`", "sudo ", "eval ", "<<a ", "a;", "helm ", "run ", "sh -c "])
def test_the_work_is_linear_in_the_script(unit):
    assert_linear(lambda script: runs(script, "helm upgrade"), lambda count: unit * count, size=300)
