BEGIN TRANSACTION;
CREATE TABLE calls (day TEXT PRIMARY KEY, count INTEGER);
CREATE TABLE conversations (
        id TEXT PRIMARY KEY, claim TEXT, claimant TEXT, claimed_at REAL, position INTEGER, injected TEXT
    ) WITHOUT ROWID;
INSERT INTO "conversations" VALUES('s','894fea49','plugin',1.79822090931330800058e+09,2448,'guess:b02ea91e held:0efe1419 0efe1419 hint:b02ea91e');
CREATE TABLE failures (route TEXT PRIMARY KEY, count INTEGER, cause TEXT, paused_until REAL);
CREATE TABLE prompts (
        id INTEGER PRIMARY KEY, at REAL, project TEXT, conversation TEXT, milliseconds REAL, injected TEXT,
        judge TEXT, model TEXT, input_tokens INTEGER, output_tokens INTEGER
    , moment TEXT DEFAULT 'prompt', hinted TEXT DEFAULT '[]', already_given INTEGER DEFAULT 0);
INSERT INTO "prompts" VALUES(1,1.79822090914040541654e+09,'$PROJECT','s',12.8,'["$AUTO/cued.md"]','','',0,0,'prompt','[]',0);
INSERT INTO "prompts" VALUES(2,1.79822090921458435054e+09,'$PROJECT','s',3.1,'[]','','',0,0,'prompt','[]',1);
INSERT INTO "prompts" VALUES(3,1.79822090926447439199e+09,'$PROJECT','s',4.0,'["$AUTO/cued.md"]','','',0,0,'command','[]',0);
INSERT INTO "prompts" VALUES(4,1.79822090931324458126e+09,'$PROJECT','s',2.6,'[]','','',0,0,'file','["$AUTO/named.md"]',0);
CREATE TABLE traces (prompt INTEGER PRIMARY KEY, document TEXT);
INSERT INTO "traces" VALUES(1,'{"moment": "prompt", "prompt": "quokka fact", "skipped": "", "used_history": false, "terms": {"quokka": 1.0, "fact": 0.81}, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.604, "confidence": 0.762, "terms": ["quokka", "fact"], "outcome": "injected"}, {"id": "named", "path": "$AUTO/named.md", "key": "$AUTO/named.md", "score": 0.271, "confidence": 0.234, "terms": ["fact"], "outcome": "below the gate''s confidence of 0.5"}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "feedback": [], "milliseconds": {"query": 0.1, "search": 12.0, "render": 0.5}}');
INSERT INTO "traces" VALUES(2,'{"moment": "prompt", "prompt": "quokka fact", "skipped": "", "used_history": false, "terms": {"quokka": 1.0, "fact": 0.81}, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.604, "confidence": 0.762, "terms": ["quokka", "fact"], "outcome": "already in this conversation"}, {"id": "named", "path": "$AUTO/named.md", "key": "$AUTO/named.md", "score": 0.271, "confidence": 0.234, "terms": ["fact"], "outcome": "below the gate''s confidence of 0.5"}], "judge": null, "injected": [], "hinted": [], "already_given": ["cued"], "feedback": [], "milliseconds": {"query": 0.1, "search": 2.9}}');
INSERT INTO "traces" VALUES(3,'{"moment": "command", "prompt": "make stamp", "skipped": "", "used_history": false, "terms": {}, "candidates": [{"id": "cued", "path": "$AUTO/cued.md", "key": "$AUTO/cued.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "injected"}], "judge": null, "injected": ["cued"], "hinted": [], "already_given": [], "feedback": [], "milliseconds": {"query": 3.6, "search": 0.0, "render": 0.3}}');
INSERT INTO "traces" VALUES(4,'{"moment": "file", "prompt": "stamp_maker.py", "skipped": "", "used_history": false, "terms": {}, "candidates": [{"id": "named", "path": "$AUTO/named.md", "key": "$AUTO/named.md", "score": 0.0, "confidence": 0.0, "terms": [], "outcome": "given as a hint"}], "judge": null, "injected": [], "hinted": ["named"], "already_given": [], "feedback": [], "milliseconds": {"query": 2.1, "search": 0.0, "render": 0.4}}');
COMMIT;
PRAGMA user_version = 2;
