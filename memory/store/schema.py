"""The index's tables. It is a cache, named after the release, so it has no migrations."""

FIELDS = ("name", "description", "tags", "cues", "body")
COLUMNS = ", ".join(FIELDS)

# `files` stays narrow because every prompt reads it. A NULL signature means "not read yet".
# `search` holds only the notes that may be recalled. Its text is already tokenised; FTS5 only splits it at spaces.
SCHEMA = f"""
    CREATE TABLE progress (checked_to, annotations, next_expiry, files, unread, searchable, mean_length, problems);
    INSERT INTO progress VALUES (0, 0, '', 0, 0, 0, 1, '');
    CREATE TABLE folders (path TEXT PRIMARY KEY, store, signature, problem) WITHOUT ROWID;
    CREATE TABLE files (id INTEGER PRIMARY KEY, path, signature);
    CREATE TABLE notes (
        file INTEGER PRIMARY KEY, folder, store, id, hidden, problem, version, length, standing, annotation
    );
    CREATE INDEX notes_by_folder ON notes (folder);
    CREATE TABLE terms (file INTEGER PRIMARY KEY, {COLUMNS});
    CREATE VIRTUAL TABLE search USING fts5 (
        {COLUMNS}, content = terms, content_rowid = file, tokenize = "ascii tokenchars '+#'"
    )
"""
