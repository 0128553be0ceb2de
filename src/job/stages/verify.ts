import { type Verification, verificationOf } from "../../model/branch.ts";
import { asAgentRound } from "../../model/feedback.ts";
import { type Job, lastSessionAs, withBranch, withFeedback } from "../../model/job.ts";
import type { WorkOutcome } from "../../model/outcome.ts";
import { mergeBase } from "../../workspace/history.ts";
import { describeFailure, type Failure, type RepoRuntime, tryCommit } from "../../workspace/repo-runtime.ts";
import { outOfBudgetOutcome } from "./plan-outcome.ts";

/** Runs `verify` on a fresh checkout of the commit to be pushed. A failure of the job's own gets one repair. */
export async function verifyWork(unverified: Job, outcome: WorkOutcome, repo: RepoRuntime): Promise<Job> {
  const command = repo.config.verify;
  const wasRepaired = lastSessionAs("repair", unverified) !== undefined;
  // A repair that made no commit leaves nothing new to run.
  const known = wasRepaired ? verificationOf(unverified.branch) : null;
  const verification = known ?? (command ? await verify(unverified, command, repo) : null);
  const job = withBranch(unverified, { verification });
  const { feedback } = job.spec;
  const mayUseAgent = !feedback?.conflict || feedback.conflict.mayUseAgent || feedback.items.length > 0;
  const mayRepair = !wasRepaired && outcome.kind === "finished" && !outOfBudgetOutcome(job) && mayUseAgent;
  if (verification?.kind !== "failed" || !mayRepair) return { ...job, stage: { kind: "push", outcome, push: true } };
  const counted = feedback ? withFeedback(job, { ...feedback, settles: feedback.settles.map(asAgentRound) }) : job;
  return { ...counted, stage: { kind: "attempt", role: { kind: "repair", outcome } } };
}

async function verify({ id, branch }: Job, command: string, repo: RepoRuntime): Promise<Verification> {
  const { head, target, diffBase } = branch;
  const runOn = (start: string, name: string): Promise<Failure | null> =>
    tryCommit(repo, { name: `${id}-${name}`, branch: branch.name, start, base: target }, command);
  const failure = await runOn(head, "verify");
  if (!failure) return { kind: "passed", command, sha: head, how: "", output: "" };
  // The part of the base that the branch contains is the one to compare with.
  const onBase = await runOn((await mergeBase(repo.mirror, head, diffBase)) ?? diffBase, "base");
  const how = failure.command === command ? describeFailure(failure) : `setup failed, ${describeFailure(failure)}`;
  return { kind: onBase ? "base-fails" : "failed", command, sha: head, how, output: failure.output };
}
