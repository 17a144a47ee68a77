import pytest

from tests.support.curator import curator, draft
from tests.support.mock_api import section
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.outside_program


def test_a_correction_is_captured_recalled_superseded_and_then_only_its_successor_is_recalled(box, api, client):
    def drafts(request):
        conversation = section(request, "conversation")
        if "switched" in conversation:
            assert "use-pnpm" in section(request, "saved_notes")
            return [draft("Use bun", "Install dependencies with `bun install`", supersedes=["use-pnpm"])]
        return [draft("Use pnpm", "Install dependencies with `pnpm install`")] if "never npm" in conversation else []

    def converse(prompt):
        """The notes that Claude was given, once the conversation has ended and been captured."""
        last_run = box.state / "last-automatic-run.json"
        last_run.unlink(missing_ok=True)
        recalled = client.recalled(prompt)
        wait_for(last_run.exists)
        return recalled

    box.configure({"curation": {"auto_capture": True}, "retrieval": {"judge": {"base_url": api.url}}})
    api.answer(curator(drafts))

    assert converse("No: we install dependencies with pnpm install, never npm.") == []
    assert "never npm" in section(api.requests[1], "source")
    assert converse("install the dependencies") == ["use-pnpm"]
    converse("We switched: dependencies now come from bun install.")
    assert converse("install the dependencies") == ["use-bun"]
    assert box.data("show", "use-pnpm")["hidden"] == "superseded by use-bun"
    assert not any("<memory" in request.user for request in api.requests)


def test_without_a_key_an_ended_session_is_captured_during_the_next_and_its_trigger_is_saved(box, client):
    def answer(request):
        if request.body.get("tools") or "Section code: " not in request.user:
            return "Noted."
        if section(request, "note_0"):
            return {"cues": {}, "triggers": {"lint-first": {"before": ["git push"]}}}
        return curator([draft("Lint first", "Run the linter before you push")])(request)

    box.configure({"curation": {"auto_capture": True, "auto_enrich": True}})
    client.api.answer(answer)
    client.ask("Run the linter before you push.")
    assert box.listed() == []
    with client.conversation() as say:
        say("hello")
        wait_for(lambda: box.listed() and box.data("show", "lint-first")["before"] == ["git push"], 60)
    [call] = [request for request in client.api.requests if section(request, "conversation")]
    assert section(call, "conversation") == "user: Run the linter before you push.\n\nassistant: Noted."
    assert call.body["output_config"]["effort"] == "low"
