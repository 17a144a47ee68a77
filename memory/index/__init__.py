"""The index: an SQLite cache of a project's notes. These are its tables, which its readers and writers share."""

from memory.state import state_path

# The signature of a file that was still being written. It equals no real one, so the file is read again.
UNSETTLED = 0
# FTS5 searches a range of rows cheaply, so there are three: the user's outside notes, the user's notes for this
# project, and the repository's.
ROWS_IN_A_RANGE = 2**30
FIRST_PROJECT_ROW, FIRST_REPOSITORY_ROW = ROWS_IN_A_RANGE, 2 * ROWS_IN_A_RANGE

# The file is named after the release and this text, so it needs no migrations.
SCHEMA = """
    CREATE TABLE progress (
        last_checked, annotations_signature, had_annotations, next_expiry, files, live, live_outside, languages,
        unfinished, notices
    );
    INSERT INTO progress VALUES (0, 0, 0, '', 0, 0, 0, '', 1, '{}');

    -- The signature of a folder or file is NULL until it has been read.
    CREATE TABLE folders (folder INTEGER PRIMARY KEY, path TEXT, store, signature, problem, UNIQUE (path, store));
    CREATE TABLE files (file INTEGER PRIMARY KEY, path UNIQUE, signature, folder, store, problem, annotations);
    CREATE INDEX files_by_folder ON files (folder);

    -- `hidden` is empty for a live note, and NULL until every file that could supersede the note has been read.
    CREATE TABLE notes (
        note INTEGER PRIMARY KEY, file INTEGER, anchor, id, hidden, version, facts, inherited,
        content, is_titled, fingerprint, priority
    );
    CREATE INDEX notes_by_file ON notes (file);
    CREATE TABLE documents (note INTEGER PRIMARY KEY, document);
    CREATE TABLE triggers (note INTEGER, field, keyword, PRIMARY KEY (note, field, keyword)) WITHOUT ROWID;
    CREATE INDEX triggers_by_keyword ON triggers (field, keyword);
    CREATE TABLE feedback (note INTEGER, place, verdict, prompt, terms, PRIMARY KEY (note, place)) WITHOUT ROWID;

    -- Only live notes are here. Their text is already tokenised, and FTS5 just splits it at spaces.
    CREATE TABLE terms (note INTEGER PRIMARY KEY, language, name, description, tags, cues, body);
    CREATE INDEX terms_by_language ON terms (language);
    CREATE VIRTUAL TABLE search USING fts5 (
        name, description, tags, cues, body,
        content = terms, content_rowid = note, tokenize = "ascii tokenchars '+#.'"
    );
    -- A larger buffer means fewer segments to merge.
    INSERT INTO search (search, rank) VALUES ('hashsize', 16000000)
"""
PROBLEMS = (
    "SELECT path, problem FROM folders WHERE problem != ''"
    " UNION ALL SELECT path, problem FROM files WHERE problem != '' ORDER BY path"
)


def annotations_path() -> str:
    return state_path("annotations.db")
