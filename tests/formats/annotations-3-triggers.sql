BEGIN TRANSACTION;
CREATE TABLE annotations (path TEXT PRIMARY KEY, document TEXT NOT NULL);
INSERT INTO "annotations" VALUES('$AUTO/e4f72860fbbb7db9.md','{"cues": ["ship it"], "cues_for": "7ac94deb", "model_triggers": {"errors": ["protected branch hook declined"], "files": ["ci/release.yml"]}, "triggers_for": "7ac94deb", "subject": {"checksum": "116e358f", "words": "391c 68 acec", "is_cut": false}, "triggers": {"before": ["make release"], "pinned": false}, "removed_triggers": {"before": ["git push"], "files": [], "pinned": []}}');
CREATE TABLE capture_cursors (transcript TEXT PRIMARY KEY, position INTEGER NOT NULL);
CREATE TABLE unfinished_captures (transcript TEXT PRIMARY KEY, project TEXT NOT NULL, bad_replies INTEGER NOT NULL);
COMMIT;
PRAGMA user_version = 3;
