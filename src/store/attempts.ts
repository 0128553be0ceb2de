import type { Store } from "./database.ts";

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
