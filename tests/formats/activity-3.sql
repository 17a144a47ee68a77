BEGIN TRANSACTION;
CREATE TABLE calls (day TEXT PRIMARY KEY, count INTEGER);
CREATE TABLE "events" (
        id INTEGER PRIMARY KEY, at REAL, project TEXT, conversation TEXT, milliseconds REAL, injected TEXT,
        judge TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER
    , moment TEXT DEFAULT 'prompt', hinted TEXT DEFAULT '[]', already_given INTEGER DEFAULT 0, blocked INTEGER DEFAULT 0, retried INTEGER DEFAULT 0, opened INTEGER DEFAULT 0);
INSERT INTO "events" VALUES(1,1.79860898221092915536e+09,'$PROJECT','s',58.4,'["$AUTO/cued.md"]','','',0,0,'prompt','[]',0,0,0,0);
INSERT INTO "events" VALUES(2,1.79860898222181916231e+09,'$PROJECT','s',6.6,'["$AUTO/cued.md"]','','',0,0,'command','[]',0,1,0,0);
INSERT INTO "events" VALUES(3,1.79860898222860074047e+09,'$PROJECT','s',2.4,'[]','','',0,0,'command','[]',0,0,1,0);
INSERT INTO "events" VALUES(4,1.79860898223537349696e+09,'$PROJECT','s',3.1,'["$AUTO/named.md"]','','',0,0,'command','[]',0,1,0,0);
CREATE TABLE failures (route TEXT PRIMARY KEY, count INTEGER, cause TEXT, paused_until REAL);
CREATE TABLE seen (
            session TEXT, version TEXT, field TEXT, target TEXT, state TEXT, prompt TEXT, is_untrusted INTEGER,
            PRIMARY KEY (session, version, field, target)
        ) WITHOUT ROWID;
INSERT INTO "seen" VALUES('s','19aced6b','before','','retried','2f353f55-2e24-41f0-b6c2-98814ed2926a',0);
INSERT INTO "seen" VALUES('s','19aced6b','text','','full','2f353f55-2e24-41f0-b6c2-98814ed2926a',0);
INSERT INTO "seen" VALUES('s','5c27accf','avoid','f0f897ea','explained','2f353f55-2e24-41f0-b6c2-98814ed2926a',0);
INSERT INTO "seen" VALUES('s','5c27accf','text','','full','2f353f55-2e24-41f0-b6c2-98814ed2926a',0);
CREATE TABLE sessions (id TEXT PRIMARY KEY, position INTEGER, at REAL) WITHOUT ROWID;
INSERT INTO "sessions" VALUES('s',3099,1.79860898223776125904e+09);
CREATE TABLE traces (prompt INTEGER PRIMARY KEY, document TEXT);
INSERT INTO "traces" VALUES(1,'{"moment": "prompt", "skipped": "", "used_history": false, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.917, "confidence": 0.957, "terms": [], "outcome": "injected", "trigger": "", "by_model": false}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "blocked": false, "milliseconds": {"search": 51.3, "select": 3.2}, "transcript": "$PROJECT/s.jsonl", "offset": 0, "id": "2f353f55-2e24-41f0-b6c2-98814ed2926a"}');
INSERT INTO "traces" VALUES(2,'{"moment": "command", "skipped": "", "used_history": false, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "injected", "trigger": "before", "by_model": false}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "blocked": true, "milliseconds": {"search": 4.9, "select": 0.6}, "transcript": "$PROJECT/s.jsonl", "offset": 1055, "id": "effb804e-3836-4215-be15-5057385fd266"}');
INSERT INTO "traces" VALUES(4,'{"moment": "command", "skipped": "", "used_history": false, "candidates": [{"id": "named", "path": "$AUTO/named.md", "key": "$AUTO/named.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "injected", "trigger": "avoid", "by_model": false}], "judge": null, "injected": ["named"], "hinted": [], "already_given": [], "blocked": true, "milliseconds": {"search": 1.6, "select": 0.6}, "transcript": "$PROJECT/s.jsonl", "offset": 3099, "id": "c9094ece-2443-4976-9925-9f07a679fa09"}');
COMMIT;
PRAGMA user_version = 3;
