"""Where the manual's examples take place: a repository with the demo's notes, and what each page says it has."""

import os
import shutil

from tests.support.curator import curator, draft, prefers
from tests.support.sandbox import ROOT
from tests.support.session import Session

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def set_stage(page, box, api):
    box.project = box.home / "shop"
    box.store = shutil.copytree(ROOT / "memory/examples", box.project / ".memory")
    box.git("init", "-q", "-b", "main")
    box.write(box.home / ".claude/settings.json", {"enabledPlugins": {"memory-recall@memory-recall": True}})
    if page == "moments":
        work_on_a_release(box)
    if page == "upkeep":
        Session(box).say("No, keep the thumbnails as PNG. The kiosk's browser cannot show WebP.")
        script_the_model(
            box, api, curator([draft("thumbnails", "Keep thumbnails as PNG, since the kiosk cannot show WebP")])
        )
    if page == "toolkit":
        script_the_model(box, api, prefers("Paris"))


def work_on_a_release(box):
    session = Session(box)
    session.say("the checkout tests fail around midnight, fix them and ship it")
    session.fail("pytest", "psycopg.OperationalError: FATAL: sorry, too many clients already")
    session.run("make test && git tag v2.4.0")


def script_the_model(box, api, answer):
    box.configure({"retrieval": {"judge": {"base_url": api.url}}})
    os.environ["MEMORY_RECALL_API_KEY"] = "made-up-key-for-tests"
    api.answer(answer)
