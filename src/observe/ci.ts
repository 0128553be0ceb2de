import * as z from "zod";
import { type Check, readChecks, readJobLog } from "../github/checks.ts";
import type { GitHub } from "../github/client.ts";
import { bestEffort } from "../github/errors.ts";
import type { PullStatus } from "../github/pulls.ts";
import { type CiFailure, type CiState, ciStateSchema } from "../model/feedback.ts";
import { admitTitle } from "../model/trust.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { isInFuture } from "../system/clock.ts";
import { failureSignature, parseCiLog } from "./parse-ci-log.ts";

/** How long each state is cached, since logs are costly to read. A failure of the base expires soon: the branch's own may follow. */
const REMEMBER_MS: Partial<Record<CiState["kind"], number>> = {
  failed: 10 * 60_000,
  "base-fails": 60_000,
  "base-mended": 60_000,
};
const MOST_FAILURES = 5;
/** A check may wait for a person, or for a runner that never comes. */
const PATIENCE_MS = 2 * 60 * 60_000;

// Both by the pull request's id.
const cachedState = new StoredRecord(
  "ci",
  "cache",
  z.object({ version: z.string(), at: z.number(), state: ciStateSchema }),
);
/** Since when a commit with a failed check has waited for the other checks. */
const waitForChecks = new StoredRecord("ci-wait", "cache", z.object({ head: z.string(), since: z.number() }));

export async function loadCiState(
  github: GitHub,
  store: Store,
  repo: string,
  pull: PullStatus,
  now: number,
): Promise<CiState> {
  const [cache, waiting] = [cachedState.of(pull.id), waitForChecks.of(pull.id)];
  if (pull.mergeable === "CONFLICTING" || !["FAILURE", "ERROR", "UNREADABLE"].includes(pull.checks ?? "")) {
    waiting.write(store, null);
    return { kind: "fine" };
  }
  const version = `${pull.head} ${pull.baseTip?.sha}`;
  const known = cache.read(store);
  if (known?.version === version && Math.abs(now - known.at) < (REMEMBER_MS[known.state.kind] ?? 0)) return known.state;
  const wait = waiting.read(store);
  const since = wait?.head === pull.head && !isInFuture(wait.since, now) ? wait.since : null;
  const isPatient = since === null || now - since < PATIENCE_MS;
  const state = (await bestEffort(readCiState(github, repo, pull, isPatient))) ?? { kind: "unreadable" };
  if (state.kind === "pending" && since === null) waiting.write(store, { head: pull.head, since: now });
  if (state.kind === "fine") waiting.write(store, null);
  if (REMEMBER_MS[state.kind]) cache.write(store, { version, at: now, state });
  return state;
}

export function forgetCi(store: Store, pull: PullStatus): void {
  cachedState.of(pull.id).write(store, null);
}

function namesOf(checks: readonly Check[]): string[] {
  return checks.map(({ name }) => admitTitle(name));
}

/** Job names repeat across workflows, so another workflow counts only if the check's own did not run among `others`. */
function hasStateIn(state: Check["state"], { name, workflow }: Check, others: readonly Check[]): boolean {
  const sameWorkflow = others.filter((other) => other.workflow === workflow);
  return (sameWorkflow.length > 0 ? sameWorkflow : others).some(
    (other) => other.name === name && other.state === state,
  );
}

async function readCiState(github: GitHub, repo: string, pull: PullStatus, isPatient: boolean): Promise<CiState> {
  const checks = await readChecks(github, repo, pull.head);
  const failed = checks.filter(({ state }) => state === "failed");
  if (failed.length === 0) return { kind: "fine" };
  const waitFor = (running: string[]): CiState => ({
    kind: "pending",
    names: namesOf(failed),
    running,
    patienceMs: PATIENCE_MS,
  });
  const unfinished = namesOf(checks.filter(({ state }) => state === "pending"));
  if (isPatient && unfinished.length > 0) return waitFor(unfinished);
  const onBase = pull.baseTip ? await readChecks(github, repo, pull.baseTip.sha) : [];
  if (isPatient && failed.some((check) => hasStateIn("pending", check, onBase))) return waitFor([]);
  const own = failed
    .filter((check) => !hasStateIn("failed", check, onBase))
    .sort((a, b) => a.name.localeCompare(b.name));
  if (own.length === 0) return { kind: "base-fails", names: failed.map(({ name }) => name) };
  const hasMoved = pull.baseTip !== null && pull.baseAtPush !== pull.baseTip.sha;
  const earlier = hasMoved ? await readChecks(github, repo, pull.baseAtPush) : [];
  if (own.every((check) => hasStateIn("failed", check, earlier))) {
    return { kind: "base-mended", names: own.map(({ name }) => name) };
  }
  const failures: CiFailure[] = [];
  for (const { name, jobId, summary } of own.slice(0, MOST_FAILURES)) {
    const log = jobId && (await readJobLog(github, repo, jobId));
    failures.push({ name: admitTitle(name), output: parseCiLog(log || summary), ...(!log && { lacksLog: true }) });
  }
  return { kind: "failed", failures, signature: failureSignature(failures), unfinished };
}
