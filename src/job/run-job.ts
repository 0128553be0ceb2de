import { join } from "node:path";
import type { SessionEvent } from "../agent/api/session.ts";
import { isInSecondLook, type Job, latestSessionId, type StageOf, withBlocked } from "../model/job.ts";
import { stopped } from "../model/outcome.ts";
import type { RunContext } from "../observe/context.ts";
import { saveJob } from "../store/jobs.ts";
import { describeError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { removeWorkspace } from "../workspace/workspace.ts";
import { endJob } from "./end-job.ts";
import { originalError, scopeOf } from "./failures/failure-scope.ts";
import { announce } from "./stages/announce.ts";
import { attempt, recoverSession } from "./stages/attempt.ts";
import { checkWork } from "./stages/check.ts";
import { collect } from "./stages/collect.ts";
import { gatherEvidence } from "./stages/evidence.ts";
import { withoutFailedFix, withoutSecondLook } from "./stages/plan-second-look.ts";
import { readSubjectOf } from "./stages/poster.ts";
import { pushWork } from "./stages/push.ts";
import { verifyWork } from "./stages/verify.ts";

/** Parks the job if the branch keeps moving. Only a push during every verification gets this far. */
const MOST_STEPS = 40;

/**
 * Takes a job from its stage as far as it can go, saving it after each. It runs at most one session, as its first step,
 * so a repair or a second look goes back through the plan and the gate.
 */
export async function runJob(
  first: Job,
  run: RunContext,
  repo: RepoRuntime,
  onEvent: (event: SessionEvent) => void,
): Promise<Job> {
  let job = first;
  let removal: Promise<void> | undefined;
  try {
    for (let steps = 0; ; steps++) {
      if (steps > MOST_STEPS && job.stage.kind === "check")
        job = { ...job, stage: { kind: "push", outcome: stopped("diverged"), push: false } };
      const next = await runStage(job, run, repo, onEvent).catch((error: unknown) => afterError(job, error, run));
      if (!next) return job;
      const wasCollected = job.stage.kind === "collect";
      job = { ...withBlocked(withoutFailedFix(next), repo.blocked.take()), backoff: null };
      if (job.stage.kind === "ended") job = endJob(run.store, job, job.stage, repo, run.now());
      else saveJob(run.store, job);
      // Only now are its commits both in the mirror and on record. The removal runs beside the next stages, and what it
      // cannot remove is left to the next run's tidying, which reports it.
      if (wasCollected) removal = removeWorkspace(join(repo.workspaces, latestSessionId(job))).catch(() => {});
      if (job.stage.kind === "ended" || job.stage.kind === "attempt") return job;
    }
  } finally {
    await removal;
  }
}

/** An error during the second look or its fix costs only that. Any other is thrown on. */
function afterError(job: Job, error: unknown, { signal, paths, secrets }: RunContext): Job {
  // Findings that have been made are never dropped, so the step after the look is tried again like any other.
  const hasLooked = job.secondLook?.kind === "looking" && "outcome" in job.stage;
  if (!isInSecondLook(job) || hasLooked || signal.aborted || scopeOf(error, paths) === "run") throw error;
  return withoutSecondLook(job, safeInline(secrets.redact(describeError(originalError(error))), 300));
}

/** The job at its next stage, or null if it has to wait. */
async function runStage(
  job: Job,
  run: RunContext,
  repo: RepoRuntime,
  onEvent: (event: SessionEvent) => void,
): Promise<Job | null> {
  const { stage } = job;
  switch (stage.kind) {
    case "attempt":
      return attempt(job, stage.role, run, repo, onEvent);
    case "running":
      return recoverSession(job, stage.role, run, repo);
    case "collect":
      return collect(job, stage, run, repo);
    case "check":
      return checkWork(job, stage.outcome, repo);
    case "verify":
      return run.signal.aborted ? null : verifyWork(job, stage.outcome, repo);
    case "evidence":
      return run.signal.aborted ? null : gatherEvidence(job, stage.outcome, run, repo);
    case "push":
      return run.signal.aborted ? null : pushAndAnnounce(job, stage, run, repo);
    case "announce":
      return announce(job, stage.outcome, await readSubjectOf(job, repo), repo);
    case "ended":
      return job.endedAt === null ? job : null;
  }
}

/** The two stages share one read of the issue and its pull request. */
async function pushAndAnnounce(
  job: Job,
  stage: StageOf<"push">,
  { store }: RunContext,
  repo: RepoRuntime,
): Promise<Job | null> {
  const subject = await readSubjectOf(job, repo);
  const pushed = await pushWork(job, stage, subject, repo, store);
  if (pushed?.stage.kind !== "announce") return pushed;
  saveJob(store, pushed);
  return announce(pushed, pushed.stage.outcome, subject, repo);
}
