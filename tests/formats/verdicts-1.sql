BEGIN TRANSACTION;
CREATE TABLE overrides (key TEXT PRIMARY KEY, verdict TEXT NOT NULL, person TEXT NOT NULL, at TEXT NOT NULL);
INSERT INTO "overrides" VALUES('713abd2843e30e626a7550e6dbe671aa70fddbb0038318fdd7f641819af1b182','accept','maintainer','2026-12-25T11:01:49+00:00');
CREATE TABLE verdicts (key TEXT PRIMARY KEY, document TEXT NOT NULL, judged_at TEXT NOT NULL);
INSERT INTO "verdicts" VALUES('713abd2843e30e626a7550e6dbe671aa70fddbb0038318fdd7f641819af1b182','{"verdict": "reject", "reasoning": "Unsupported.", "status": "rejected", "checks": {}, "derived_confidence": 1.0, "missing_names": [], "judge_verdict": "reject", "cause": "", "override": null, "cached": false, "calls": []}','2026-12-25T11:01:49+00:00');
COMMIT;
PRAGMA user_version = 1;
