import json
import os
import random

from memory.claude.sessions import past_prompts, transcripts_of
from memory.project import find_project


def write_history(box, *rows):
    """Each row is a folder, a session and a text. They are a second apart, and older than any transcript."""
    records = (
        {"display": text, "timestamp": 1_700_000_000_000 + 1000 * n, "project": str(folder), "sessionId": session}
        for n, (folder, session, text) in enumerate(rows)
    )
    return box.write(box.home / ".claude/history.jsonl", "".join(json.dumps(record) + "\n" for record in records))


def write_transcript(box, folder, session, *contents, **fields):
    records = (
        {"type": "user", "cwd": str(folder), "message": {"content": content}, "uuid": str(content), **fields}
        for content in contents
    )
    text = "".join(json.dumps(record) + "\n" for record in records)
    return str(box.write(box.client_folder(folder) / f"{session}.jsonl", text))


def texts(folder):
    return [prompt.text for prompt in past_prompts(find_project(str(folder)))]


def test_sub_folders_and_worktrees_count_and_other_projects_do_not(box):
    worktree = box.worktree()
    (box.project / "vendor/.git").mkdir(parents=True)
    own = {"root": box.project, "deleted sub-folder": box.project / "api", "worktree": worktree}
    # The first gets the same folder of transcripts as the project.
    others = {
        "namesake": box.root / "my-project",
        "beside": box.root / "my project-2",
        "nested": box.project / "vendor",
    }
    folders = {**own, **others, "above": box.root}
    write_history(box, *((folder, "h", f"history {name}") for name, folder in folders.items()))
    paths = {name: write_transcript(box, folder, name, f"transcript {name}") for name, folder in folders.items()}
    for folder in (box.project, worktree):
        assert transcripts_of(find_project(str(folder))) == {paths[name] for name in own}
        assert sorted(texts(folder)) == sorted(
            f"{source} {name}" for source in ("history", "transcript") for name in own
        )


def test_outside_git_a_sub_folder_counts_unless_the_project_is_the_home_folder(box):
    essays = box.home / "essays"
    write_history(box, (essays / "drafts", "a", "shorter please"), (box.home, "b", "tidy my downloads"))
    assert (texts(essays), texts(box.home)) == (["shorter please"], ["tidy my downloads"])


def test_a_prompt_comes_once_for_each_session_and_the_newest_first(box):
    write_history(box, *((box.project, session, text) for session, text in ("a1", "a2", "a2", "b1")))
    write_transcript(box, box.project, "a", "1", "3", timestamp="2026-03-01T10:00:00.000Z")
    prompts = past_prompts(find_project(str(box.project)))
    assert [prompt.session + prompt.text for prompt in prompts] == ["a3", "b1", "a2", "a1"]
    assert prompts[0].at == 1772359200


def test_a_forked_session_does_not_repeat_its_parents_prompts(box):
    os.utime(write_transcript(box, box.project, "parent", "use pnpm"), (0, 0))
    write_transcript(box, box.project, "fork", "use pnpm", "now deploy")
    assert texts(box.project) == ["now deploy", "use pnpm"]


def test_only_what_the_user_typed_is_kept(box):
    pasted = "[Pasted text #1 +11 lines]"
    typed = [
        "/clear",
        "!ls",
        pasted,
        "/memory-recall:learn",
        f"fix {pasted} please",
        f"read {pasted}",
        "/review be brief",
    ]
    write_history(box, *((box.project, "a", text) for text in typed))
    write_transcript(
        box,
        box.project,
        "a",
        'fix <pasted_content id="x">a trace</pasted_content id="x"> please',
        "<task-notification>done</task-notification>",
        [{"type": "tool_result", "content": "output"}],
        '<pasted_content id="y">an email</pasted_content id="y">',
    )
    assert texts(box.project) == ["be brief", "read [paste]", "fix [paste] please"]


def test_damaged_records_cost_only_themselves(box):
    rng = random.Random(7)
    values = [None, True, -1, 1e300, "", "x", "\0", "\ud83d", [], {}, str(box.project), f"{box.project}/\0", "user"]
    keys = ("display", "timestamp", "project", "sessionId", "type", "cwd", "message", "uuid", "content")
    noise = "".join(json.dumps({key: rng.choice(values) for key in keys}) + "\n" for _ in range(500)).encode()
    history = write_history(box, (box.project, "a", "use pnpm"))
    history.write_bytes(noise + b'\xff{"display\n[]\n' + history.read_bytes() + b'{"display": "half')
    with open(write_transcript(box, box.project, "b", "use tabs"), "ab") as file:
        file.write(noise)
    assert {"use pnpm", "use tabs"} <= set(texts(box.project))
