BEGIN TRANSACTION;
CREATE TABLE calls (day TEXT PRIMARY KEY, count INTEGER);
CREATE TABLE "events" (
        id INTEGER PRIMARY KEY, at REAL, project TEXT, conversation TEXT, milliseconds REAL, injected TEXT,
        judge TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER
    , moment TEXT DEFAULT 'prompt', hinted TEXT DEFAULT '[]', already_given INTEGER DEFAULT 0, blocked INTEGER DEFAULT 0, retried INTEGER DEFAULT 0, opened INTEGER DEFAULT 0);
INSERT INTO "events" VALUES(1,1.79861338775055623053e+09,'$PROJECT','s',99.0,'["$AUTO/3114565c"]','','',0,0,'prompt','[]',0,0,0,0);
INSERT INTO "events" VALUES(2,1.79861338776598453522e+09,'$PROJECT','s',12.8,'["$AUTO/3114565c"]','','',0,0,'command','[]',0,1,0,0);
INSERT INTO "events" VALUES(3,1.79861338777560472485e+09,'$PROJECT','s',2.9,'[]','','',0,0,'command','[]',0,0,1,0);
INSERT INTO "events" VALUES(4,1.7986133877851076126e+09,'$PROJECT','s',4.4,'["$AUTO/7421751d"]','','',0,0,'command','[]',0,1,0,0);
CREATE TABLE failures (route TEXT PRIMARY KEY, count INTEGER, cause TEXT, paused_until REAL);
CREATE TABLE seen (
            session TEXT, version TEXT, field TEXT, target TEXT, state TEXT, prompt TEXT, is_untrusted INTEGER,
            PRIMARY KEY (session, version, field, target)
        ) WITHOUT ROWID;
INSERT INTO "seen" VALUES('s','2468c5d1','avoid','f0f897ea','explained','1455384e-3ea6-4b78-8b20-eb4d52ba525f',0);
INSERT INTO "seen" VALUES('s','2468c5d1','text','','full','1455384e-3ea6-4b78-8b20-eb4d52ba525f',0);
INSERT INTO "seen" VALUES('s','510c5123','before','','retried','1455384e-3ea6-4b78-8b20-eb4d52ba525f',0);
INSERT INTO "seen" VALUES('s','510c5123','text','','full','1455384e-3ea6-4b78-8b20-eb4d52ba525f',0);
CREATE TABLE sessions (id TEXT PRIMARY KEY, position INTEGER, at REAL) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('s',3090,1.79861338778893685343e+09);
CREATE TABLE traces (prompt INTEGER PRIMARY KEY, document TEXT);
INSERT INTO "traces" VALUES(1,'{"moment": "prompt", "skipped": "", "used_history": false, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.917, "confidence": 0.948, "terms": [], "outcome": "injected", "trigger": "", "by_model": false}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "blocked": false, "milliseconds": {"query": 4.6, "search": 83.4, "render": 1.4}, "transcript": "$PROJECT/s.jsonl", "offset": 0, "id": "1455384e-3ea6-4b78-8b20-eb4d52ba525f"}');
INSERT INTO "traces" VALUES(2,'{"moment": "command", "skipped": "", "used_history": false, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "injected", "trigger": "before", "by_model": false}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "blocked": true, "milliseconds": {"search": 10.1, "render": 1.0}, "transcript": "$PROJECT/s.jsonl", "offset": 1055, "id": "80c1f08c-c683-4b8b-9133-ae1fd9c291c9"}');
INSERT INTO "traces" VALUES(4,'{"moment": "command", "skipped": "", "used_history": false, "candidates": [{"id": "named", "path": "$AUTO/named.md", "key": "$AUTO/named.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "injected", "trigger": "avoid", "by_model": false}], "judge": null, "injected": ["named"], "hinted": [], "already_given": [], "blocked": true, "milliseconds": {"search": 2.0, "render": 1.1}, "transcript": "$PROJECT/s.jsonl", "offset": 3090, "id": "bfe94e08-dbf2-4ba8-8b38-25fb146cdc35"}');
COMMIT;
PRAGMA user_version = 3;
