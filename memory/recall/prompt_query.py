"""From what the user typed to a query: follow-ups borrow the recent turns, and pastes count for less."""

from __future__ import annotations

from memory.index.query import Query
from memory.text.locators import without_locators
from memory.text.strings import head_and_tail
from memory.text.words import COURTESIES, ERROR_MARKS, POINTERS, STEERING_WORDS, is_everyday, is_form_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from memory.claude.transcript import Turn

HISTORY_TURNS = 4
HISTORY_DECAY = 0.7
TURN_CHARS = 1200
PASTE_WEIGHT = 0.5
# A part counts only if a note has nearly all of it, which its verb should not prevent.
EVERYDAY_WEIGHT_IN_A_PART = 0.25
_SHORT_PASTE_LINES = 30
_MOST_TYPED_LINES = 4
_MOST_ERROR_LINES = 20
_MOST_OWN_TERMS_OF_A_FOLLOW_UP = 2
_PASTE_OPENS, _PASTE_CLOSES = "<pasted_content", "</pasted_content"
_CHARS_SPLIT_INTO_REQUESTS = 2000
_BETWEEN_REQUESTS = (". ", "? ", "! ", "; ", ", ", " and ", " also ", " then ", " plus ", "。", "\uff1f", "\uff1b")


def query_for(text: str, recent: list[Turn], terminal: str = "") -> tuple[Query, bool]:
    """The query, and whether the recent turns are part of it. Pure steering with nothing to steer gives no terms."""
    query = clean_query(text)
    if text.startswith("/") and text[1:].replace("-", "").isalnum():
        query.is_a_name = True
        return query, False
    own_terms = [term for term, word in query.words.items() if not _is_steering(word)]
    turns = recent if _points_back(text, query, own_terms) else []
    # A terminal is attached whole, so only its errors are likely to be what is meant.
    errors = without_locators(_error_lines(terminal.split("\n")))
    if not (own_terms or turns or errors):
        return Query(), False
    if (turns or errors) and own_terms and len(query.weights) > 1:
        own_words = clean_query(text)
        own_words.is_drowned = True
        query.parts.insert(0, own_words)
    query.add(errors, PASTE_WEIGHT)
    for age, turn in enumerate(reversed(turns)):
        # Claude's proposal ends its turn, and the user's request starts or ends theirs.
        query.add(without_locators(head_and_tail(turn.text, TURN_CHARS)), HISTORY_DECAY ** (age // 2))
    return query, bool(turns)


def clean_query(text: str) -> Query:
    """For a prompt or a task: without its URLs, folders, hashes and dates, and with each request as a part."""
    query = weighted_query(text, without_locators)
    for part in map(Query, _requests(text)):
        everyday = [term for term, word in part.words.items() if is_everyday(word)]
        if len(everyday) < len(part.weights) and 1 < len(part.weights) < len(query.weights):
            part.weights.update(dict.fromkeys(everyday, EVERYDAY_WEIGHT_IN_A_PART))
            query.parts.append(part)
    return query


def weighted_query(text: str, cleaned: Callable[[str], str] = str) -> Query:
    """The request and the error lines in full, and the rest of a paste at a discount."""
    typed, pasted = _split_paste(_without_image_marks(text))
    query = Query(cleaned(typed))
    query.add(cleaned(_error_lines(pasted)), 1.0)
    # The longer a paste, the less of it is about the problem.
    weight = PASTE_WEIGHT * max(0.4, min(1.0, (_SHORT_PASTE_LINES / max(1, len(pasted))) ** 0.5))
    # From both ends inwards, since the limit on terms drops what comes last.
    query.add(cleaned("\n".join(pasted[:20] + pasted[20:][-20:] + pasted[20:-20])), weight)
    return query


def _points_back(text: str, query: Query, own_terms: list[str]) -> bool:
    words = "".join(char if char.isalnum() else " " for char in text[:400].lower().replace("'", "")).split()
    # A link brings a subject of its own.
    if not words or "://" in text or not COURTESIES.isdisjoint(words):
        return False
    steers = len(own_terms) < len(query.words) or not POINTERS.isdisjoint(words)
    return not own_terms or (steers and len(own_terms) <= _MOST_OWN_TERMS_OF_A_FOLLOW_UP)


def _requests(text: str) -> list[str]:
    """The sentences, clauses and items of a list that the user wrote."""
    written = _around_pastes(text)[0] if _PASTE_OPENS in text else text
    lines = head_and_tail(written, _CHARS_SPLIT_INTO_REQUESTS).split("\n")
    prose = "\n".join(line for line in lines if line.strip() and (len(lines) == 1 or _is_prose(line)))
    for mark in _BETWEEN_REQUESTS:
        prose = prose.replace(mark, "\n")
    return [] if prose == text and len(lines) == 1 else without_locators(prose).split("\n")


def _error_lines(lines: list[str]) -> str:
    return "\n".join([line for line in lines if any(mark in line.lower() for mark in ERROR_MARKS)][:_MOST_ERROR_LINES])


def _split_paste(text: str) -> tuple[str, list[str]]:
    if _PASTE_OPENS in text:
        return _around_pastes(text)
    lines = [line for line in text.split("\n") if line.strip()]
    if len(lines) <= _MOST_TYPED_LINES:
        return text, []
    return "\n".join(line for line in (lines[0], lines[-1]) if _is_prose(line)), lines


def _around_pastes(text: str) -> tuple[str, list[str]]:
    typed, *pastes = text.split(_PASTE_OPENS)
    pasted: list[str] = []
    for paste in pastes:
        inside, _, after = paste.partition(">")[2].partition(_PASTE_CLOSES)
        pasted += inside.split("\n")
        typed += "\n" + after.partition(">")[2]
    return typed, pasted


def _is_prose(line: str) -> bool:
    words = line.split()
    return not line[0].isspace() and sum(word.strip(".,:?!").isalpha() for word in words) >= 0.6 * len(words)


def _is_steering(word: str) -> bool:
    return word in COURTESIES or is_form_of(word, STEERING_WORDS)


def _without_image_marks(text: str) -> str:
    first, *rest = text.split("[Image #")
    return first + " ".join(piece.partition("]")[2] for piece in rest)
