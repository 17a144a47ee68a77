"""The real Claude Code, as .ci/run installs it, talking to a loopback mock."""

import contextlib
import json
import os
import re
import shutil
import struct
import subprocess
import threading
from pathlib import Path

import pytest

from tests.support.sandbox import ROOT, require_program
from tests.support.terminal import COLUMNS, ROWS, Terminal

SHIPPED = (".claude-plugin", "hooks", "hooks.json", "memory", "skills", "pyproject.toml", "README.md", "LICENSE")


def copy_of_plugin(folder):
    folder.mkdir(parents=True)
    for name in SHIPPED:
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, folder / name)
    return folder


class Client:
    def __init__(self, box, api, version="current"):
        self.box, self.api, self.folder = box, api, box.project
        self.program = require_program(ROOT / ".clients" / version / "node_modules/.bin/claude", "Claude Code")
        self.plugin = copy_of_plugin(box.root / f"{version} plugin dir")
        self.flags = ["--plugin-dir", str(self.plugin)]
        self.wrapper = []
        self.environment = {
            "ANTHROPIC_API_KEY": "made-up-client-key",
            "ANTHROPIC_BASE_URL": api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # On a busy machine the first turn would otherwise start without the MCP tools.
            "MCP_CONNECTION_NONBLOCKING": "0",
            "MCP_CONNECT_TIMEOUT_MS": "60000",
            "TMPDIR": str(box.root),
        }
        api.answer("Done.")

    def run(self, *args):
        run = self.box.run(
            [*self.wrapper, self.program, *args], cwd=self.folder, env={**os.environ, **self.environment}
        )
        assert run.code == 0, run.stdout + run.stderr
        return run

    def manage(self, settings):
        """From now on it runs under managed settings, in a mount namespace with an /etc of its own."""
        if not shutil.which("unshare") or self.box.run(["unshare", "-rm", "true"]).code:
            pytest.skip("a private mount namespace cannot be made here")
        source = self.box.write(self.box.root / "managed-settings.json", settings)
        script = 'mount -t tmpfs none /etc && mkdir /etc/claude-code && cp "$0" /etc/claude-code && exec "$@"'
        self.wrapper = ["unshare", "-rm", "sh", "-c", script, str(source)]

    @contextlib.contextmanager
    def conversation(self, *flags):
        """It stays open between turns. Yields a function that sends a prompt and waits for the turn's end."""
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        argv = [*self.wrapper, self.program, "-p", *streams, *self.flags, *flags]
        options = {"cwd": self.box.project, "env": {**os.environ, **self.environment}, "text": True}
        with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:

            def say(prompt):
                message = {"type": "user", "message": {"role": "user", "content": prompt}}
                print(json.dumps(message), file=process.stdin, flush=True)
                assert any(json.loads(line)["type"] == "result" for line in process.stdout), "the client has gone"

            watchdog = threading.Timer(180, process.kill)
            watchdog.start()
            try:
                yield say
            finally:
                process.communicate()
                watchdog.cancel()

    @contextlib.contextmanager
    def terminal(self, *flags):
        """An interactive session, past the first-run screens. Yields a Terminal once Claude Code has drawn itself."""
        # Windows has none of these.
        import fcntl
        import pty
        import termios

        path = self.box.home / ".claude.json"
        first_run = {
            "hasCompletedOnboarding": True,
            "customApiKeyResponses": {"approved": [self.environment["ANTHROPIC_API_KEY"][-20:]]},
            "projects": {str(self.folder): {"hasTrustDialogAccepted": True}},
        }
        self.box.write(path, {**(json.loads(path.read_text()) if path.exists() else {}), **first_run})
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        argv = [*self.wrapper, self.program, "--permission-mode", "default", *self.flags, *flags]
        env = {**os.environ, **self.environment, "TERM": "xterm-256color"}
        # The sandbox sets it as `claude -p` would, and Claude Code keeps a value that it inherits.
        env.pop("CLAUDE_CODE_ENTRYPOINT", None)
        streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
        with subprocess.Popen(argv, cwd=self.folder, env=env, start_new_session=True, **streams) as process:
            os.close(theirs)
            try:
                terminal = Terminal(ours)
                terminal.wait_for("Claude Code")
                yield terminal
            finally:
                process.terminate()
        os.close(ours)

    def install_from_marketplace(self, *options):
        self.run("plugin", "install", "memory-recall", "--marketplace", str(self.plugin), *options)
        self.flags = []

    def ask(self, prompt, *flags):
        """The last request that Claude itself was sent."""
        self.api.requests.clear()
        self.run("-p", prompt, *self.flags, *flags)
        return [request for request in self.api.requests if request.body.get("tools")][-1]

    def call_tools(self, prompt, calls, *flags):
        """Claude makes these calls in turn, with no permission but that of `flags` and of a skill. Their results."""
        self.api.answer(lambda request: [*calls, "Done."][len(request.tool_results)])
        return self.ask(prompt, "--permission-mode", "default", *flags).tool_results

    def recalled(self, prompt, *flags):
        return [Path(path).stem for path in re.findall(r'<memory path="([^"]+)"', self.ask(prompt, *flags).whole)]
