import type { Store } from "./database.ts";
import type { StoredJob } from "./jobs.ts";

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
