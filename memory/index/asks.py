# TRANSITION
# ruff: noqa
# mypy: ignore-errors
def clues_of_kind(index, kind):
    return index.library.trigger_keywords().get(kind, [])


def asking(index, kind, text=""):
    return index.library.with_trigger(kind, text)
