"""memory demo"""

from __future__ import annotations

from collections.abc import Iterator

from memory.cli.arguments import Args
from memory.cli.output import emit, indented
from memory.setup.demo import Step, run_demo


def run(args: Args) -> None:
    """Watch the real hook at work on example notes.

    It runs in a temporary home, and touches none of your settings.
    """
    steps = run_demo()
    emit(args.json, steps, (line for step in steps for line in _demo_lines(step)))


def _demo_lines(step: Step) -> Iterator[str]:
    yield f"--- {step.title} ({step.milliseconds} ms)"
    if step.claude_said:
        yield f"Claude: {step.claude_said}"
    yield f"You:    {step.prompt}" if step.prompt else f"Claude runs: {step.command}"
    yield indented(step.error, "  | ") + "\n" if step.error else ""
    yield indented(f"{step.message}\n\n{step.context}" if step.context else "(nothing is injected)") + "\n"
