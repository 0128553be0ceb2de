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
