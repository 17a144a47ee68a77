"""A session with tool calls and subagents, whose transcript is a tree as Claude Code's is."""

import contextlib
import io
import json
import os
import re
import uuid
from unittest import mock

from memory.recall.hook import handle
from tests.support.sandbox import ROOT, Run


def hooks_for(event):
    """The command lines that hooks.json registers for this event."""
    groups = json.loads((ROOT / "hooks.json").read_text())["hooks"].get(event["hook_event_name"], [])
    return [
        [hook["command"], *(arg.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for arg in hook["args"])]
        for group in groups
        if "matcher" not in group or re.search(group["matcher"], event["tool_name"])
        for hook in group["hooks"]
    ]


class Session:
    """The hook runs in this process, which is much quicker, unless `processes` is true."""

    def __init__(self, box, launch=None, *, processes=False):
        self.box, self.id, self.processes = box, str(uuid.uuid4()), processes
        self.cwd = self.launch = launch or box.project
        self.transcript = box.client_folder(self.cwd) / f"{self.id}.jsonl"
        self.leaves, self.prompt_id = {None: None}, str(uuid.uuid4())

    def event(self, name, **fields):
        place = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return {**place, "prompt_id": self.prompt_id, "hook_event_name": name, **fields}

    def fire(self, name, **fields):
        event = self.event(name, **fields)
        with mock.patch.dict(os.environ, CLAUDE_PROJECT_DIR=str(self.launch)):
            for argv in hooks_for(event):
                if self.processes or name == "SessionEnd":
                    return self.box.hook(event, argv, cwd=self.cwd)
                with contextlib.redirect_stderr(io.StringIO()) as stderr:
                    output = handle(event)
                return Run(0, json.dumps(output) if output else "", stderr.getvalue())
        return Run(0, "", "")

    def append(self, agent=None, **record):
        path = self.transcript.with_suffix("") / f"subagents/agent-{agent}.jsonl" if agent else self.transcript
        path.parent.mkdir(parents=True, exist_ok=True)
        record = {"parentUuid": self.leaves.get(agent), "isSidechain": bool(agent), **record, "uuid": str(uuid.uuid4())}
        with path.open("a") as file:
            file.write(json.dumps(record, separators=(",", ":")) + "\n")
        self.leaves[agent] = record["uuid"]
        return record["uuid"]

    def turn(self, role, content, agent=None, **fields):
        return self.append(agent, type=role, cwd=str(self.cwd), message={"role": role, "content": content}, **fields)

    def write_context(self, run, agent=None):
        if run.context:
            attachment = {"type": "hook_additional_context", "content": [run.context]}
            self.append(agent, type="attachment", attachment=attachment)
        return run

    def start(self, source="startup"):
        return self.write_context(self.fire("SessionStart", source=source))

    def say(self, prompt, answer="Done."):
        """With no answer, the user takes the prompt back with Esc."""
        self.prompt_id, before = str(uuid.uuid4()), self.leaves[None]
        run = self.fire("UserPromptSubmit", prompt=prompt)
        self.turn("user", prompt, promptId=self.prompt_id)
        self.write_context(run)
        if answer:
            self.turn("assistant", answer)
        else:
            self.leaves[None] = before
        return run

    def compact(self):
        run = self.fire("SessionStart", source="compact")
        self.append(parentUuid=None, logicalParentUuid=self.leaves[None], type="system", subtype="compact_boundary")
        return self.write_context(run)

    def call(self, tool, given, output="ok"):
        return {"tool_name": tool, "tool_input": given, "tool_use_id": str(uuid.uuid4()), "tool_response": output}

    def reply(self, *calls, agent=None):
        """One reply of Claude's. Returns what the hook said before each call, and last what it said after them all."""
        who, runs, results = {"agent_id": agent} if agent else {}, [], []
        for call in calls:
            runs.append(self.fire("PreToolUse", **who, **{key: call[key] for key in call if key != "tool_response"}))
            denial = runs[-1].reason and f"PreToolUse:{call['tool_name']} hook error: {runs[-1].reason}"
            results.append({**call, "tool_response": denial or call["tool_response"]})
        runs.append(self.fire("PostToolBatch", **who, tool_calls=results))
        for call in results:
            use = {
                "type": "tool_use",
                "id": call["tool_use_id"],
                "name": call["tool_name"],
                "input": call["tool_input"],
            }
            self.turn("assistant", [use], agent)
            result = {"type": "tool_result", "tool_use_id": use["id"], "content": call["tool_response"]}
            self.turn("user", [result], agent)
        return [self.write_context(run, agent) for run in runs]

    def use(self, tool, given, output="ok", agent=None):
        """A reply with one call. Returns what the hook said before it, or else what it said after it."""
        before, after = self.reply(self.call(tool, given, output), agent=agent)
        return before if before.stdout else after

    def run(self, command, output="ok", agent=None):
        return self.use("Bash", {"command": command}, output, agent)

    def fail(self, command, output, agent=None):
        return self.run(command, f"Exit code 1\n{output}", agent)

    def touch(self, path, tool="Read", output="1\tx = 1", **given):
        return self.use(tool, {"file_path": str(self.cwd / path), **given}, output)

    def delegate(self, task, kind="Explore"):
        """The subagent's id, and what the hook said at its start and after its first command."""
        agent = uuid.uuid4().hex
        self.use("Agent", {"prompt": task, "subagent_type": kind})
        start = self.fire("SubagentStart", agent_id=agent, agent_type=kind)
        self.turn("user", task, agent)
        return agent, self.write_context(start, agent), self.run("true", agent=agent)
