"""The notes that ask to be given: on a file, before a command, or at every start."""

from __future__ import annotations

from memory.text.strings import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.index.index import Index
    from memory.notes.note import Note

# The most that are looked at for one event. The user's own come first.
MAX_ASKING_NOTES = 200


def clues_of_kind(index: Index, kind: str) -> list[str]:
    return [clue for (clue,) in index.rows("SELECT DISTINCT clue FROM asks WHERE kind = ?", kind)]


def asking(index: Index, kind: str, text: str = "") -> list[Note]:
    """The live notes that have a clue of this kind in the text."""
    own_stores = ",".join(str(number) for number, store in enumerate(index.stores) if not store.from_repository)
    rows = (
        "SELECT DISTINCT note FROM asks JOIN notes USING (note) JOIN sources USING (file)"
        f" WHERE kind = ? AND instr(?, clue) AND hidden = '' ORDER BY store NOT IN ({own_stores}) LIMIT ?"
    )
    entries = index.entries(f"note IN ({rows})", kind, well_formed(text).replace("\0", "") + " ", MAX_ASKING_NOTES)
    return sorted(entries, key=lambda entry: entry.store.from_repository)
