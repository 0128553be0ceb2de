import type { Store } from "./database.ts";

/** What the table indexes. The rest of a job is stored as it is. */
export interface StoredJob {
  id: string;
  repoId: string;
  issue: number;
  startedAt: number;
  endedAt: number | null;
}

export function saveJob(store: Store, job: StoredJob): void {
  store
    .prepare(
      "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET ended_at = excluded.ended_at, job = excluded.job",
    )
    .run(job.id, job.repoId, job.issue, job.startedAt, job.endedAt, JSON.stringify(job));
}

function select<T>(store: Store, clauses: string, ...values: (string | number)[]): T[] {
  const rows = store
    .prepare<unknown[], string>(`SELECT job FROM jobs ${clauses}`)
    .pluck()
    .all(...values);
  return rows.map((row) => JSON.parse(row) as T);
}

export function readJob<T extends StoredJob>(store: Store, id: string): T | null {
  return select<T>(store, "WHERE id = ?", id)[0] ?? null;
}

export function listOpenJobs<T extends StoredJob>(store: Store): T[] {
  return select(store, "WHERE ended_at IS NULL ORDER BY started_at");
}

/** Oldest first. */
export function listJobsOfIssue<T extends StoredJob>(store: Store, repoId: string, issue: number): T[] {
  return select(store, "WHERE repo_id = ? AND issue = ? ORDER BY rowid", repoId, issue);
}

export function saveAttemptStart(
  store: Store,
  attempt: { id: string; jobId: string; at: number; transcript: string },
): void {
  store
    .prepare(
      "INSERT OR REPLACE INTO attempts (id, job_id, started_at, transcript) VALUES (@id, @jobId, @at, @transcript)",
    )
    .run(attempt);
}

export function saveAttemptEnd(
  store: Store,
  attempt: { id: string; at: number; ending: string; costUsd: number },
): void {
  store
    .prepare("UPDATE attempts SET ended_at = @at, ending = @ending, cost_usd = @costUsd WHERE id = @id")
    .run(attempt);
}

/** The points of the weekly limit that it used, which are known only after a further reading. */
export function saveAttemptPoints(store: Store, id: string, points: number): void {
  store.prepare("UPDATE attempts SET points = ? WHERE id = ?").run(points, id);
}

export function saveHandled(store: Store, repoId: string, pull: number, ids: readonly string[]): void {
  const insert = store.prepare("INSERT OR IGNORE INTO handled VALUES (?, ?, ?)");
  store.transaction(() => {
    for (const id of ids) insert.run(repoId, pull, id);
  })();
}

export function listHandled(store: Store, repoId: string, pull: number): string[] {
  return store
    .prepare<[string, number], string>("SELECT feedback FROM handled WHERE repo_id = ? AND number = ?")
    .pluck()
    .all(repoId, pull);
}

/** A job that has ended, and what its own attempts used. */
export interface PastJob<T> {
  job: T;
  ms: number;
  usd: number;
  points: number;
}

/** A repo's ended jobs, of every issue that had one end at or after `since`. Oldest first. */
export function listPastJobs<T extends StoredJob>(store: Store, repoId: string, since: number): PastJob<T>[] {
  const rows = store
    .prepare<{ repoId: string; since: number }, PastJob<string>>(
      `SELECT job, total(attempts.ended_at - attempts.started_at) AS ms, total(cost_usd) AS usd, total(points) AS points
       FROM jobs LEFT JOIN attempts ON job_id = jobs.id
       WHERE repo_id = @repoId AND jobs.ended_at IS NOT NULL
         AND issue IN (SELECT issue FROM jobs WHERE repo_id = @repoId AND ended_at >= @since)
       GROUP BY jobs.id ORDER BY jobs.started_at`,
    )
    .all({ repoId, since });
  return rows.map((row) => ({ ...row, job: JSON.parse(row.job) as T }));
}
