PRAGMA user_version = 1;
CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO records VALUES ('alert-settings:{{dir}}/home/.config/ralph/config.yaml', '{"file":"{{dir}}/home/.config/ralph/config.yaml","notify":{"ntfy":null,"webhook":null,"command":null,"desktop":false,"quiet":{"kind":"range","start":1320,"end":420}},"schedule":{"timezone":"UTC"},"github":{"api_url":"{{github}}"},"repos":[{"name":"acme/shop"}]}');
INSERT INTO records VALUES ('log-home', '"acme/shop"');
INSERT INTO records VALUES ('progress:plan', '{"queue":[{"repo":"acme/shop","number":3,"title":"Add a cart","url":"{{github}}/acme/shop/issues/3","kind":"implement"}],"holds":[{"repo":"acme/shop","isPrivate":true,"number":1,"title":"Add a search","url":"{{github}}/acme/shop/issues/1","reason":"needs-attention","detail":"Waits for your reply."}]}');
INSERT INTO records VALUES ('progress:poll', '{"at":1798574416049,"queued":1,"questions":0,"attention":1,"schedule":{"timezone":"UTC","weekdays":{"kind":"range","start":1080,"end":360},"weekends":{"kind":"always"},"feedback":"anytime","poll":10000,"daemon_poll":10000},"limits":{"night_points":10,"weekend_points":null,"feedback_points":2,"week_percent":70,"five_hour_percent":80,"night_usd":null,"command":null},"billing":"subscription","model":null,"unconfined":[]}');
INSERT INTO records VALUES ('approver:R_kwDONTAwMQ', '"colleague"');
INSERT INTO records VALUES ('tidied-at', '1798574405017');
INSERT INTO records VALUES ('usage-night:2026-12-29', '{"points":0,"usd":0,"week":{"from":20,"to":20}}');
INSERT INTO records VALUES ('usage-mark', '{"percent":20,"resetsAt":1798920000000,"fellFrom":null}');
INSERT INTO records VALUES ('board:R_kwDONTAwMQ', '"I_kwDONTAxOQ 95a7fc1d4d"');
INSERT INTO records VALUES ('boards-content', '{"running":[{"repo":"acme/shop","isPrivate":true,"number":3,"title":"Add a cart","url":"{{github}}/acme/shop/issues/3","detail":"new issue"}],"queue":[],"holds":[{"repo":"acme/shop","isPrivate":true,"number":1,"title":"Add a search","url":"{{github}}/acme/shop/issues/1","reason":"needs-attention","detail":"Waits for your reply."}],"questions":[]}');
INSERT INTO records VALUES ('boards', '"e5e15ea683"');
INSERT INTO records VALUES ('last-crash', '"Claude Code exited with code : Out of memory"');
INSERT INTO records VALUES ('details:R_kwDONTAwMQ:I_kwDONTAwOQ', '{"version":"2026-12-29T20:00:13Z {\"totalBlockedBy\":0} ","firstSeenAt":1798574406320,"readAt":1798574416013,"item":{"id":"I_kwDONTAwOQ","number":1,"url":"{{github}}/acme/shop/issues/1","title":"Add a search","body":"","createdAt":1798574404000,"author":"owner","labels":["needs-attention"],"comments":[{"id":"IC_kwDOMzcwMDAwNTAxNQ","fullDatabaseId":"3700005015","url":"{{github}}/acme/shop/issues/1#issuecomment-3700005015","body":"🤖 ralph (nightly loop)\n<!-- ralph {\"v\":1,\"key\":\"1-my94rgx7e019\",\"trigger\":\"E_kwDONTAxMQ\",\"parks\":\"needs_attention\"} -->\n\n⚠️ Claude Code crashed.\n\n```text\nClaude Code exited with code 1: Out of memory\n```\n\nThe work so far is on [ralph/1-add-a-search]({{github}}/acme/shop/compare/main...ralph/1-add-a-search).\n\nReply here, and ralph tries again. Leave the label on, or swap it for `ready`; `backlog` keeps it parked.\n\n<sub>1s of agent time, $0.00</sub>","createdAt":1798574411000,"author":"owner","editor":null,"isMinimized":false}],"isOpen":true,"events":[{"kind":"labeled","id":"E_kwDONTAxMQ","at":1798574404000,"actor":"owner","label":"ready"},{"kind":"labeled","id":"E_kwDONTAxNw","at":1798574412000,"actor":"owner","label":"needs-attention"},{"kind":"unlabeled","id":"E_kwDONTAxOA","at":1798574413000,"actor":"owner","label":"ready"}],"edits":[],"blockers":[],"hiddenBlockers":0,"pulls":[]}}');
INSERT INTO records VALUES ('log-issue:R_kwDONTAwMQ', '"I_kwDONTAxOQ"');
INSERT INTO records VALUES ('held:R_kwDONTAwMQ', '"5f41b2ec2b"');
INSERT INTO records VALUES ('told-holds', '[{"repo":"acme/shop","isPrivate":true,"number":1,"title":"Add a search","url":"{{github}}/acme/shop/issues/1","reason":"needs-attention","detail":"Waits for your reply."}]');
INSERT INTO records VALUES ('told-review', '{"questions":[],"repos":[],"failures":[]}');
INSERT INTO records VALUES ('progress:run', '{"at":1798574406438,"detail":"nothing else can start.","failed":false,"heldUntil":null}');
INSERT INTO records VALUES ('progress:daemon', '{"intervalMs":10000,"isStretched":false,"nextPollAt":1798574416000,"configError":null}');
INSERT INTO records VALUES ('trust:R_kwDONTAwMQ', '{"colleague":{"trusted":true,"at":1798574416025}}');
INSERT INTO records VALUES ('progress:activities', '[{"repo":"acme/shop","number":3,"title":"Add a cart","url":"{{github}}/acme/shop/issues/3","kind":"implement","repoId":"R_kwDONTAwMQ","issue":3,"since":1798574416302,"doing":null}]');
INSERT INTO records VALUES ('usage-unsettled-at', '1798574416658');
CREATE TABLE readings (id INTEGER PRIMARY KEY, at INTEGER NOT NULL, reading TEXT NOT NULL) STRICT;
INSERT INTO readings VALUES (1, 1798574405137, '{"at":1798574405137,"source":"probe","week":{"percent":20,"resetsAt":1798920000000},"fiveHour":{"percent":10,"resetsAt":1798585200000},"models":[],"defaultModel":null,"extraUsage":false}');
INSERT INTO readings VALUES (2, 1798574405742, '{"at":1798574405742,"source":"session","week":{"percent":20,"resetsAt":1798920000000},"fiveHour":{"percent":10,"resetsAt":1798585200000},"models":[],"defaultModel":null,"extraUsage":false}');
INSERT INTO readings VALUES (3, 1798574405773, '{"at":1798574405773,"source":"session","week":{"percent":20,"resetsAt":1798920000000},"fiveHour":{"percent":10,"resetsAt":1798585200000},"models":[],"defaultModel":null,"extraUsage":false}');
INSERT INTO readings VALUES (4, 1798574405882, '{"at":1798574405882,"source":"probe","week":{"percent":20,"resetsAt":1798920000000},"fiveHour":{"percent":10,"resetsAt":1798585200000},"models":[],"defaultModel":null,"extraUsage":false}');
INSERT INTO readings VALUES (5, 1798574416289, '{"at":1798574416289,"source":"probe","week":{"percent":20,"resetsAt":1798920000000},"fiveHour":{"percent":10,"resetsAt":1798585200000},"models":[],"defaultModel":null,"extraUsage":false}');
INSERT INTO readings VALUES (6, 1798574416634, '{"at":1798574416634,"source":"session","week":{"percent":20,"resetsAt":1798920000000},"fiveHour":{"percent":10,"resetsAt":1798585200000},"models":[],"defaultModel":null,"extraUsage":false}');
INSERT INTO readings VALUES (7, 1798574416658, '{"at":1798574416658,"source":"session","week":{"percent":20,"resetsAt":1798920000000},"fiveHour":{"percent":10,"resetsAt":1798585200000},"models":[],"defaultModel":null,"extraUsage":false}');
CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    repo_id TEXT NOT NULL,
    issue INTEGER NOT NULL,
    started_at INTEGER NOT NULL,
    ended_at INTEGER,
    job TEXT NOT NULL
  ) STRICT;
