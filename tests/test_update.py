"""Updating from each earlier release. It is taken from git's history and run, so the stored state is really its own."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile

import pytest

from memory.curate import background
from tests.support.client import Client, copy_of_plugin
from tests.support.curator import curator, draft, verdict
from tests.support.mock_api import MockApi
from tests.support.sandbox import ROOT, Chat
from tests.support.session import Session

COMMITS = {"0.1.0": "7228dc2", "0.2.0": "2801e36"}
PROMPT = "why is the quokka exporter flaky"
FACT = "Invoices are numbered per region and never globally"
IDS = ("a1B2c3D4e5F6g7H8i9J0" * 2, "z9Y8x7W6v5U4t3S2r1Q0" * 2)
LOG = f"""# Lessons

## 2026-03-01: The ferry importer chokes on leap days
Pin the calendar library.

## 2026-03-02: See https://docs.google.com/document/d/{IDS[0]}/edit
It explains the tram depot rota.

## 2026-03-03: The gondola cache must be warmed
Run the warmer first.
"""

since_0_2 = pytest.mark.parametrize("release", ["0.2.0"], indirect=True)


class Release:
    def __init__(self, box, version, folder):
        self.box, self.version, self.folder = box, version, folder

    def run(self, *args, stdin=""):
        return self.box.run([sys.executable, "-I", str(self.folder / "memory/__main__.py"), *args], stdin.encode())

    def data(self, *args, stdin=""):
        run = self.run(*args, "--json", stdin=stdin)
        assert run.stdout, run.stderr
        return run.json

    def python(self, program, *args):
        environment = {**os.environ, "PYTHONPATH": str(self.folder)}
        run = self.box.run([sys.executable, "-c", program, *map(str, args)], env=environment)
        assert run.code == 0, run.stderr
        return run.stdout

    def say(self, chat, prompt):
        [hook] = json.loads((self.folder / "hooks.json").read_text())["hooks"]["UserPromptSubmit"][0]["hooks"]
        arguments = [arg.replace("${CLAUDE_PLUGIN_ROOT}", str(self.folder)) for arg in hook["args"]]
        return chat.say(prompt, argv=[sys.executable, *arguments])


@pytest.fixture(scope="module", params=COMMITS)
def release(request, tmp_path_factory):
    commit, folder = COMMITS[request.param], tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "archive", commit, ":!tests"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this copy of the repository does not have the commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        for member in filter(tarfile.TarInfo.isfile, files):
            (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / member.name).write_bytes(files.extractfile(member).read())
    return request.param, folder


@pytest.fixture
def old(box, release):
    return Release(box, *release)


def use(box, old):
    for name, fact in (("forgotten", "Numbats are shy"), ("cued", "Invoices round down"), ("npm", "Use npm")):
        box.note(name, fact, folder=box.auto)
    box.note("pnpm", "Use pnpm", folder=box.auto, supersedes="npm")
    old.data("add", "--name", "exporter", "The quokka exporter is flaky")
    old.data("add", "--name", "global", "--scope", "global", "Spell in British English")
    old.data("forget", "forgotten")
    old.data("restore", "npm")
    old.data("config", "set", "retrieval.max_inject", "2")
    old.data("enrich", "--stdin", stdin='{"cued": ["wombat totals"]}')


def assert_kept(box):
    assert (box.listed(), box.found("wombat")) == (["cued", "exporter", "global", "npm", "pnpm"], ["cued"])
    assert box.data("config", "get", "retrieval.max_inject")["retrieval.max_inject"]["value"] == 2


def test_notes_decisions_cues_config_and_traces_are_kept(box, old):
    box.git("commit", "--allow-empty", "-m", "start")
    use(box, old)
    assert old.say(Chat(box), PROMPT).ids == ["exporter"]

    assert_kept(box)
    why = box.cli("why").stdout
    assert (PROMPT in why, "exporter" in why.replace(PROMPT, "")) == (True, True)
    assert box.data("report")["facts"]["most_used"] == {"exporter": 1}
    assert Session(box).say(PROMPT).ids == ["exporter"]
    assert not list(box.state.glob("*.damaged-*"))

    box.project = box.project.rename(box.root / "renamed")
    os.chdir(box.project)
    assert "exporter" in box.listed()


@since_0_2
def test_feedback_chosen_stores_and_the_entries_of_a_log_are_kept(box, old):
    box.write(box.project / "notes/lessons.md", LOG)
    box.note("dropped", "Numbats are shy", folder=box.project / ".claude/memory")
    old.data("stores", "add", "notes")
    old.data("stores", "remove", ".claude/memory")
    ferry, rota, gondola = ids = [note["id"] for note in sorted(old.data("list"), key=lambda note: note["date"])]
    ferry_prompt = "why does the ferry importer choke on leap days"
    assert old.say(Chat(box), ferry_prompt).ids == ["lessons"]
    old.data("feedback", ferry, "--wrong")
    old.data("feedback", rota, "--missed", "--prompt", "who drives on sunday evenings")
    old.data("forget", gondola)
    feedback = old.data("feedback", "--list")

    assert sorted(note["id"] for note in box.data("list", "--all")) == sorted(ids)
    assert box.listed() == sorted([ferry, rota])
    assert box.data("feedback", "--list") == feedback
    assert Session(box).say(ferry_prompt).ids == []
    assert "depot rota" in Session(box).say("who drives on sunday evenings").context


def test_a_pending_draft_still_waits_and_no_session_is_captured_twice(box, old, judged):
    chat = Chat(box).turn("user", f"No! {FACT}.").turn("assistant", "Understood.")
    judged.answer(curator([draft("Invoice numbers", FACT)], lambda request: verdict("low_confidence", "Doubtful.")))
    old.data("capture", str(chat.transcript))
    judged.requests.clear()

    box.data("capture", chat.transcript)
    assert judged.requests == []
    assert "Doubtful." in box.cli("review").stdout
    box.data("review", "approve", "invoice-numbers", "--by", "maintainer")
    assert box.listed() == ["invoice-numbers"]


@since_0_2
def test_a_session_in_the_backlog_is_captured(box, old, judged, monkeypatch):
    chat = Chat(box).turn("user", f"No! {FACT}.").turn("assistant", "Understood.")
    old.data("enable", "capture")
    # Its SessionEnd hook would also start a worker, which would empty the backlog.
    program = "import sys, memory.curate.background.backlog as b; b.Backlog(sys.argv[1]).add(sys.argv[2], has_ended=1)"
    old.python(program, box.project, chat.transcript)

    judged.answer(curator([draft("Invoice numbers", FACT)]))
    monkeypatch.setattr(background, "SETTLE_SECONDS", 0)
    background.handle(Chat(box).event())
    assert box.listed() == ["invoice-numbers"]


def validated(run, text, *options):
    result = run("judge", "validate", "-", "--source", "source", "--json", *options, stdin=text).json
    return result["verdict"], result["override"] and result["override"]["by"]


@pytest.mark.parametrize(
    ("text", "decision"),
    [
        ('See https://docs.google.com/document/d/§/edit: password="hunter22", {"pwd": "(hunter2"}', "accept"),
        ("Use §, and:\n" + "".join(f"a.example TRUE / TRUE 0 id hunter2{n}\n" for n in range(12)), "reject"),
    ],
    ids=["few secrets", "many secrets"],
)
def test_an_override_is_found_and_covers_no_other_text(box, old, judged, text, decision):
    box.write(box.project / "source", "Log in through the browser.")
    # The two releases and this one each remove other parts of these texts.
    decided, other = (text.replace("§", secret) + "\nmysql -phunter23" for secret in IDS)
    assert validated(old.run, decided, "--override", decision, "--by", "maintainer") == (decision, "maintainer")

    judged.answer(verdict("low_confidence"))
    for _ in range(2):
        assert validated(box.cli, decided) == (decision, "maintainer")
        assert validated(box.cli, other) == ("low_confidence", None)


@since_0_2
def test_a_new_override_replaces_the_old_one(box, old):
    decided, other = (f"Log in with {secret}" for secret in IDS)
    box.write(box.project / "source", "Log in through the browser.")
    validated(old.run, decided, "--override", "accept", "--by", "maintainer")
    assert validated(box.cli, decided, "--override", "reject", "--by", "reviewer") == ("reject", "reviewer")
    assert validated(box.cli, other) == ("low_confidence", None)


def test_an_acceptance_does_not_pass_to_a_text_whose_id_is_not_in_the_source(box, old, judged):
    box.write(box.project / "source", f"We made the bucket {IDS[0]} today.")
    right, wrong = (f"The bucket is {name}." for name in IDS)
    validated(old.run, right, "--override", "accept", "--by", "maintainer")

    judged.answer(verdict())
    assert [validated(box.cli, text) for text in (wrong, right)] == [("low_confidence", None), ("accept", "maintainer")]


def json_keys(value, prefix=""):
    if isinstance(value, dict):
        return {name for key, item in value.items() for name in (prefix + key, *json_keys(item, f"{prefix}{key}."))}
    return {name for item in value for name in json_keys(item, prefix)} if isinstance(value, list) else set()


@since_0_2
def test_every_json_key_is_still_there(box, old):
    use(box, old)
    box.note("twin", "The quokka exporter is flaky at times")
    cases = box.write(box.root / "cases.jsonl", {"prompt": PROMPT, "relevant": ["cued"]})
    chat = box.write(box.root / "chat.jsonl", {"type": "user", "message": {"content": PROMPT}})
    lines = (
        "list --all,show cued,search quokka,why quokka --note cued,config,stores,report,reindex,enrich --list,doctor"
    )
    lines += ",audit --no-model,dedupe --no-model,check,judge rubric --from blog"
    commands = [*(line.split() for line in lines.split(",")), ["eval", str(cases)], ["replay", str(chat)]]
    before = [json_keys(old.data(*args)) for args in commands]
    after = [json_keys(box.cli(*args, "--json").json) for args in commands]
    assert all(before)
    assert {" ".join(args): was - now for args, was, now in zip(commands, before, after) if was - now} == {}


def test_every_command_flag_and_toolkit_name_is_still_there(box, old):
    program = (
        "from memory import judge\n"
        "from memory.cli.main import build_parser\n"
        "def show(parser):\n"
        "    for action in parser._actions:\n"
        "        print(*(f'[{parser.prog} {flag}]' for flag in action.option_strings))\n"
        "        if isinstance(action.choices, dict) and not action.option_strings:\n"
        "            list(map(show, action.choices.values()))\n"
        "show(build_parser())\n"
        "print(*(f'[{name}]' for name in judge.__all__))"
    )
    was, now = (set(re.findall(r"\[(.+?)\]", code.python(program))) for code in (old, Release(box, "", ROOT)))
    assert {"memory judge score --rubric", "VerdictCache"} <= was
    assert was - now == set()


@pytest.mark.outside_program
@pytest.mark.parametrize("source", ["folder", "git URL"])
def test_the_plugin_updates_in_claude_code(box, old, source):
    clone = shutil.copytree(old.folder, box.root / "clone", ignore=shutil.ignore_patterns("__pycache__"))

    def commit():
        for args in (["init"], ["add", "--all"], ["commit", "-m", "release"]):
            box.git(*args, cwd=clone)

    with MockApi() as claude:
        client = Client(box, claude)
        commit()
        # Claude Code refuses file: URLs, so git maps this one to the clone.
        url = f"{claude.url}/memory-recall.git"
        box.git("config", "--global", f"url.{clone.as_uri()}.insteadOf", url)
        client.plugin = url if source == "git URL" else clone
        client.install_from_marketplace()
        use(box, old)
        assert client.recalled(PROMPT) == ["exporter"]

        box.git("rm", "-r", ".", cwd=clone)
        shutil.copytree(copy_of_plugin(box.root / "new"), clone, dirs_exist_ok=True)
        commit()
        client.run("plugin", "marketplace", "update", "memory-recall")
        assert f"{old.version} to" in client.run("plugin", "update", "memory-recall@memory-recall").stdout
        tone = box.note("tone", "Write plainly", pinned="true")
        assert client.recalled(PROMPT, "--continue") == ["exporter", "tone"]
    tone.unlink()
    assert_kept(box)
    assert box.data("report")["facts"]["prompts"] == 2
