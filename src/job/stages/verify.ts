import { hasUnpushed, mergeMessage, type Verification, verificationOf } from "../../model/branch.ts";
import { asAgentRound } from "../../model/feedback.ts";
import { type Job, lastSessionAs, withBranch, withFeedback } from "../../model/job.ts";
import type { WorkOutcome } from "../../model/outcome.ts";
import { describeFailure, listSandboxCauses, missingProgramError, setupError } from "../../workspace/failure.ts";
import { isAncestor, mergeBase } from "../../workspace/history.ts";
import { mergeCommits } from "../../workspace/merge.ts";
import type { RepoRuntime } from "../../workspace/repo-runtime.ts";
import { type Checkout, type Trial, tryCommit } from "../../workspace/trials.ts";
import { ScopedError } from "../failures/failure-scope.ts";
import { withKeptHead } from "./keep-head.ts";
import { outOfBudgetOutcome } from "./plan-outcome.ts";
import { withPortLock } from "./port-lock.ts";
import { prepareTestRuns } from "./run-tests.ts";

/** The exit code with which a shell says that it found no such program. */
const NOT_FOUND = 127;

/** Runs `verify` on a fresh checkout of the commit to be pushed. A failure of the job's own gets one repair. */
export async function verifyWork(unverified: Job, outcome: WorkOutcome, repo: RepoRuntime): Promise<Job> {
  const command = repo.config.verify;
  const verification = command ? await verifyWithTestRuns(unverified, command, repo) : null;
  const job = withBranch(unverified, { verification });
  const merged = job.branch.verification?.kind === "base-fails" && (await withMendedBase(job, repo));
  if (merged) return { ...merged, stage: { kind: "check", outcome } };
  if (job.branch.verification?.kind !== "failed" || !mayRepair(job, outcome))
    return { ...job, stage: { kind: "evidence", outcome } };
  const { feedback } = job.spec;
  const counted = feedback ? withFeedback(job, { ...feedback, settles: feedback.settles.map(asAgentRound) }) : job;
  return { ...counted, stage: { kind: "attempt", role: { kind: "repair", outcome } } };
}

function mayRepair(job: Job, outcome: WorkOutcome): boolean {
  if (outcome.kind !== "finished" || lastSessionAs("repair", job) || outOfBudgetOutcome(job)) return false;
  const { feedback } = job.spec;
  if (!feedback) return true;
  // A revision that only answered has broken nothing.
  if (!hasUnpushed(job.branch)) return false;
  return !feedback.conflict || feedback.conflict.mayUseAgent || feedback.items.length > 0;
}

/** If the base passes by now, the job with that base merged in. Null if it still fails, or conflicts. */
async function withMendedBase(job: Job, repo: RepoRuntime): Promise<Job | null> {
  const { mirror, identity, config } = repo;
  const { head, diffBase } = job.branch;
  if (await isAncestor(mirror, diffBase, head)) return null;
  const merge = await mergeCommits(mirror, {
    ours: head,
    theirs: diffBase,
    message: mergeMessage(job.branch),
    identity,
  });
  if (merge.kind === "conflict") return null;
  const isMended = await withPortLock("verify", repo, () => passes(job, diffBase, config.verify, repo));
  return isMended ? withKeptHead(job, merge.sha, mirror) : null;
}

async function verifyWithTestRuns(job: Job, command: string, repo: RepoRuntime): Promise<Verification> {
  const checkout = checkoutAt(job, job.branch.head);
  const { kept, run } = await prepareTestRuns(job, checkout, command, repo);
  const tryOnce = (): Promise<Trial> => kept?.tryFirst(command) ?? tryCommit(repo, checkout, command);
  try {
    const verification = await verify(job, command, tryOnce, repo);
    return verification.kind === "passed" ? { ...verification, ...(await run()) } : verification;
  } finally {
    await kept?.remove();
  }
}

/** Throws when there is no verdict to be had, as while `setup` fails on the base too. The stage is then tried again later. */
async function verify(
  job: Job,
  command: string,
  tryOnce: () => Promise<Trial>,
  repo: RepoRuntime,
): Promise<Verification> {
  const about = { command, sha: job.branch.head };
  const first = await withPortLock("verify", repo, () => tryHead(job, tryOnce, repo));
  if (first.kind === "passed") {
    // A repair that committed nothing leaves the very commit that failed before.
    const earlier = verificationOf(job.branch);
    if (earlier?.kind === "failed" && earlier.command === command) return { ...earlier, kind: "passed", isFlaky: true };
    return { kind: "passed", ...about, how: "", output: "" };
  }
  const failed = { ...about, how: describeFailure(first.failure), output: first.failure.output };
  if (first.kind === "not-run")
    return {
      kind: "failed",
      ...failed,
      command: first.failure.command,
      how: `${first.failure.key} failed, ${failed.how}`,
    };
  return withPortLock("exclusive", repo, async () => {
    if (await passes(job, about.sha, command, repo)) return { kind: "passed", ...failed, isFlaky: true };
    if (!(await isFaultOfBase(job, command, repo))) return { kind: "failed", ...failed };
    if (first.failure.exitCode === NOT_FOUND) throw new ScopedError("repo", missingProgramError(first.failure));
    const mayBeSandbox = listSandboxCauses(first.failure).length > 0;
    return { kind: "base-fails", ...failed, mayBeSandbox, ...(job.branch.below && { isStacked: true }) };
  });
}

/**
 * If `setup` fails on the head, the cause may be an outage or the branch. So `setup` is run on the base, which throws if
 * it fails too, and then on the head again. A result of `not-run` therefore means that the branch breaks `setup`.
 */
async function tryHead(job: Job, tryOnce: () => Promise<Trial>, repo: RepoRuntime): Promise<Trial> {
  const trial = await tryOnce();
  if (trial.kind !== "not-run") return trial;
  await passes(job, await forkOf(job, repo), null, repo);
  return tryOnce();
}

async function isFaultOfBase(job: Job, command: string, repo: RepoRuntime): Promise<boolean> {
  const fork = await forkOf(job, repo);
  // Twice, since the base can fail by chance too, and would then excuse a broken change.
  if ((await passes(job, fork, command, repo)) || (await passes(job, fork, command, repo))) return false;
  // If the branch passed on this same base before the job, it had mended the base, and the job has broken it again.
  const { startTip, head } = job.branch;
  const hadSameBase = startTip !== null && startTip !== head && (await isAncestor(repo.mirror, fork, startTip));
  return !hadSameBase || (await tryAt(job, startTip, command, repo)).kind !== "passed";
}

/** The part of the base that the branch contains. */
async function forkOf({ branch: { head, diffBase } }: Job, { mirror }: RepoRuntime): Promise<string> {
  return (await mergeBase(mirror, head, diffBase)) ?? diffBase;
}

/** Throws if `setup` fails. */
async function passes(job: Job, commit: string, command: string | null, repo: RepoRuntime): Promise<boolean> {
  const trial = await tryAt(job, commit, command, repo);
  if (trial.kind === "not-run") throw new ScopedError("repo", setupError(trial.failure));
  return trial.kind === "passed";
}

function tryAt(job: Job, start: string, command: string | null, repo: RepoRuntime): Promise<Trial> {
  return tryCommit(repo, checkoutAt(job, start), command);
}

function checkoutAt({ id, branch }: Job, start: string): Checkout {
  const name = `${id}-${start === branch.head ? "verify" : "base"}`;
  return { name, branch: branch.name, start, base: branch.target };
}
