import shutil

import pytest

from tests.support.client import copy_of_plugin
from tests.support.sandbox import hook_argv

PROMPT = "why is the quokka exporter flaky"


@pytest.fixture
def plugin(box):
    box.note("exporter", "The quokka exporter is flaky")
    folder = copy_of_plugin(box.root / "plugin")
    assert box.ask(PROMPT, argv=hook_argv(root=folder)).ids == ["exporter"]
    return folder


def ask(box, plugin):
    python, *args = hook_argv(root=plugin)
    return box.ask(PROMPT, argv=[python, "-v", *args])


def is_imported(run):
    return "__pycache__/pipeline" in run.stderr


def edit(plugin):
    source = plugin / "memory/recall/hook.py"
    source.write_text(source.read_text().replace('"recalled"', '"brought back"'))


def test_modules_come_from_the_bundle_until_their_source_changes(box, plugin):
    assert not is_imported(ask(box, plugin))
    edit(plugin)
    for is_bundled in (False, True):
        run = ask(box, plugin)
        assert ("brought back" in run.stdout, is_imported(run)) == (True, not is_bundled)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:5000], lambda data: b"junk"])
def test_a_damaged_bundle_is_replaced(box, plugin, damage):
    [bundle] = (plugin / "memory/__pycache__").glob("memory.recall.hook.*.bundle")
    bundle.write_bytes(damage(bundle.read_bytes()))
    assert ask(box, plugin).ids == ["exporter"]
    assert not is_imported(ask(box, plugin))


def test_a_copied_plugin_runs_its_own_code(box, plugin):
    copy = shutil.copytree(plugin, box.root / "copy")
    edit(copy)
    assert "brought back" in ask(box, copy).stdout
