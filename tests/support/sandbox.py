"""Driving the product as Claude Code and its users do."""

import contextlib
import html
import io
import json
import os
import re
import subprocess
import sys
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

from memory.cli.main import main
from memory.library import QUICK, Library
from memory.state import signature

ROOT = Path(__file__).resolve().parents[2]
OUTER_ENVIRONMENT = dict(os.environ)
WINDOWS_VARIABLES = ("SYSTEMROOT", "COMSPEC", "PATH", "PATHEXT", "TEMP")


def require_program(path, what):
    if path and os.path.exists(path):
        return str(path)
    if OUTER_ENVIRONMENT.get("MEMORY_TEST_REQUIRE_PROGRAMS"):
        pytest.fail(f"{what} is missing")
    return pytest.skip(f"{what} is not installed; .ci/run installs it")


def hook_argv(event="UserPromptSubmit", root=ROOT, python=sys.executable):
    [hook] = json.loads((ROOT / "hooks.json").read_text())["hooks"][event][0]["hooks"]
    return [python, *(arg.replace("${CLAUDE_PLUGIN_ROOT}", str(root)) for arg in hook["args"])]


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)


@dataclass
class Run:
    code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout or "{}")

    @property
    def answer(self):
        return self.json.get("hookSpecificOutput", {})

    @property
    def context(self):
        return self.answer.get("additionalContext", "")

    @property
    def reason(self):
        return self.answer.get("permissionDecisionReason", "")

    @property
    def message(self):
        return self.json.get("systemMessage", "")

    @property
    def paths(self):
        return [Path(html.unescape(path)) for path in re.findall(r'<memory path="([^"]+)"', self.context)]

    @property
    def hints(self):
        return [Path(path).stem for path in re.findall(r'<memory-hint path="([^"]+)"', self.context)]

    @property
    def ids(self):
        return [path.stem for path in self.paths]


class Sandbox:
    def __init__(self, root):
        self.root, self.home, self.project = root, root / "home", root / "my project"
        self.store, self.state = self.project / ".memory", self.home / ".claude" / "memory-recall"
        self.auto = self.client_folder(self.project) / "memory"
        self.base_environment = {
            "HOME": str(self.home),
            "LANG": "C.UTF-8",
            # As under `claude -p`, where the tips for a first session stay off the screen.
            "CLAUDE_CODE_ENTRYPOINT": "sdk-cli",
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
        }
        if sys.platform == "win32":
            self.base_environment = {name: OUTER_ENVIRONMENT[name] for name in WINDOWS_VARIABLES}
            self.base_environment["USERPROFILE"] = str(self.home)
        self.home.mkdir()
        self.store.mkdir(parents=True)
        if sys.platform == "win32":
            # Under Wine there is no git.
            (self.project / ".git").mkdir()
        else:
            self.git("init", "-q", "-b", "main")

    def client_folder(self, folder):
        return self.home / ".claude" / "projects" / re.sub("[^A-Za-z0-9]", "-", str(folder))

    def git(self, *args, cwd=None):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        argv = ["git", *identity, *map(str, args)]
        return subprocess.run(argv, cwd=cwd or self.project, env=self.base_environment, check=True, capture_output=True)

    def worktree(self):
        self.git("commit", "-q", "--allow-empty", "-m", "start")
        self.git("worktree", "add", "-q", self.root / "branch")
        return self.root / "branch"

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content if isinstance(content, (str, bytes)) else json.dumps(content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def note(self, name, description, body="", *, folder=None, **fields):
        front = "".join(f"{key}: {value}\n" for key, value in {"description": description, **fields}.items())
        return self.write((folder or self.store) / f"{name}.md", f"---\n{front}---\n\n{body}\n")

    def fillers(self, count):
        for number in range(count):
            self.note(f"filler-{number}", f"Topic{number}x holds item{number % 50}y", f"Detail{number % 7}z follows.")

    def settle(self):
        """Index until the files are old enough for their signatures to be trusted."""

        def is_settled():
            library = Library(str(self.project), "", QUICK)
            library.count()
            watched = library.watched_paths()
            return watched and all(signature(path) == known for path, known in watched)

        wait_for(is_settled)

    def configure(self, settings):
        self.write(self.state / "config.json", settings)

    def set(self, key, value):
        assert self.cli("config", "set", key, value).code == 0

    def run(self, argv, stdin=b"", cwd=None, **options):
        done = subprocess.run(argv, input=stdin, cwd=cwd or self.project, capture_output=True, timeout=120, **options)
        return Run(done.returncode, done.stdout.decode(), done.stderr.decode(errors="replace"))

    def hook(self, event, argv=None, **options):
        """The real hook process. Whatever else a test expects, it must exit 0 with ASCII JSON or nothing."""
        run = self.run(
            argv or hook_argv(), event if isinstance(event, bytes) else json.dumps(event).encode(), **options
        )
        assert run.code == 0
        assert run.stdout.isascii()
        assert isinstance(run.json, dict)
        return run

    def ask(self, prompt, cwd=None, **options):
        return Chat(self, cwd).say(prompt, **options)

    def cli(self, *args, stdin=""):
        """In this process, since that is much quicker."""
        out, err = io.StringIO(), io.StringIO()
        feed = io.TextIOWrapper(io.BytesIO(stdin.encode()))
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err), mock.patch("sys.stdin", feed):
            try:
                code = main([str(arg) for arg in args])
            except SystemExit as stop:
                code = stop.code
        return Run(code, out.getvalue(), err.getvalue())

    def data(self, *args, stdin=""):
        run = self.cli(*args, "--json", stdin=stdin)
        assert run.code == 0, run.stderr
        return run.json

    def listed(self):
        return sorted(note["id"] for note in self.data("list"))

    def found(self, query):
        return [note["id"] for note in self.data("search", "-", stdin=query)]


class Chat:
    """A conversation, whose transcript is kept as Claude Code keeps it."""

    def __init__(self, box, cwd=None):
        self.box, self.cwd, self.id = box, cwd or box.project, str(uuid.uuid4())
        self.transcript = box.client_folder(self.cwd) / f"{self.id}.jsonl"
        self.transcript.parent.mkdir(parents=True, exist_ok=True)

    def append(self, record):
        with self.transcript.open("ab") as file:
            file.write(record if isinstance(record, bytes) else json.dumps(record).encode() + b"\n")
        return self

    def turn(self, role, text, **fields):
        content = text if role == "user" else [{"type": "text", "text": text}]
        return self.append(
            {"type": role, "cwd": str(self.cwd), "message": {"role": role, "content": content}, **fields}
        )

    def event(self, **fields):
        return {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd), **fields}

    def say(self, prompt, **options):
        prompt_id = str(uuid.uuid4())
        run = self.box.hook(self.event(prompt=prompt, prompt_id=prompt_id), **options)
        self.turn("user", prompt, promptId=prompt_id)
        if run.context:
            attachment = {"type": "hook_additional_context", "content": [run.context]}
            self.append({"type": "attachment", "attachment": attachment})
        return run

    def compact(self):
        self.append({"type": "system", "subtype": "compact_boundary"})
