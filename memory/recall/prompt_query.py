"""From what the user typed to a query: follow-ups borrow the recent turns, and pastes count for less."""

from __future__ import annotations

from memory.search.query import Query
from memory.text.clipping import head_and_tail
from memory.text.secrets import redact
from memory.text.stem import stem
from memory.text.words import COURTESIES, ERROR_MARKS, POINTERS, STEERING_WORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.recall.context import Context

HISTORY_TURNS = 4
HISTORY_DECAY = 0.7
TURN_CHARS = 1200
PASTE_WEIGHT = 0.5
_SHORT_PASTE_LINES = 30
_MOST_TYPED_LINES = 4
_MOST_OWN_TERMS_OF_A_FOLLOW_UP = 2
_PASTE_OPENS, _PASTE_CLOSES = "<pasted_content", "</pasted_content"


def query_for(text: str, context: Context) -> tuple[Query, bool]:
    """The query, and whether the recent turns are part of it. Pure steering with nothing to steer gives no terms."""
    query = weighted_query(text)
    words = "".join(char if char.isalnum() else " " for char in text[:400].lower().replace("'", "")).split()
    steering = {stem(word) for word in words if _is_steering(word)}
    own_terms = query.weights.keys() - steering
    points_back = not own_terms or (
        len(own_terms) <= _MOST_OWN_TERMS_OF_A_FOLLOW_UP and bool(steering or not POINTERS.isdisjoint(words))
    )
    turns = context.recent_turns(HISTORY_TURNS) if points_back and words and COURTESIES.isdisjoint(words) else []
    if not turns:
        return query if own_terms else Query(), False
    for age, turn in enumerate(reversed(turns)):
        # Claude's proposal ends its turn, and the user's request starts or ends theirs.
        query.add(head_and_tail(redact(turn.text), TURN_CHARS), HISTORY_DECAY ** (age // 2))
    return query, True


def weighted_query(text: str) -> Query:
    """The request and the error lines in full, and the rest of a paste at a discount."""
    typed, pasted = _split_paste(_without_image_marks(text))
    query = Query(typed)
    query.add("\n".join([line for line in pasted if any(mark in line.lower() for mark in ERROR_MARKS)][:20]), 1.0)
    # The longer a paste, the less of it is about the problem.
    weight = PASTE_WEIGHT * max(0.4, min(1.0, (_SHORT_PASTE_LINES / max(1, len(pasted))) ** 0.5))
    # From both ends inwards, since the limit on terms drops what comes last.
    query.add("\n".join(pasted[:20] + pasted[20:][-20:] + pasted[20:-20]), weight)
    return query


def _split_paste(text: str) -> tuple[str, list[str]]:
    if _PASTE_OPENS in text:
        typed, *pastes = text.split(_PASTE_OPENS)
        pasted: list[str] = []
        for paste in pastes:
            inside, _, after = paste.partition(">")[2].partition(_PASTE_CLOSES)
            pasted += inside.split("\n")
            typed += "\n" + after.partition(">")[2]
        return typed, pasted
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) <= _MOST_TYPED_LINES:
        return text, []
    return "\n".join(line for line in (lines[0], lines[-1]) if _is_prose(line)), lines


def _is_prose(line: str) -> bool:
    words = line.split()
    return not line[0].isspace() and sum(word.strip(".,:?!").isalpha() for word in words) >= 0.6 * len(words)


def _is_steering(word: str) -> bool:
    """As listed, or inflected. Stemming the whole list would cost every prompt more."""
    forms = (word, word[:-1], word[:-2], word[:-2] + "y", word[:-3], word[:-3] + "e", word[:-3] + "y", word[:-4])
    return any((form in STEERING_WORDS or form in COURTESIES) and stem(form) == stem(word) for form in forms)


def _without_image_marks(text: str) -> str:
    first, *rest = text.split("[Image #")
    return first + " ".join(piece.partition("]")[2] for piece in rest)
