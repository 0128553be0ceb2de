import * as z from "zod";
import { type Checks, readActionsChecks, readChecks } from "../github/checks.ts";
import type { GitHub } from "../github/client.ts";
import { bestEffort } from "../github/errors.ts";
import type { PullStatus } from "../github/pull-status.ts";
import { type CiState, ciStateSchema } from "../model/feedback.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { hasElapsed, isInFuture } from "../system/clock.ts";
import { fingerprint } from "../system/fingerprint.ts";
import type { Push } from "./pushes.ts";
import { PATIENCE_MS, readCiState } from "./read-ci.ts";

/**
 * How long each state is cached while GitHub's own summary of the checks stays the same, since checks and logs are costly
 * to read. A failure of the base expires soon: the branch's own may follow.
 */
const REMEMBER_MS: Partial<Record<CiState["kind"], number>> = {
  passed: 60 * 60_000,
  none: 60 * 60_000,
  failed: 10 * 60_000,
  "no-result": 10 * 60_000,
  "base-fails": 60_000,
  "base-mended": 60_000,
};
/** CI that has shown no check this long after a push is not going to. */
const START_MS = 15 * 60_000;
const UNREADABLE: CiState = { kind: "unreadable" };

// Both by the pull request's id.
const cachedState = new StoredRecord(
  "ci",
  "cache",
  z.object({ version: z.string(), checks: z.string(), at: z.number(), state: ciStateSchema }),
);
/** Since when a commit with a failed check has waited for the other checks. */
const waitForChecks = new StoredRecord("ci-wait", "cache", z.object({ head: z.string(), since: z.number() }));

/** What CI says about the commit of `push`. */
export async function loadCiState(
  github: GitHub,
  store: Store,
  repo: string,
  pull: PullStatus,
  push: Push,
  now: number,
): Promise<CiState> {
  const [cache, waiting] = [cachedState.of(pull.id), waitForChecks.of(pull.id)];
  const obvious = planWithoutReading(pull, push, now);
  if (obvious) {
    waiting.write(store, null);
    cache.write(store, null);
    return obvious;
  }
  // A success owes nothing to the base.
  const version = [pull.version, pull.checks, pull.checkCount, pull.checks !== "SUCCESS" && pull.baseTip?.sha].join(
    " ",
  );
  const known = cache.read(store);
  const isKnown = known?.version === version && !hasElapsed(REMEMBER_MS[known.state.kind] ?? 0, known.at, now);
  if (isKnown && known.state.kind !== "no-result") return known.state;
  const listed = await bestEffort(listChecks(github, repo, pull));
  const checks = fingerprint(JSON.stringify(listed), 12);
  // The owner is asked to run such a check again, and that may begin and end between two polls.
  if (isKnown && known.checks === checks) return known.state;
  const wait = waiting.read(store);
  const since = wait?.head === pull.head && !isInFuture(wait.since, now) ? wait.since : null;
  const isPatient = since === null || now - since < PATIENCE_MS;
  const state = listed?.checks.length
    ? ((await bestEffort(readCiState(github, repo, pull, listed, isPatient))) ?? UNREADABLE)
    : withoutChecks(pull, listed);
  if (state.kind === "failed-waiting" && since === null) waiting.write(store, { head: pull.head, since: now });
  if (state.kind === "passed" || state.kind === "running") waiting.write(store, null);
  // Where GitHub's summary is no success and stays none, a check can turn red without changing it.
  const mayTurn = state.kind === "passed" && pull.checks !== "SUCCESS";
  cache.write(store, REMEMBER_MS[state.kind] && !mayTurn ? { version, checks, at: now, state } : null);
  return state;
}

export function forgetCi(store: Store, pull: PullStatus): void {
  cachedState.of(pull.id).write(store, null);
}

/** Null if the checks have to be read one by one. GitHub's summary may call a cancelled job a success. */
function planWithoutReading({ checks, mergeable }: PullStatus, push: Push, now: number): CiState | null {
  if (push.isLate || mergeable === "CONFLICTING") return { kind: "summary-only" };
  if (checks === "PENDING" || checks === "EXPECTED") return { kind: "running" };
  if (checks !== null) return null;
  if (!push.expectsChecks) return { kind: "none", isExpected: false };
  return now - push.seenAt < START_MS ? { kind: "not-started-yet" } : null;
}

/** A run that ended before it had a job is not in GitHub's summary, so where that is empty, Actions is asked. */
async function listChecks(github: GitHub, repo: string, { checks, head }: PullStatus): Promise<Checks> {
  if (checks !== null) return readChecks(github, repo, head);
  return { checks: await readActionsChecks(github, repo, head), isPartial: false };
}

function withoutChecks({ checks }: PullStatus, listed: Checks | null): CiState {
  if (checks === null) return { kind: "none", isExpected: true };
  return listed ? { kind: "summary-only" } : UNREADABLE;
}
