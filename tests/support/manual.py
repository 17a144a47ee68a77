"""The manual's pages, and where their examples run: a repository with the demo's notes."""

import os
import shutil

from tests.support.curator import prefers
from tests.support.sandbox import ROOT
from tests.support.session import Session

DOCS = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS]


def prepare_for(page, box, api):
    """Also makes what the page takes for granted, such as a past session."""
    box.project = box.home / "shop"
    box.store = shutil.copytree(ROOT / "memory/examples", box.project / ".memory")
    box.git("init", "-q", "-b", "main")
    box.write(box.home / ".claude/settings.json", {"enabledPlugins": {"memory-recall@memory-recall": True}})
    if page == "triggers":
        session = Session(box)
        session.say("the checkout tests fail around midnight, fix them and ship it")
        session.run("make test && git tag v2.4.0")
    if page == "toolkit":
        box.configure({"retrieval": {"judge": {"base_url": api.url}}})
        os.environ["MEMORY_RECALL_API_KEY"] = "made-up-key-for-tests"
        api.answer(prefers("Paris"))
