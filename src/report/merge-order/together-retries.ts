// A combination that could not be verified, as when `setup` fails in a registry outage, gets no verdict. It is tried again.

import * as z from "zod";
import { listMergeTargets, type MergeTarget } from "../../model/merge-target.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import { type Store, StoredRecord } from "../../store/records.ts";
import { hasElapsed } from "../../system/clock.ts";
import type { PullHead } from "./review.ts";

const RETRY_MS = 30 * 60_000;
const MOST_TRIES = 4;

/** By repo id and base. `error` is plain text. */
const failedTries = new StoredRecord(
  "together-failed",
  "cache",
  z.object({ commits: z.string(), error: z.string(), tries: z.number(), at: z.number() }),
);

function commitsOf({ sha }: MergeTarget, order: readonly PullHead[]): string {
  return [sha, ...order.map(({ head }) => head).sort()].join(" ");
}

/** Records how a try at verifying `order` ended. `error` is null if it came to a verdict, or none is needed. */
export function saveTogetherTry(
  store: Store,
  target: MergeTarget,
  order: readonly PullHead[],
  error: string | null,
  now: number,
): void {
  const record = failedTries.of(target.repo.id, target.name);
  const [commits, earlier] = [commitsOf(target, order), record.read(store)];
  const tries = earlier?.commits === commits ? earlier.tries + 1 : 1;
  record.write(store, error === null ? null : { commits, error, tries, at: now });
}

/** Why these very commits could not be verified together, if that was tried. */
export function readWhyUnverified(store: Store, target: MergeTarget, order: readonly PullHead[]): string | null {
  const failed = failedTries.of(target.repo.id, target.name).read(store);
  return failed?.commits === commitsOf(target, order) ? failed.error : null;
}

/** The names of the repos in which it is time for another try. */
export function listDueRetries(store: Store, { repos, now }: Snapshot): string[] {
  return repos
    .filter(({ config }) => config.verify)
    .flatMap(listMergeTargets)
    .flatMap(({ repo, name }) => {
      const failed = failedTries.of(repo.id, name).read(store);
      return failed && failed.tries < MOST_TRIES && hasElapsed(RETRY_MS, failed.at, now) ? repo.name : [];
    });
}
