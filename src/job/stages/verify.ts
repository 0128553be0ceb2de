import { hasUnpushed, type Verification } from "../../model/branch.ts";
import { asAgentRound } from "../../model/feedback.ts";
import { type Job, lastSessionAs, withBranch, withFeedback } from "../../model/job.ts";
import type { WorkOutcome } from "../../model/outcome.ts";
import { isAncestor, mergeBase } from "../../workspace/history.ts";
import { describeFailure, type RepoRuntime, setupError, type Trial, tryCommit } from "../../workspace/repo-runtime.ts";
import { ScopedError } from "./failure-scope.ts";
import { outOfBudgetOutcome } from "./plan-outcome.ts";
import { takeTurn } from "./turns.ts";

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
  const first = await takeTurn("check", repo.id, () => tryHead(job, command, repo));
  if (first.kind === "passed") return { kind: "passed", ...about, how: "", output: "" };
  const failed = { ...about, how: describeFailure(first.failure), output: first.failure.output };
  if (first.kind === "not-run") return { kind: "failed", ...failed, how: `setup failed, ${failed.how}` };
  return takeTurn("alone", repo.id, async () => {
    if (await passes(job, about.sha, command, repo)) return { kind: "passed", ...failed, isFlaky: true };
    return { kind: (await isFaultOfBase(job, command, repo)) ? "base-fails" : "failed", ...failed };
  });
}

/** `not-run` means here that the branch itself breaks `setup`: it fails before and after a pass on the base. */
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
  // A branch that had mended the base is held to that.
  const { startTip, head } = job.branch;
  const hadSameBase = startTip !== null && startTip !== head && (await isAncestor(repo.mirror, fork, startTip));
  return !hadSameBase || !(await passes(job, startTip, command, repo));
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
