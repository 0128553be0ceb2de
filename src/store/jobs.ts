import * as z from "zod";
import { type Job, jobSchema } from "../model/job.ts";
import { jobOfVersion1 } from "./job-version-1.ts";
import { parseState, type Store } from "./records.ts";

const storedJob: z.ZodType<Job> = z.union([jobSchema, jobOfVersion1]);

export function saveJob(store: Store, job: Job): void {
  store
    .prepare(
      "INSERT INTO jobs VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO UPDATE SET ended_at = excluded.ended_at, job = excluded.job",
    )
    .run(job.id, job.spec.repoId, job.spec.issue, job.startedAt, job.endedAt, JSON.stringify(job));
}

function select(store: Store, clauses: string, ...values: (string | number)[]): Job[] {
  const rows = store
    .prepare<unknown[], { id: string; job: string }>(`SELECT id, job FROM jobs ${clauses}`)
    .all(...values);
  return rows.map(({ id, job }) => parseState(store, `the job ${id}`, job, storedJob));
}

export function readJob(store: Store, id: string): Job | null {
  return select(store, "WHERE id = ?", id)[0] ?? null;
}

export function listOpenJobs(store: Store, repoId: string): Job[] {
  return select(store, "WHERE ended_at IS NULL AND repo_id = ? ORDER BY started_at", repoId);
}

/** Oldest first. */
export function listJobsOfIssue(store: Store, repoId: string, issue: number): Job[] {
  return select(store, "WHERE repo_id = ? AND issue = ? ORDER BY rowid", repoId, issue);
}

export function saveSessionStart(
  store: Store,
  attempt: { id: string; jobId: string; at: number; transcript: string },
): void {
  store
    .prepare(
      "INSERT OR REPLACE INTO attempts (id, job_id, started_at, transcript) VALUES (@id, @jobId, @at, @transcript)",
    )
    .run(attempt);
}

export function saveSessionEnd(
  store: Store,
  attempt: { id: string; at: number; ending: string; costUsd: number },
): void {
  store
    .prepare("UPDATE attempts SET ended_at = @at, ending = @ending, cost_usd = @costUsd WHERE id = @id")
    .run(attempt);
}

/** The points of the weekly limit that it used, which are known only after a further reading. */
export function saveSessionPoints(store: Store, id: string, points: number): void {
  store.prepare("UPDATE attempts SET points = ? WHERE id = ?").run(points, id);
}

/** Notes the comments and rounds of a pull request that have been dealt with. */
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
export interface PastJob {
  job: Job;
  ms: number;
  usd: number;
  points: number;
}

/** A repo's ended jobs, of every issue that had one end at or after `since`. Oldest first. */
export function listPastJobs(store: Store, repoId: string, since: number): PastJob[] {
  const rows = store
    .prepare<{ repoId: string; since: number }, Omit<PastJob, "job"> & { job: string }>(
      `SELECT job, total(attempts.ended_at - attempts.started_at) AS ms, total(cost_usd) AS usd, total(points) AS points
       FROM jobs LEFT JOIN attempts ON job_id = jobs.id
       WHERE repo_id = @repoId AND jobs.ended_at IS NOT NULL
         AND issue IN (SELECT issue FROM jobs WHERE repo_id = @repoId AND ended_at >= @since)
       GROUP BY jobs.id ORDER BY jobs.started_at`,
    )
    .all({ repoId, since });
  return rows.map((row) => ({ ...row, job: parseState(store, "a past job", row.job, storedJob) }));
}
