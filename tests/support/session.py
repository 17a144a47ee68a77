"""A conversation with tool calls and subagents, whose transcript is a tree as Claude Code's is."""

import json
import os
import uuid

from tests.support.sandbox import ROOT, Run


def hooks_for(event):
    """The command lines that hooks.json registers for this event."""
    groups = json.loads((ROOT / "hooks.json").read_text())["hooks"].get(event["hook_event_name"], [])
    return [
        [hook["command"], *(arg.replace("${CLAUDE_PLUGIN_ROOT}", str(ROOT)) for arg in hook["args"])]
        for group in groups
        if "matcher" not in group or event["tool_name"] in group["matcher"].split("|")
        for hook in group["hooks"]
    ]


class Session:
    def __init__(self, box, launch=None):
        self.box, self.id = box, str(uuid.uuid4())
        self.cwd = self.launch = launch or box.project
        self.transcript = box.client_folder(self.cwd) / f"{self.id}.jsonl"
        self.leaves = {None: None}

    def event(self, name, **fields):
        place = {"session_id": self.id, "transcript_path": str(self.transcript), "cwd": str(self.cwd)}
        return {**place, "hook_event_name": name, **fields}

    def fire(self, name, **fields):
        event, environment = self.event(name, **fields), {**os.environ, "CLAUDE_PROJECT_DIR": str(self.launch)}
        runs = [self.box.hook(event, argv, cwd=self.cwd, env=environment) for argv in hooks_for(event)]
        assert len(runs) <= 1
        return runs[0] if runs else Run(0, "", "")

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

    def note_down(self, run, agent=None):
        if run.context:
            self.append(
                agent, type="attachment", attachment={"type": "hook_additional_context", "content": [run.context]}
            )
        return run

    def say(self, prompt, answer="Done."):
        """With no answer, the user takes the prompt back with Esc."""
        run, before = self.fire("UserPromptSubmit", prompt=prompt, prompt_id=str(uuid.uuid4())), self.leaves[None]
        self.turn("user", prompt)
        self.note_down(run)
        if answer:
            self.turn("assistant", answer)
        else:
            self.leaves[None] = before
        return run

    def compact(self):
        run = self.fire("SessionStart", source="compact")
        self.append(parentUuid=None, logicalParentUuid=self.leaves[None], type="system", subtype="compact_boundary")
        return self.note_down(run)

    def call(self, tool, given, agent=None, **fields):
        return {"tool_name": tool, "tool_input": given, "tool_use_id": str(uuid.uuid4()), "agent_id": agent, **fields}

    def round(self, call, result, is_error=False):
        use = {"type": "tool_use", "id": call["tool_use_id"], "name": call["tool_name"], "input": call["tool_input"]}
        self.turn("assistant", [use], call["agent_id"])
        block = {"type": "tool_result", "tool_use_id": use["id"], "content": result, "is_error": is_error}
        self.turn("user", [block], call["agent_id"])

    def run(self, command, agent=None):
        call = self.call("Bash", {"command": command}, agent)
        run = self.fire("PreToolUse", **call)
        self.round(call, f"PreToolUse:Bash hook error: {run.reason}" if run.reason else "ok", bool(run.reason))
        return run

    def fail(self, command, output, agent=None):
        call = self.call("Bash", {"command": command}, agent, error=f"Exit code 1\n{output}")
        run = self.fire("PostToolUseFailure", **call)
        self.round(call, call["error"], True)
        return self.note_down(run, agent)

    def touch(self, path, tool="Read", shown=None, **given):
        call = self.call(tool, {"file_path": str(self.cwd / path), **given}, tool_response={"file": shown or {}})
        run = self.fire("PostToolUse", **call)
        self.round(call, "ok")
        return self.note_down(run)

    def delegate(self, task):
        """The subagent's id, its task as it got it, and the answer to its start."""
        agent, call = uuid.uuid4().hex, self.call("Agent", {"prompt": task, "subagent_type": "Explore"})
        given = self.fire("PreToolUse", **call).answer.get("updatedInput", call["tool_input"])
        assert given["subagent_type"] == "Explore"
        self.round(call, "launched")
        start = self.fire("SubagentStart", agent_id=agent)
        self.turn("user", given["prompt"], agent)
        return agent, given["prompt"], self.note_down(start, agent)
