// A fresh session reads the finished work once, and another may fix what it found. Neither can hold the pull request back.

import { type Verification, verificationOf } from "../../model/branch.ts";
import { isInSecondLook, type Job, lastSessionAs, type SecondLook } from "../../model/job.ts";
import type { WorkOutcome } from "../../model/outcome.ts";
import { renderReason } from "../../posts/render-outcome.ts";
import { safeInline } from "../../text/escape.ts";

type Fixing = Extract<SecondLook, { kind: "fixing" }>;

const FINISHED: WorkOutcome = { kind: "finished" };

/** For a job at the stage `evidence`: the job at the next session that is due, or else still at that stage. */
export function planSecondLook(job: Job, outcome: WorkOutcome, isEnabled: boolean): Job {
  const { secondLook } = job;
  if (secondLook?.kind === "looking") return afterLook(job, secondLook.sha);
  if (secondLook?.kind === "fixing") return afterFix(job, secondLook);
  if (secondLook || !isEnabled || job.spec.kind !== "implement" || outcome.kind !== "finished") return job;
  if (!isPassOrNone(verificationOf(job.branch)))
    return { ...job, secondLook: { kind: "not-run", why: "The work had not passed `verify`." } };
  return {
    ...job,
    secondLook: { kind: "looking", sha: job.branch.head },
    stage: { kind: "attempt", role: { kind: "second-look", outcome } },
  };
}

function afterLook(job: Job, sha: string): Job {
  const session = lastSessionAs("second-look", job);
  const findings = session?.report?.findings?.filter(({ problem }) => problem.trim());
  if (!findings) return { ...job, secondLook: { kind: "not-run", why: renderReason(session?.outcome ?? FINISHED) } };
  if (!findings.some(({ fix }) => fix))
    return { ...job, secondLook: { kind: "done", sha, fixed: [], left: findings, whyNotFixed: "" } };
  return {
    ...job,
    secondLook: { kind: "fixing", sha, findings, passed: job.branch },
    stage: { kind: "attempt", role: { kind: "fix", outcome: FINISHED } },
  };
}

function afterFix(job: Job, { findings }: Fixing): Job {
  const [fixed, left] = [findings.filter(({ fix }) => fix), findings.filter(({ fix }) => !fix)];
  return { ...job, secondLook: { kind: "done", sha: job.branch.head, fixed, left, whyNotFixed: "" } };
}

/** Call after each stage. Once a fix has failed in any way, the job goes on with the version that passed before it. */
export function withoutFailedFix(job: Job): Job {
  if (job.secondLook?.kind !== "fixing") return job;
  const failure = describeFailedFix(job, job.secondLook);
  return failure ? withoutFix(job, job.secondLook, failure) : job;
}

/** Null while the fix is under way, and if it has worked. */
function describeFailedFix(job: Job, fixing: Fixing): string | null {
  const { stage } = job;
  const failedVerify = "The fix failed `verify`, and was dropped.";
  switch (stage.kind) {
    case "attempt":
      return stage.role.kind === "repair" ? failedVerify : null;
    case "check":
      return describeFailedSession(job, fixing);
    case "evidence":
      if (!isPassOrNone(verificationOf(job.branch))) return failedVerify;
      return stage.outcome.kind === "finished" ? null : "The fix undid the whole change, and was dropped.";
    // Only work that must not be pushed comes here without passing through `evidence`.
    case "push":
      return "The fix could not be pushed, and was dropped.";
    default:
      return null;
  }
}

function describeFailedSession(job: Job, { findings, passed }: Fixing): string | null {
  const { report, outcome = FINISHED } = lastSessionAs("fix", job) ?? {};
  if (!report) return `The fix was not finished. ${renderReason(outcome)}`;
  const toFix = findings.filter(({ fix }) => fix);
  // With no commit, a new description counts as the fix only for a single finding that names no line of code.
  const isReworded = report.description !== undefined && toFix.length === 1 && !toFix[0]?.line;
  if (report.outcome === "done" && (job.branch.head !== passed.head || isReworded)) return null;
  return `Nothing was fixed. The agent said: ${safeInline(report.question ?? report.summary, 400)}`;
}

function withoutFix(job: Job, { sha, findings, passed }: Fixing, whyNotFixed: string): Job {
  return {
    ...job,
    branch: passed,
    secondLook: { kind: "done", sha, fixed: [], left: findings, whyNotFixed },
    stage: { kind: "check", outcome: FINISHED },
  };
}

/** The job as it goes on when the second look or its fix cannot be had. `why` is a sentence of Markdown that is safe to post. */
export function withoutSecondLook(job: Job, why: string): Job {
  if (!isInSecondLook(job)) return job;
  if (job.secondLook?.kind === "fixing") return withoutFix(job, job.secondLook, `No fix could be made. ${why}`);
  return { ...job, secondLook: { kind: "not-run", why }, stage: { kind: "check", outcome: FINISHED } };
}

/** There is no verification in a repo without `verify`. */
function isPassOrNone(verification: Verification | null): boolean {
  return verification === null || verification.kind === "passed";
}
