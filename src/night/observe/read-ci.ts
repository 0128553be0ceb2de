import { type Check, readChecks, readJobLog } from "../../github/checks.ts";
import type { GitHub } from "../../github/connection.ts";
import { bestEffort } from "../../github/errors.ts";
import type { PullStatus } from "../../github/pulls.ts";
import type { Store } from "../../store/database.ts";
import { deleteRecord, readRecord, writeRecord } from "../../store/records.ts";
import type { CiFailure, CiState } from "../plan/snapshot.ts";
import { failureSignature, parseCiLog } from "../revise/parse-ci-log.ts";
import { admitTitle } from "../trust/filter.ts";

/** Logs are costly to read again. While only the base's failures show, one of the branch's own may still follow. */
const REMEMBER_MS: Partial<Record<CiState["kind"], number>> = {
  failed: 10 * 60_000,
  "base-fails": 60_000,
  "base-mended": 60_000,
};
const MOST_FAILURES = 5;

/** What CI says about a pull request, apart from what it also says about the base. */
export async function readCi(
  github: GitHub,
  store: Store,
  repo: string,
  pull: PullStatus,
  now: number,
): Promise<CiState> {
  if (pull.mergeable === "CONFLICTING" || !["FAILURE", "ERROR", "UNREADABLE"].includes(pull.checks ?? ""))
    return { kind: "fine" };
  const version = `${pull.head} ${pull.baseTip?.sha}`;
  const known = readRecord<{ version: string; at: number; state: CiState }>(store, keyOf(pull));
  if (known?.version === version && Math.abs(now - known.at) < (REMEMBER_MS[known.state.kind] ?? 0)) return known.state;
  const state = (await bestEffort(judge(github, repo, pull))) ?? { kind: "unreadable" };
  if (REMEMBER_MS[state.kind]) writeRecord(store, keyOf(pull), { version, at: now, state });
  return state;
}

export function forgetCi(store: Store, pull: PullStatus): void {
  deleteRecord(store, keyOf(pull));
}

function keyOf(pull: PullStatus): string {
  return `ci:${pull.id}`;
}

async function judge(github: GitHub, repo: string, pull: PullStatus): Promise<CiState> {
  const checks = await readChecks(github, repo, pull.head);
  const failed = checks.filter(({ state }) => state === "failed");
  if (failed.length === 0) return { kind: "fine" };
  if (checks.some(({ state }) => state === "pending")) return { kind: "pending" };
  const onBase = pull.baseTip ? await readChecks(github, repo, pull.baseTip.sha) : [];
  const baseIs = (state: Check["state"], { name }: Check): boolean =>
    onBase.some((check) => check.name === name && check.state === state);
  if (failed.some((check) => baseIs("pending", check))) return { kind: "pending" };
  const own = failed.filter((check) => !baseIs("failed", check)).sort((a, b) => a.name.localeCompare(b.name));
  if (own.length === 0) return { kind: "base-fails", names: failed.map(({ name }) => name) };
  const hasMoved = pull.baseTip !== null && pull.baseAtPush !== pull.baseTip.sha;
  const earlier = hasMoved ? await readChecks(github, repo, pull.baseAtPush) : [];
  if (own.every(({ name }) => earlier.some((check) => check.name === name && check.state === "failed"))) {
    return { kind: "base-mended", names: own.map(({ name }) => name) };
  }
  const failures: CiFailure[] = [];
  for (const { name, jobId, summary } of own.slice(0, MOST_FAILURES)) {
    const log = jobId && (await readJobLog(github, repo, jobId));
    failures.push({ name: admitTitle(name), output: parseCiLog(log || summary) });
  }
  return { kind: "failed", failures, signature: failureSignature(failures) };
}
