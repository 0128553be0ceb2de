// What ralph remembers of failures: when to try again, and whether the same one keeps coming back.

import * as z from "zod";
import type { Account } from "../config/config.ts";
import { type Backoff, backoffSchema, type JobSpec } from "../model/job.ts";
import { isInFuture } from "../system/clock.ts";
import { type Store, StoredRecord } from "./records.ts";

/** Set while a repo as a whole is held, by repo id. */
export const repoBackoff = new StoredRecord("repo-setback", "state", backoffSchema);
/** By repo id and issue: set after a task failed before it had a job. */
export const issueBackoff = new StoredRecord("issue-backoff", "state", backoffSchema);
/** By repo id and issue: its last job, if GitHub refused that for a reason which holds for the whole repo. */
export const refusal = new StoredRecord("refusal", "state", z.object({ jobId: z.string(), backoff: backoffSchema }));
/** By repo id and issue. `strikes` counts interruptions between which another job succeeded, since those point at the issue. */
export const interruptions = new StoredRecord(
  "interruptions",
  "state",
  z.object({ at: z.number(), strikes: z.number() }),
);
/** By repo id, and by account. Version 1 of the database had one for all accounts, under "". */
const lastSuccessAt = new StoredRecord("last-success", "state", z.number());
/** By account. */
const lastCrash = new StoredRecord("last-crash", "cache", z.string());

const FIRST_DELAY_MS = 5 * 60_000;
const LONGEST_DELAY_MS = 4 * 60 * 60_000;

export function nextBackoff(previous: Backoff | null, detail: string, now: number): Backoff {
  const failures = (previous?.failures ?? 0) + 1;
  const until = now + Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (failures - 1));
  return { since: previous?.since ?? now, at: now, failures, until, detail };
}

export function holdRepo(store: Store, repoId: string, detail: string, now: number): Backoff {
  const backoff = nextBackoff(repoBackoff.of(repoId).read(store), detail, now);
  repoBackoff.of(repoId).write(store, backoff);
  return backoff;
}

/** Returns the strikes so far. `lastSuccess` is that of the jobs which this one is compared with. */
export function countInterruption(store: Store, { repoId, issue }: JobSpec, lastSuccess: number, now: number): number {
  const record = interruptions.of(repoId, issue);
  const earlier = record.read(store);
  const followsSuccess = !earlier || (lastSuccess > earlier.at && !isInFuture(lastSuccess, now));
  const strikes = (earlier?.strikes ?? 0) + (followsSuccess ? 1 : 0);
  record.write(store, { at: now, strikes });
  return strikes;
}

/** When a job in that repo last ran to an end of its own. */
export function readRepoSuccess(store: Store, repoId: string): number {
  return lastSuccessAt.of(repoId).read(store) ?? 0;
}

/** When a job on that account last ran to an end of its own. */
export function readAccountSuccess(store: Store, account: Account): number {
  return lastSuccessAt.of(account).read(store) ?? lastSuccessAt.of("").read(store) ?? 0;
}

/** A job ran to an end of its own, so its account and its repo both work. */
export function noteJobSuccess(store: Store, account: Account, repoId: string, now: number): void {
  for (const scope of [account, repoId]) lastSuccessAt.of(scope).write(store, now);
  repoBackoff.of(repoId).write(store, null);
}

/** Notes a crash, or with null a session that did not crash. Returns whether it is the second in a row with the same error. */
export function noteCrash(store: Store, account: Account, message: string | null): boolean {
  const essence = message?.replace(/[\da-f]{6,}|\d+/gi, "") ?? null;
  const previous = lastCrash.of(account).read(store);
  lastCrash.of(account).write(store, essence);
  return essence !== null && essence === previous;
}
