import type { Store } from "./database.ts";
import { deleteRecord, listRecords, readRecord, writeRecord } from "./records.ts";

/** Something failed that is not the issue's fault, and is tried again after a growing delay. */
export interface Setback {
  /** The first and the latest failure in a row. */
  since: number;
  at: number;
  failures: number;
  until: number;
  detail: string;
}

interface Interruptions {
  at: number;
  /** How many of them had other jobs succeed in between, which points at the issue itself. */
  strikes: number;
}

const FIRST_DELAY_MS = 5 * 60_000;
const LONGEST_DELAY_MS = 4 * 60 * 60_000;

export function nextSetback(previous: Setback | null, detail: string, now: number): Setback {
  const failures = (previous?.failures ?? 0) + 1;
  const until = now + Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (failures - 1));
  return { since: previous?.since ?? now, at: now, failures, until, detail };
}

export function readRepoSetback(store: Store, repoId: string): Setback | null {
  return readRecord(store, `repo-setback:${repoId}`);
}

export function holdRepo(store: Store, repoId: string, detail: string, now: number): Setback {
  const setback = nextSetback(readRepoSetback(store, repoId), detail, now);
  writeRecord(store, `repo-setback:${repoId}`, setback);
  return setback;
}

/** By issue number. */
export function readInterruptions(store: Store, repoId: string): Map<string, Interruptions> {
  return listRecords(store, `interruptions:${repoId}:`);
}

/** Returns the strikes so far. A job that cannot start is compared with its own repo's jobs alone. */
export function countInterruption(
  store: Store,
  job: { repoId: string; issue: number },
  scope: "repo" | "account",
  now: number,
): number {
  const key = `interruptions:${job.repoId}:${job.issue}`;
  const earlier = readRecord<Interruptions>(store, key);
  const othersWorked = !earlier || lastSuccess(store, scope === "repo" ? job.repoId : "") > earlier.at;
  const strikes = (earlier?.strikes ?? 0) + (othersWorked ? 1 : 0);
  writeRecord<Interruptions>(store, key, { at: now, strikes });
  return strikes;
}

/** When a job last ran to an end of its own, in one repo or in any. */
export function lastSuccess(store: Store, repoId = ""): number {
  return readRecord<number>(store, `last-success:${repoId}`) ?? 0;
}

/** A job ran to an end of its own, so the account, its repo and its issue all work. */
export function clearSetbacks(store: Store, job: { repoId: string; issue: number }, now: number): void {
  for (const scope of ["", job.repoId]) writeRecord(store, `last-success:${scope}`, now);
  deleteRecord(store, `repo-setback:${job.repoId}`);
  forgetInterruptions(store, job);
}

export function forgetInterruptions(store: Store, job: { repoId: string; issue: number }): void {
  deleteRecord(store, `interruptions:${job.repoId}:${job.issue}`);
}

/** Whether this is the second crash in a row with the same error. Null stands for an attempt that did not crash. */
export function repeatsCrash(store: Store, message: string | null): boolean {
  const essence = message?.replace(/[\da-f]{6,}|\d+/gi, "") ?? null;
  const previous = readRecord<string>(store, "last-crash");
  if (essence !== previous) writeRecord(store, "last-crash", essence);
  return essence !== null && essence === previous;
}
