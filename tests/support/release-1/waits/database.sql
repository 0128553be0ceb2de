PRAGMA user_version = 1;
CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO records VALUES ('database-lost-at', '1798574417778');
INSERT INTO records VALUES ('alert-settings:{{dir}}/home/.config/ralph/config.yaml', '{"file":"{{dir}}/home/.config/ralph/config.yaml","notify":{"ntfy":null,"webhook":null,"command":null,"desktop":false,"quiet":{"kind":"range","start":1320,"end":420}},"schedule":{"timezone":"UTC"},"github":{"api_url":"{{github}}"},"repos":[{"name":"acme/shop"}]}');
INSERT INTO records VALUES ('details:R_kwDONTAwMQ:I_kwDONTAwOA', '{"version":"2026-12-29T20:00:16Z {\"totalBlockedBy\":0} ","firstSeenAt":1798574417855,"readAt":1798574417855,"item":{"id":"I_kwDONTAwOA","number":1,"url":"{{github}}/acme/shop/issues/1","title":"Add an export","body":"","createdAt":1798574403000,"author":"owner","labels":["needs-decision"],"comments":[{"id":"IC_kwDOMzcwMDAwNTAxNA","fullDatabaseId":"3700005014","url":"{{github}}/acme/shop/issues/1#issuecomment-3700005014","body":"🤖 ralph (nightly loop)\n<!-- ralph {\"v\":1,\"key\":\"1-my94rfr2cab1\",\"trigger\":\"E_kwDONTAxMA\",\"parks\":\"needs_decision\"} -->\n\n❓ **Question**\n\nCSV or JSON?\n\n**Recommended**\n\nCSV\n\n<details><summary>So far</summary>\n\nThis needs a choice.\n\n</details>\n\nReply **yes** or react with 👍 to accept, or reply with your own answer. Leave the label on, or swap it for `ready`; `backlog` keeps it parked.\n\n<sub>1s of agent time, $0.00</sub>","createdAt":1798574408000,"author":"owner","editor":null,"isMinimized":false},{"id":"IC_kwDOMzcwMDAwNTAyNg","fullDatabaseId":"3700005026","url":"{{github}}/acme/shop/issues/1#issuecomment-3700005026","body":"yes","createdAt":1798574416000,"author":"owner","editor":null,"isMinimized":false}],"isOpen":true,"events":[{"kind":"labeled","id":"E_kwDONTAxMA","at":1798574403000,"actor":"owner","label":"ready"},{"kind":"labeled","id":"E_kwDONTAxNg","at":1798574409000,"actor":"owner","label":"needs-decision"},{"kind":"unlabeled","id":"E_kwDONTAxNw","at":1798574410000,"actor":"owner","label":"ready"}],"edits":[],"blockers":[],"hiddenBlockers":0,"pulls":[]}}');
INSERT INTO records VALUES ('details:R_kwDONTAwMQ:I_kwDONTAyOA', '{"version":"2026-12-29T20:00:17Z {\"totalBlockedBy\":0} ","firstSeenAt":1798574417855,"readAt":1798574417855,"item":{"id":"I_kwDONTAyOA","number":3,"url":"{{github}}/acme/shop/issues/3","title":"Add a header","body":"","createdAt":1798574417000,"author":"owner","labels":["ready"],"comments":[],"isOpen":true,"events":[{"kind":"labeled","id":"E_kwDONTAyOQ","at":1798574417000,"actor":"owner","label":"ready"}],"edits":[],"blockers":[],"hiddenBlockers":0,"pulls":[]}}');
INSERT INTO records VALUES ('log-home', '"acme/shop"');
INSERT INTO records VALUES ('progress:plan', '{"queue":[{"repo":"acme/shop","number":1,"title":"Add an export","url":"{{github}}/acme/shop/issues/1","kind":"implement"},{"repo":"acme/shop","number":3,"title":"Add a header","url":"{{github}}/acme/shop/issues/3","kind":"implement"}],"holds":[]}');
INSERT INTO records VALUES ('progress:poll', '{"at":1798574417883,"queued":2,"questions":0,"attention":0,"schedule":{"timezone":"UTC","weekdays":{"kind":"range","start":1080,"end":360},"weekends":{"kind":"always"},"feedback":"anytime","poll":120000,"daemon_poll":10000},"limits":{"night_points":10,"weekend_points":null,"feedback_points":2,"week_percent":70,"five_hour_percent":80,"night_usd":null,"command":null},"billing":"subscription","model":null,"unconfined":[]}');
INSERT INTO records VALUES ('approver:R_kwDONTAwMQ', '"owner"');
INSERT INTO records VALUES ('tidied-at', '1798574418012');
INSERT INTO records VALUES ('gate-reading-trouble', '{"gate":{"kind":"closed","cause":"unreadable","detail":"Usage cannot be read, so nothing starts. Claude Code reported no usage figures. ralph keeps trying. To check the set-up, run: ralph doctor","until":1798574718124,"failure":true},"failures":1}');
INSERT INTO records VALUES ('alerted:gate/unreadable', '"0"');
INSERT INTO records VALUES ('board:R_kwDONTAwMQ', '"I_kwDONTAxOA 15f45e6218"');
INSERT INTO records VALUES ('boards-content', '{"running":[],"queue":[],"holds":[{"repo":"acme/shop","isPrivate":true,"number":1,"title":"Add an export","url":"{{github}}/acme/shop/issues/1","reason":"gate","detail":"Usage cannot be read, so nothing starts. Claude Code reported no usage figures. ralph keeps trying. To check the set-up, run: ralph doctor"},{"repo":"acme/shop","isPrivate":true,"number":3,"title":"Add a header","url":"{{github}}/acme/shop/issues/3","reason":"gate","detail":"ralph''s database was lost, so tonight''s allowance counts as spent. Work resumes next night."}],"questions":[]}');
INSERT INTO records VALUES ('boards', '"e3f844621d"');
INSERT INTO records VALUES ('log-issue:R_kwDONTAwMQ', '"I_kwDONTAxOA"');
INSERT INTO records VALUES ('held:R_kwDONTAwMQ', '"bce9caaa05"');
INSERT INTO records VALUES ('told-holds', '[{"repo":"acme/shop","isPrivate":true,"number":1,"title":"Add an export","url":"{{github}}/acme/shop/issues/1","reason":"gate","detail":"Usage cannot be read, so nothing starts. Claude Code reported no usage figures. ralph keeps trying. To check the set-up, run: ralph doctor"},{"repo":"acme/shop","isPrivate":true,"number":3,"title":"Add a header","url":"{{github}}/acme/shop/issues/3","reason":"gate","detail":"ralph''s database was lost, so tonight''s allowance counts as spent. Work resumes next night."}]');
INSERT INTO records VALUES ('told-review', '{"questions":[],"repos":[],"failures":[]}');
INSERT INTO records VALUES ('progress:run', '{"at":1798574421701,"detail":"GitHub''s rate limit is used up until 2026-12-29T20:30:22.000Z.","failed":false,"heldUntil":1798576222000}');
INSERT INTO records VALUES ('github-limited-until', '1798576222000');
CREATE TABLE readings (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, reading TEXT NOT NULL) STRICT;
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    repo_id TEXT NOT NULL,
    issue INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    job TEXT NOT NULL
  ) STRICT;
CREATE INDEX jobs_by_issue ON jobs (repo_id, issue, started_at);
CREATE INDEX open_jobs ON jobs (started_at) WHERE ended_at IS NULL;
CREATE TABLE attempts (
    id TEXT PRIMARY KEY,
    job_id TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    transcript TEXT NOT NULL,
    ending TEXT,
    cost_usd REAL NOT NULL DEFAULT 0,
    points REAL NOT NULL DEFAULT 0
  ) STRICT;
CREATE INDEX attempts_by_job ON attempts (job_id);
CREATE TABLE handled (
    repo_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (repo_id, number, feedback)
  ) STRICT, WITHOUT ROWID;
CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    event TEXT NOT NULL,
    digested INTEGER NOT NULL DEFAULT 0,
    notified INTEGER NOT NULL DEFAULT 0
  ) STRICT;
