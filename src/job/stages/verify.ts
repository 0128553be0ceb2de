import { hasUnpushed, type Verification } from "../../model/branch.ts";
import { asAgentRound } from "../../model/feedback.ts";
import { type Job, lastSessionAs, withBranch, withFeedback } from "../../model/job.ts";
import type { WorkOutcome } from "../../model/outcome.ts";
import { isAncestor, mergeBase } from "../../workspace/history.ts";
import { describeFailure, type RepoRuntime, setupError, type Trial, tryCommit } from "../../workspace/repo-runtime.ts";
import { ScopedError } from "../failure-scope.ts";
import { withPortLock } from "../port-lock.ts";
import { outOfBudgetOutcome } from "./plan-outcome.ts";

/** Runs `verify` on a fresh checkout of the commit to be pushed. A failure of the job's own gets one repair. */
export async function verifyWork(unverified: Job, outcome: WorkOutcome, repo: RepoRuntime): Promise<Job> {
  const command = repo.config.verify;
  const job = withBranch(unverified, { verification: command ? await verify(unverified, command, repo) : null });
  if (job.branch.verification?.kind !== "failed" || !mayRepair(job, outcome))
    return { ...job, stage: { kind: "push", outcome, push: true } };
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

/** Throws when there is no verdict to be had, as while `setup` fails on the base too. The stage is then tried again later. */
async function verify(job: Job, command: string, repo: RepoRuntime): Promise<Verification> {
  const about = { command, sha: job.branch.head };
  const first = await withPortLock("verify", repo.id, () => tryHead(job, command, repo));
  if (first.kind === "passed") return { kind: "passed", ...about, how: "", output: "" };
  const failed = { ...about, how: describeFailure(first.failure), output: first.failure.output };
  if (first.kind === "not-run") return { kind: "failed", ...failed, how: `setup failed, ${failed.how}` };
  return withPortLock("exclusive", repo.id, async () => {
    if (await passes(job, about.sha, command, repo)) return { kind: "passed", ...failed, isFlaky: true };
    return { kind: (await isFaultOfBase(job, command, repo)) ? "base-fails" : "failed", ...failed };
  });
}

/**
 * If `setup` fails on the head, the cause may be an outage or the branch. So `setup` is run on the base, which throws if
 * it fails too, and then on the head again. A result of `not-run` therefore means that the branch breaks `setup`.
 */
async function tryHead(job: Job, command: string, repo: RepoRuntime): Promise<Trial> {
  const trial = await tryAt(job, job.branch.head, command, repo);
  if (trial.kind !== "not-run") return trial;
  await passes(job, await forkOf(job, repo), null, repo);
  return tryAt(job, job.branch.head, command, repo);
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

function tryAt({ id, branch }: Job, start: string, command: string | null, repo: RepoRuntime): Promise<Trial> {
  const name = `${id}-${start === branch.head ? "verify" : "base"}`;
  return tryCommit(repo, { name, branch: branch.name, start, base: branch.target }, command);
}
