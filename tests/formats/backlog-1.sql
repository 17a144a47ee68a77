CREATE TABLE conversations (
    transcript TEXT PRIMARY KEY, project TEXT, size INTEGER, seen_at REAL, has_ended INTEGER,
    due_at REAL DEFAULT 0, tries INTEGER DEFAULT 0, tried_at REAL DEFAULT 0, tried_from INTEGER DEFAULT 0
);
CREATE TABLE borrowed_calls (day TEXT PRIMARY KEY, count INTEGER);
INSERT INTO conversations VALUES ('/a.jsonl', '$PROJECT', 300, 1798200000.0, 1, 1798200600.0, 2, 1798200100.0, 120);
INSERT INTO borrowed_calls VALUES ('2026-12-25', 7);
PRAGMA user_version = 1;
