"""Imports point one way: up the list of layers, and in no circle between two files."""

import ast
import graphlib

from tests.support.sandbox import ROOT

LAYERS = (
    "errors state watch files entry db text project activity claude config config_edit notes index library llm judge"
    " recall curate doctor mcp cli __main__"
).split()


def modules():
    for path in (ROOT / "memory").rglob("*.py"):
        yield ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"), path


def imports():
    """Every import counts: at the top, inside a function, or only for types."""
    known, graph = dict(modules()), {}
    for name, path in known.items():
        graph[name] = set()
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                members = (f"{node.module}.{alias.name}" for alias in node.names)
                graph[name] |= {member if member in known else node.module for member in members}
            elif isinstance(node, ast.Import):
                graph[name] |= {alias.name for alias in node.names}
        graph[name] &= known.keys() - {"memory"}
    return graph


def test_there_is_no_import_circle():
    graph = imports()
    assert "memory.library" in graph["memory.recall.hook"]
    graphlib.TopologicalSorter(graph).prepare()


def test_imports_point_up_the_layers():
    downward = [
        (name, imported)
        for name, targets in imports().items()
        for imported in targets
        if LAYERS.index(imported.split(".")[1]) > LAYERS.index(name.split(".")[1])
    ]
    assert downward == []


def test_only_the_library_reaches_the_index():
    users = {name for name, targets in imports().items() if "memory.index.index" in targets}
    assert {name for name in users if not name.startswith("memory.index")} == {"memory.library"}
