"""The real Claude Code, as .ci/run installs it, talking to a loopback mock."""

import os
import re
import shutil
from pathlib import Path

from tests.support.sandbox import ROOT, require_program

SHIPPED = (".claude-plugin", "hooks", "hooks.json", "memory", "skills", "pyproject.toml", "README.md")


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
        self.environment = {
            "ANTHROPIC_API_KEY": "made-up-client-key",
            "ANTHROPIC_BASE_URL": api.url,
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "TMPDIR": str(box.root),
        }
        api.answer("Done.")

    def run(self, *args):
        run = self.box.run([self.program, *args], cwd=self.folder, env={**os.environ, **self.environment})
        assert run.code == 0, run.stdout + run.stderr
        return run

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
