CREATE TABLE annotations (path TEXT PRIMARY KEY, document TEXT NOT NULL);
CREATE TABLE capture_cursors (transcript TEXT PRIMARY KEY, position INTEGER NOT NULL);
INSERT INTO annotations VALUES ('/project/.memory/exporter.md', '{"feedback": [{"verdict": "wrong", "prompt": "write a limerick about the flaky quokka exporter", "date": "2026-12-20"}, {"verdict": "missed", "prompt": "nightly metrics vanish from grafana", "date": "2026-12-21"}], "subject": "The quokka exporter is flaky without a warm cache\n\nWarm it first."}');
PRAGMA user_version = 2;
