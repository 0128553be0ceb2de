import { explainChecks } from "../github/actions-endings.ts";
import { type Check, type Checks, readChecks, readJobLog } from "../github/checks.ts";
import type { GitHub } from "../github/client.ts";
import type { PullStatus } from "../github/pull-status.ts";
import { listChangedFiles } from "../github/pulls.ts";
import { type CiFailure, type CiState, NO_RESULTS } from "../model/feedback.ts";
import { admitTitle } from "../model/trust.ts";
import { failureSignature, parseCiLog } from "./parse-ci-log.ts";

const MOST_FAILURES = 5;
/** A check may wait for a person, or for a runner that never comes. */
export const PATIENCE_MS = 2 * 60 * 60_000;

/** What the checks on a pull request's head come to. While `isPatient`, a failure waits for the other checks. */
export async function readCiState(
  github: GitHub,
  repo: string,
  pull: PullStatus,
  { checks: listed, isPartial }: Checks,
  isPatient: boolean,
): Promise<CiState> {
  const checks = await blameWorkflowChanges(github, pull, await explainChecks(github, repo, pull.head, listed));
  const failed = checks.filter(({ state }) => state === "failed");
  const unfinished = namesOf(checks.filter(({ state }) => state === "pending"));
  if (failed.length === 0) return withoutResult(checks) ?? withoutFailure(pull, unfinished, isPartial);
  const waitFor = (running: string[]): CiState => ({
    kind: "failed-waiting",
    names: namesOf(failed),
    running,
    patienceMs: PATIENCE_MS,
  });
  if (isPatient && unfinished.length > 0) return waitFor(unfinished);
  const readOn = async (sha: string): Promise<Check[]> => {
    const all = (await readChecks(github, repo, sha)).checks;
    const namesakes = all.filter(({ name }) => failed.some((check) => check.name === name));
    return [...all.filter((it) => !namesakes.includes(it)), ...(await explainChecks(github, repo, sha, namesakes))];
  };
  const onBase = pull.baseTip ? await readOn(pull.baseTip.sha) : [];
  if (isPatient && failed.some((check) => hasStateIn("pending", check, onBase))) return waitFor([]);
  const own = failed
    .filter((check) => !hasStateIn("failed", check, onBase))
    .sort((a, b) => a.name.localeCompare(b.name));
  if (own.length === 0) return { kind: "base-fails", names: namesOf(failed) };
  const hasMoved = pull.baseTip !== null && pull.baseAtPush !== pull.baseTip.sha;
  const earlier = hasMoved ? await readOn(pull.baseAtPush) : [];
  if (own.every((check) => hasStateIn("failed", check, earlier))) return { kind: "base-mended", names: namesOf(own) };
  const failures: CiFailure[] = [];
  for (const check of own.slice(0, MOST_FAILURES)) failures.push(await readFailure(github, repo, check));
  return { kind: "failed", failures, signature: failureSignature(failures), unfinished };
}

/** A workflow that cannot start is the pull request's own failure, if it changed one. */
async function blameWorkflowChanges(github: GitHub, pull: PullStatus, checks: Check[]): Promise<Check[]> {
  if (!checks.some(({ state }) => state === "startup-failure")) return checks;
  const files = await listChangedFiles(github, pull.id);
  if (!files.some((path) => path.startsWith(".github/workflows/"))) return checks;
  const summary = "GitHub could not start the workflow. Look for a mistake in the changes under .github/workflows/.";
  return checks.map((check) => (check.state === "startup-failure" ? { ...check, state: "failed", summary } : check));
}

function withoutResult(checks: readonly Check[]): CiState | null {
  for (const cause of NO_RESULTS) {
    const same = checks.filter(({ state }) => state === cause);
    if (same[0])
      return { kind: "no-result", cause, names: namesOf(same), why: admitTitle(same[0].summary.slice(0, 500)) };
  }
  return null;
}

function withoutFailure({ checks }: PullStatus, unfinished: readonly string[], isPartial: boolean): CiState {
  if (unfinished.length > 0) return { kind: "running" };
  // A check that the token cannot see may be what keeps GitHub's own state from being a success.
  return isPartial && checks !== "SUCCESS" ? { kind: "summary-only" } : { kind: "passed" };
}

async function readFailure(github: GitHub, repo: string, { name, job, summary }: Check): Promise<CiFailure> {
  const log = job && (await readJobLog(github, repo, job.id));
  const output = log
    ? [parseCiLog(log), parseCiLog(summary).slice(0, 500)].filter(Boolean).join("\n")
    : parseCiLog(summary);
  return { name: admitTitle(name), output, ...(!log && { lacksLog: true }), ...(job && { job }) };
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
