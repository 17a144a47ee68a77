"""Scripted replies for the toolkit's and the curators' questions."""

import re

from memory.judge.validation import CHECKS
from tests.support.mock_api import section


def verdict(said="accept", reasoning="It is in the source.", **checks):
    return {"verdict": said, "reasoning": reasoning, **dict.fromkeys(CHECKS, True), **checks}


def draft(name, fact, **fields):
    return {"name": name, "description": fact, "body": fact + ".", "type": "correction", "cues": ["a cue"], **fields}


def scores(request, value):
    names = re.findall(r"^- (\S+) \(scale", request.system, re.M)
    return {"scores": [{"criterion": name, "score": value, "feedback": "Noted."} for name in names]}


def cues(request):
    return {"cues": {name: [f"cuefor{name}"] for name in re.findall(r"^id: (\S+)", request.user, re.M)}}


def curator(drafts, judge=lambda request: verdict()):
    """Tells the questions apart by their sections."""

    def answer(request):
        if section(request, "conversation"):
            return {"notes": drafts(request) if callable(drafts) else drafts}
        return judge(request) if section(request, "source") else cues(request)

    return answer


def prefers(word):
    """A comparison judge with no position bias."""

    def answer(request):
        a, b = (word in section(request, name) for name in ("response_a", "response_b"))
        return {"winner": "TIE" if a == b else "A" if a else "B", "confidence": 0.9}

    return answer
