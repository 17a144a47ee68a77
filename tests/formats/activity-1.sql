BEGIN TRANSACTION;
CREATE TABLE calls (day TEXT PRIMARY KEY, count INTEGER);
CREATE TABLE conversations (
        id TEXT PRIMARY KEY, claim TEXT, claimant TEXT, claimed_at REAL, position INTEGER, injected TEXT
    ) WITHOUT ROWID;
INSERT INTO "conversations" VALUES('s','dbf5304e','plugin',1.79819650914678072928e+09,0,'ddba0b8c');
CREATE TABLE failures (route TEXT PRIMARY KEY, count INTEGER, cause TEXT, paused_until REAL);
CREATE TABLE prompts (
        id INTEGER PRIMARY KEY, at REAL, project TEXT, conversation TEXT, milliseconds REAL, injected TEXT,
        judge TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER
    );
INSERT INTO "prompts" VALUES(1,1.79819650915106511116e+09,'$PROJECT','s',5.4,'["$AUTO/cued.md"]','','',0,0);
CREATE TABLE traces (prompt INTEGER PRIMARY KEY, document TEXT);
INSERT INTO "traces" VALUES(1,'{"prompt": "quokka", "skipped": "", "used_history": false, "terms": {"quokka": 1.0}, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "score": 0.5, "confidence": 0.65, "terms": ["quokka"], "outcome": "injected"}], "judge": null, "injected": ["cued"], "milliseconds": {"query": 0.2, "search": 3.3, "render": 0.6}}');
COMMIT;
PRAGMA user_version = 1;
