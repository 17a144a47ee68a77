"""For each pattern or prefix with which a note asks to be given, a piece of text that any match must have."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memory.notes.note import Note

FILES, BEFORE, PINNED = "files", "before", "pinned"
MAX_ASKS_OF_A_NOTE = 50


def clues_of(note: Note) -> set[tuple[str, str]]:
    """Each with its kind."""
    from memory.notes.triggers import prefix_words
    from memory.text.globs import longest_literal
    from memory.text.shell import program_name

    clues = {(FILES, longest_literal(pattern)) for pattern in note.files[:MAX_ASKS_OF_A_NOTE]}
    for words in filter(None, map(prefix_words, note.before[:MAX_ASKS_OF_A_NOTE])):
        # Its last plain word is the rarest: every command has "git" somewhere, but few have "push".
        clues.add((BEFORE, [program_name(words[0]), *(word for word in words[1:] if word[0] != "-")][-1]))
    return clues | {(PINNED, "")} if note.pinned else clues
