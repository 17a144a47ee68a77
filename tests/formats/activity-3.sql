BEGIN TRANSACTION;
CREATE TABLE calls (day TEXT PRIMARY KEY, count INTEGER);
CREATE TABLE "events" (
        id INTEGER PRIMARY KEY, at REAL, project TEXT, conversation TEXT, milliseconds REAL, injected TEXT,
        judge TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER
    , moment TEXT DEFAULT 'prompt', hinted TEXT DEFAULT '[]', already_given INTEGER DEFAULT 0, blocked INTEGER DEFAULT 0, retried INTEGER DEFAULT 0, opened INTEGER DEFAULT 0);
INSERT INTO "events" VALUES(1,1.79861397165114092824e+09,'$PROJECT','s',43.8,'["$AUTO/3114565c"]','','',0,0,'prompt','[]',0,0,0,0);
INSERT INTO "events" VALUES(2,1.79861397166569757458e+09,'$PROJECT','s',12.1,'["$AUTO/3114565c"]','','',0,0,'command','[]',0,1,0,0);
INSERT INTO "events" VALUES(3,1.79861397167589139936e+09,'$PROJECT','s',3.6,'[]','','',0,0,'command','[]',0,0,1,0);
INSERT INTO "events" VALUES(4,1.79861397168625378609e+09,'$PROJECT','s',4.3,'["$AUTO/7421751d"]','','',0,0,'command','[]',0,1,0,0);
CREATE TABLE failures (route TEXT PRIMARY KEY, count INTEGER, cause TEXT, paused_until REAL);
CREATE TABLE seen (
            session TEXT, version TEXT, field TEXT, target TEXT, state TEXT, prompt TEXT, is_untrusted INTEGER,
            PRIMARY KEY (session, version, field, target)
        ) WITHOUT ROWID;
INSERT INTO "seen" VALUES('s','08971c71','avoid','f0f897ea','explained','9bb71127-7c0a-4572-946d-cf393b65d0c4',0);
INSERT INTO "seen" VALUES('s','08971c71','text','','full','9bb71127-7c0a-4572-946d-cf393b65d0c4',0);
INSERT INTO "seen" VALUES('s','774b7a9d','before','4c44c0dd','retried','9bb71127-7c0a-4572-946d-cf393b65d0c4',0);
INSERT INTO "seen" VALUES('s','774b7a9d','text','','full','9bb71127-7c0a-4572-946d-cf393b65d0c4',0);
CREATE TABLE sessions (id TEXT PRIMARY KEY, position INTEGER, at REAL) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('s',3090,1.79861397169025588032e+09);
CREATE TABLE traces (prompt INTEGER PRIMARY KEY, document TEXT);
INSERT INTO "traces" VALUES(1,'{"moment": "prompt", "skipped": "", "used_history": false, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.917, "confidence": 0.948, "terms": [], "outcome": "injected", "trigger": "", "by_model": false}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "blocked": false, "milliseconds": {"query": 4.1, "search": 32.1, "render": 1.1}, "transcript": "$PROJECT/s.jsonl", "offset": 0, "id": "9bb71127-7c0a-4572-946d-cf393b65d0c4"}');
INSERT INTO "traces" VALUES(2,'{"moment": "command", "skipped": "", "used_history": false, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "injected", "trigger": "before", "by_model": false}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "blocked": true, "milliseconds": {"search": 9.4, "render": 1.1}, "transcript": "$PROJECT/s.jsonl", "offset": 1055, "id": "e97ee82f-ee46-428e-b81b-69d68cd0ba9d"}');
INSERT INTO "traces" VALUES(4,'{"moment": "command", "skipped": "", "used_history": false, "candidates": [{"id": "named", "path": "$AUTO/named.md", "key": "$AUTO/named.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "injected", "trigger": "avoid", "by_model": false}], "judge": null, "injected": ["named"], "hinted": [], "already_given": [], "blocked": true, "milliseconds": {"search": 2.1, "render": 0.9}, "transcript": "$PROJECT/s.jsonl", "offset": 3090, "id": "01ec2fe3-ac88-48dd-8642-e07b1b4f913f"}');
COMMIT;
PRAGMA user_version = 3;