INSERT INTO jobs VALUES ('1-my94rgx7e019', 'R_kwDONTAwMQ', 1, 1798574405227, 1798574406294, '{"id":"1-my94rgx7e019","kind":"implement","repoId":"R_kwDONTAwMQ","repo":"acme/shop","issue":1,"title":"Add a search","url":"{{github}}/acme/shop/issues/1","pull":null,"trigger":"E_kwDONTAxMQ","approval":"E_kwDONTAxMQ","purpose":"new","startedAt":1798574405227,"endedAt":1798574406294,"stage":{"kind":"ended","outcome":{"kind":"stopped","cause":"crash","detail":"Claude Code exited with code 1: Out of memory"},"link":"{{github}}/acme/shop/issues/1#issuecomment-3700005015"},"setback":null,"branch":"ralph/1-add-a-search","base":{"name":"main","sha":"0ea0f956c4fd2f5a62e4584f864b95b1b9815bb8"},"startTip":null,"builtOn":"97daaf718ea1eb05d4e1eeef43351a55d40e0d57","head":"97daaf718ea1eb05d4e1eeef43351a55d40e0d57","shelved":null,"briefing":"","leftOut":[],"feedback":null,"conflicts":[],"attempts":1,"report":null,"repair":null,"verification":null,"denials":[],"salvaged":[],"leftFiles":[],"resumesFailure":false,"seenComments":[],"spent":{"ms":156,"usd":0},"spentBefore":{"ms":0,"usd":0},"accounted":false,"screenshots":[],"change":{"head":"97daaf718ea1eb05d4e1eeef43351a55d40e0d57","fork":"0ea0f956c4fd2f5a62e4584f864b95b1b9815bb8","size":{"files":1,"additions":1,"deletions":0},"flags":[]}}');
INSERT INTO jobs VALUES ('3-my94rphyb4a8', 'R_kwDONTAwMQ', 3, 1798574416342, NULL, '{"id":"3-my94rphyb4a8","kind":"implement","repoId":"R_kwDONTAwMQ","repo":"acme/shop","issue":3,"title":"Add a cart","url":"{{github}}/acme/shop/issues/3","pull":null,"trigger":"E_kwDONTAyOA","approval":"E_kwDONTAyOA","purpose":"new","startedAt":1798574416342,"endedAt":null,"stage":{"kind":"running","repairOf":null},"setback":null,"branch":"ralph/3-add-a-cart","base":{"name":"main","sha":"0ea0f956c4fd2f5a62e4584f864b95b1b9815bb8"},"startTip":null,"builtOn":null,"head":"0ea0f956c4fd2f5a62e4584f864b95b1b9815bb8","shelved":null,"briefing":"## The issue, #3\n\n```text\nAdd a cart\n```","leftOut":[],"feedback":null,"conflicts":[],"attempts":1,"report":null,"repair":null,"verification":null,"denials":[],"salvaged":[],"leftFiles":[],"resumesFailure":false,"seenComments":[],"spent":{"ms":0,"usd":0},"spentBefore":{"ms":0,"usd":0},"accounted":false,"screenshots":[]}');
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
INSERT INTO attempts VALUES ('1-my94rgx7e019-1', '1-my94rgx7e019', 1798574405613, 1798574405783, '{{dir}}/home/.local/state/ralph/logs/R_kwDONTAwMQ/1-my94rgx7e019-1.jsonl', 'crashed', 0.0, 0.0);
INSERT INTO attempts VALUES ('3-my94rphyb4a8-1', '3-my94rphyb4a8', 1798574416535, NULL, '{{dir}}/home/.local/state/ralph/logs/R_kwDONTAwMQ/3-my94rphyb4a8-1.jsonl', NULL, 0.0, 0.0);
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
INSERT INTO events VALUES (1, '1-my94rgx7e019', 1798574406294, '{"repo":"acme/shop","isPrivate":true,"number":1,"title":"Add a search","kind":"attention","link":{"label":"details","url":"{{github}}/acme/shop/issues/1#issuecomment-3700005015"},"text":"Claude Code crashed.","notes":[]}', 1, 1);
