"""What the curating commands send, read as a model would."""

import re

from tests.support.curator import curator, draft, scores
from tests.support.sandbox import Chat


def test_no_shape_shows_a_value(box, judged):
    box.note("a", "Deploys go out on Tuesdays")
    box.note("b", "Deploys go out on Tuesdays, at noon")
    Chat(box).turn("user", "Deploys are frozen.")
    judged.answer(curator([draft("frozen", "It is all frozen", supersedes=["a"])]))
    for command in ("dedupe", "capture", "enrich"):
        box.cli(command)
    shapes = {request.system.rpartition("Answer with one JSON object")[2] for request in judged.requests}
    assert len(shapes) == 5
    assert [shape for shape in shapes if re.search(r'": (?!<|\[\{"|\{<)', shape)] == []


def test_the_audit_describes_every_score_of_every_criterion(box, judged):
    box.note("a", "Deploys go out on Tuesdays")
    judged.answer(lambda request: scores(request, 5))
    box.data("audit")
    [request] = judged.requests
    levels = [level for each in box.data("audit", "--show-rubric")["criteria"] for level in each["levels"]]
    assert [level["score"] for level in levels] == [1, 2, 3, 4, 5] * 4
    assert [level for level in levels if level["description"] not in request.system] == []
