import type { AgentConfig } from "../../config/config.ts";
import { asAgentRound } from "../../model/feedback.ts";
import { type Job, type Outcome, type Verification, verificationOf } from "../../model/job.ts";
import { mergeBase } from "../../workspace/history.ts";
import { describeFailure, type Failure, tryCommit, type Workshop } from "../../workspace/repo-runtime.ts";
import { exhaustion } from "./plan-outcome.ts";

/** Runs `verify` on a fresh checkout of the commit to be pushed. A failure of the job's own gets one repair. */
export async function verifyWork(
  unverified: Job,
  outcome: Outcome,
  workshop: Workshop,
  agent: AgentConfig,
): Promise<Job> {
  const command = workshop.config.verify;
  // A repair that made no commit leaves nothing new to run.
  const known = unverified.repair === null ? null : verificationOf(unverified);
  const job = { ...unverified, verification: known ?? (command ? await verify(unverified, command, workshop) : null) };
  const mayRepair = job.repair === null && outcome.kind === "finished" && !exhaustion(job, agent) && mayUseAgent(job);
  if (job.verification?.kind !== "failed" || !mayRepair)
    return { ...job, stage: { kind: "push", outcome, push: true } };
  const feedback = job.feedback && { ...job.feedback, settles: job.feedback.settles.map(asAgentRound) };
  return { ...job, feedback, stage: { kind: "attempt", repairOf: outcome } };
}

function mayUseAgent({ feedback }: Job): boolean {
  return !feedback?.conflict || feedback.conflict.mayUseAgent || feedback.items.length > 0;
}

async function verify({ id, branch, head, base }: Job, command: string, workshop: Workshop): Promise<Verification> {
  const runOn = (start: string, name: string): Promise<Failure | null> =>
    tryCommit(workshop, { name: `${id}-${name}`, branch, start, base }, command);
  const failure = await runOn(head, "verify");
  if (!failure) return { kind: "passed", command, sha: head, how: "", output: "" };
  // The part of the base that the branch contains is the one to compare with.
  const onBase = await runOn((await mergeBase(workshop.mirror, head, base.sha)) ?? base.sha, "base");
  const how = failure.command === command ? describeFailure(failure) : `setup failed, ${describeFailure(failure)}`;
  return { kind: onBase ? "base-fails" : "failed", command, sha: head, how, output: failure.output };
}
