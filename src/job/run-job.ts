import { join } from "node:path";
import type { Agent } from "../agent/agent.ts";
import type { Subject } from "../github/subject.ts";
import { attemptId, type Job, type Outcome } from "../model/job.ts";
import type { Store } from "../store/database.ts";
import { saveJob } from "../store/jobs.ts";
import type { Workshop } from "../workspace/repo-runtime.ts";
import { removeWorkspace } from "../workspace/workspace.ts";
import { endJob } from "./end-job.ts";
import { announceIssue } from "./stages/announce-issue.ts";
import { announceRevision } from "./stages/announce-revision.ts";
import { type Metering, runAttempt } from "./stages/attempt.ts";
import { checkWork } from "./stages/check.ts";
import { collect, recoverSession } from "./stages/collect.ts";
import { exhaustion } from "./stages/plan-outcome.ts";
import { planWithdrawal } from "./stages/plan-publication.ts";
import { Poster } from "./stages/poster.ts";
import { type Destination, pushWork, readSubjectOf, withdrawn } from "./stages/push.ts";
import { verifyWork } from "./stages/verify.ts";

export interface JobTools extends Metering {
  workshop: Workshop;
  agent: Agent;
  to: Destination;
}

/** The owner would have to push during each of this many steps' verifications. */
const MOST_STEPS = 40;

/**
 * Takes a job from its stage as far as it can go, saving it after each step. It runs at most one attempt, as its first
 * step, so a repair goes back through the plan and the gate.
 */
export async function runJob(first: Job, tools: JobTools): Promise<Job> {
  let job = first;
  let removal: Promise<void> | undefined;
  try {
    for (let steps = 0; steps < MOST_STEPS; steps++) {
      const next = await step(job, tools);
      if (!next) return job;
      const finished = job;
      job = save({ ...next, setback: null }, tools);
      // Only now are its commits both in the mirror and on record.
      if (finished.stage.kind === "collect") removal = discardWorkspace(finished, tools.workshop);
      if (job.stage.kind === "ended" || job.stage.kind === "attempt") return job;
    }
  } finally {
    await removal;
  }
  throw new Error(`The branch ${job.branch} keeps changing on GitHub.`);
}

/** Runs beside the job's next steps. What cannot be removed is left to the next run's tidying, which reports it. */
function discardWorkspace(job: Job, { workspaces }: Workshop): Promise<void> {
  return removeWorkspace(join(workspaces, attemptId(job))).catch(() => {});
}

function save(job: Job, { store, now, to, workshop }: JobTools): Job {
  if (job.stage.kind === "ended")
    return endJob(store, job, job.stage, { ...to.place.repo, mirror: workshop.mirror.dir }, now());
  saveJob(store, job);
  return job;
}

/** The job after one step, or null if it has to wait. */
async function step(job: Job, tools: JobTools): Promise<Job | null> {
  const { workshop, agent, to, store, now } = tools;
  const { stage } = job;
  switch (stage.kind) {
    case "attempt":
      return attempt(job, stage.repairOf, tools);
    case "running":
      return recoverSession(job, stage, workshop, store, now());
    case "collect":
      return collect(job, stage, workshop, agent, store, now());
    case "check":
      return checkWork(job, stage.outcome, workshop);
    case "verify":
      return workshop.signal.aborted ? null : verifyWork(job, stage.outcome, workshop, agent.config);
    case "push": {
      if (workshop.signal.aborted) return null;
      const subject = await readSubjectOf(job, to);
      const pushed = await pushWork(job, stage, subject, to, workshop, store);
      return pushed?.stage.kind === "announce"
        ? announce(saved(store, pushed), pushed.stage.outcome, subject, tools)
        : pushed;
    }
    case "announce":
      return announce(job, stage.outcome, await readSubjectOf(job, to), tools);
    case "ended":
      return job.endedAt === null ? job : null;
  }
}

async function attempt(job: Job, repairOf: Outcome | null, tools: JobTools): Promise<Job> {
  const { workshop, agent, to } = tools;
  const why = repairOf && planWithdrawal(job, await readSubjectOf(job, to), to.place);
  if (why) return withdrawn(job, why);
  const spent = exhaustion(job, agent.config);
  return spent
    ? { ...job, stage: { kind: "check", outcome: repairOf ?? spent } }
    : runAttempt(job, repairOf, workshop, agent, tools);
}

function announce(job: Job, outcome: Outcome, subject: Subject, { to, workshop }: JobTools): Promise<Job> {
  const poster = new Poster(job, subject, to, workshop.secrets);
  return job.feedback
    ? announceRevision(job, job.feedback, outcome, subject, to, poster)
    : announceIssue(job, outcome, subject, to, poster);
}

function saved(store: Store, job: Job): Job {
  saveJob(store, job);
  return job;
}
