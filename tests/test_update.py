"""Updating from the first release, which git's history holds, with the state that it stored."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from tests.support.client import Client, copy_of_plugin
from tests.support.mock_api import MockApi
from tests.support.sandbox import ROOT

FIRST_RELEASE = "7228dc2"
PROMPT = "why is the quokka exporter flaky"


@pytest.fixture
def old(box):
    archive = subprocess.run(["git", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy of the repository does not have the commit {FIRST_RELEASE}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            box.write(box.root / "clone" / member.name, files.extractfile(member).read())
    return box.root / "clone"


def memory(box, clone, *args, stdin=""):
    return box.run([sys.executable, "-I", str(clone / "memory/__main__.py"), *args], stdin.encode())


def use(box, clone):
    for name, fact in (("forgotten", "Numbats are shy"), ("cued", "Invoices round down"), ("old", "Use npm")):
        box.note(name, fact, folder=box.auto)
    box.note("new", "Use pnpm", folder=box.auto, supersedes="old")
    for args in (
        ["add", "--name", "exporter", "The quokka exporter is flaky"],
        ["forget", "forgotten"],
        ["restore", "old"],
        ["config", "set", "retrieval.max_inject", "2"],
    ):
        assert memory(box, clone, *args).code == 0
    assert memory(box, clone, "enrich", "--stdin", stdin='{"cued": ["wombat totals"]}').code == 0


def pull(clone):
    shutil.rmtree(clone)
    copy_of_plugin(clone)


def assert_kept(box):
    assert (box.listed(), box.found("wombat")) == (["cued", "exporter", "new", "old"], ["cued"])
    assert box.data("config", "get", "retrieval.max_inject")["retrieval.max_inject"]["value"] == 2


@pytest.mark.outside_program
def test_the_plugin_updates_in_the_real_client(box, old):
    with MockApi() as claude:
        client = Client(box, claude)
        client.plugin = old
        client.install_from_marketplace()
        use(box, old)
        assert client.recalled(PROMPT) == ["exporter"]
        pull(old)
        client.run("plugin", "marketplace", "update", "memory-recall")
        assert "0.1.0 to" in client.run("plugin", "update", "memory-recall@memory-recall").stdout
        box.note("tone", "Write plainly", pinned="true")
        assert client.recalled(PROMPT, "--continue") == ["exporter", "tone"]
    (box.store / "tone.md").unlink()
    assert_kept(box)
    assert box.data("report")["facts"]["prompts"] == 2


def test_hooks_that_it_registered_keep_working(box, old):
    use(box, old)
    assert memory(box, old, "install").code == 0
    pull(old)
    hooks = json.loads((box.home / ".claude/settings.json").read_text())["hooks"]
    prompt, end = ([hook["command"], *hook["args"]] for name in hooks for hook in hooks[name][0]["hooks"])
    assert box.ask(PROMPT, argv=prompt).ids == ["exporter"]
    assert box.hook({"hook_event_name": "SessionEnd"}, end).stderr == ""
    assert_kept(box)


def fields(value, prefix=""):
    if isinstance(value, dict):
        return {name for key, item in value.items() for name in (prefix + key, *fields(item, f"{prefix}{key}."))}
    return {name for item in value for name in fields(item, prefix)} if isinstance(value, list) else set()


def test_its_json_fields_are_all_still_there(box, old):
    use(box, old)
    box.note("twin", "The quokka exporter is flaky at times")
    cases = box.write(box.root / "cases.jsonl", {"prompt": PROMPT, "relevant": ["cued"]})
    chat = box.write(box.root / "chat.jsonl", {"type": "user", "message": {"content": PROMPT}})
    commands = [
        *(line.split() for line in ("list --all", "show cued", "search quokka", "why quokka --note cued", "config")),
        *(line.split() for line in ("doctor", "report", "reindex", "enrich --list", "audit --no-model", "demo")),
        *(["dedupe", "--no-model"], ["eval", str(cases)], ["replay", str(chat)]),
    ]
    before = [fields(memory(box, old, *args, "--json").json) for args in commands]
    after = [fields(box.cli(*args, "--json").json) for args in commands]
    assert all(before)
    assert [was - now for was, now in zip(before, after)] == [set()] * len(commands)


def test_its_commands_and_flags_are_all_still_there(box, old):
    script = (
        "from memory.cli.main import build_parser\n"
        "def show(parser):\n"
        "    for action in parser._actions:\n"
        "        print(*(f'[{parser.prog} {flag}]' for flag in action.option_strings))\n"
        "        if isinstance(action.choices, dict) and not action.option_strings:\n"
        "            list(map(show, action.choices.values()))\n"
        "show(build_parser())"
    )
    runs = (box.run([sys.executable, "-c", script], env={**os.environ, "PYTHONPATH": str(at)}) for at in (old, ROOT))
    was, now = (set(re.findall(r"\[(.+?)\]", run.stdout)) for run in runs)
    assert "memory judge score --rubric" in was
    assert was - now == set()
