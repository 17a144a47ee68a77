BEGIN TRANSACTION;
CREATE TABLE annotations (path TEXT PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO "annotations" VALUES('$AUTO/forgotten.md','{"status": "retired"}');
INSERT INTO "annotations" VALUES('$AUTO/cued.md','{"cues": ["quokka"], "cues_for": "14d87f92"}');
CREATE TABLE capture_cursors (transcript TEXT PRIMARY KEY, position INTEGER NOT NULL);
INSERT INTO "capture_cursors" VALUES('/a.jsonl',120);
COMMIT;
PRAGMA user_version = 1;
