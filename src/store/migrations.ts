/** Migration N is at index N - 1, and `user_version` is how many have run. A released one is never edited. */
export const MIGRATIONS: readonly string[] = [
  `
  -- Small records by key: the gate, holds on repos, the last plan, pause and stop requests, caches.
  CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

  -- The account's usage, as it was read.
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

  -- Feedback that has been dealt with. The hidden keys in ralph's posts say the same.
  CREATE TABLE handled (
    repo_id TEXT NOT NULL,
    number INTEGER NOT NULL,
    feedback TEXT NOT NULL,
    PRIMARY KEY (repo_id, number, feedback)
  ) STRICT, WITHOUT ROWID;

  -- What the digest reports. The key makes recording an event safe to repeat.
  CREATE TABLE events (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    event TEXT NOT NULL,
    digested INTEGER NOT NULL DEFAULT 0,
    notified INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  `,
  `
  -- Jobs are written in version 2 from here on, which an earlier ralph would misread. Those of version 1 stay as they are.
  `,
];
