// What follows when a task throws: a wait and another try, and in the end `needs-attention`.

import { ensureLabels } from "../github/labels.ts";
import type { Subject } from "../github/subject.ts";
import { hasUnpushed } from "../model/branch.ts";
import { failureEvent } from "../model/event.ts";
import { ended, type Job, type Role, type Stage } from "../model/job.ts";
import { labelChange } from "../model/labels.ts";
import type { Outcome, WorkOutcome } from "../model/outcome.ts";
import { issueOf, type Task } from "../model/task.ts";
import type { RunContext } from "../observe/context.ts";
import { pullOf } from "../plan/plan-publication.ts";
import { issueBackoff } from "../store/backoffs.ts";
import { saveEvent } from "../store/events.ts";
import { readJob, saveJob } from "../store/jobs.ts";
import type { Store } from "../store/records.ts";
import { describeError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { endJob, reportRepoFailure } from "./end-job.ts";
import { backoffAfter, hasNoTriesLeft, originalError, type Scope, scopeOf } from "./failures/failure-scope.ts";
import { announce } from "./stages/announce.ts";
import { afterInterruption } from "./stages/collect.ts";
import { readSubjectOf } from "./stages/poster.ts";

/** How far a task has got, which decides what its failure holds. */
export interface TaskState {
  repo: RepoRuntime | null;
  job: Job | null;
}

interface Failure {
  scope: Exclude<Scope, "run">;
  /** Plain text with no secret in it. */
  message: string;
}

const STEPS: Record<Stage["kind"], string> = {
  attempt: "prepare the workspace",
  running: "read the agent's result",
  collect: "save the agent's work, which is still in its workspace",
  check: "check the commits",
  verify: "run `verify`",
  evidence: "gather the evidence",
  push: "publish the work",
  announce: "report the result",
  ended: "record the result",
};

export async function failTask(task: Task, { job, repo }: TaskState, failure: Failure, run: RunContext): Promise<void> {
  const saved = job && readJob(run.store, job.id);
  if (!job || !repo || saved?.endedAt) return failWithoutJob(task, failure, run);
  if (!saved && failure.scope === "repo" && job.stage.kind === "attempt")
    return failFirstWorkspace(job, job.stage.role, failure, run, repo);
  return failStage(saved ?? job, failure, run, repo);
}

/** The repo or the issue waits, with a growing delay, and the owner is told once. */
function failWithoutJob(task: Task, { scope, message }: Failure, { store, now }: RunContext): void {
  const detail = safeInline(message);
  // A hold on the repo would not keep an unfinished job from being resumed at once.
  if (scope === "repo" && task.kind !== "resume") reportRepoFailure(store, task.repo, detail, now());
  else {
    const record = issueBackoff.of(task.repo.id, issueOf(task));
    const backoff = backoffAfter(record.read(store), scope, detail, now());
    const event = failureEvent(task.repo, task, `${detail} It will be tried again.`);
    record.write(store, backoff);
    saveEvent(store, { key: `issue/${task.repo.id}/${task.number}/${backoff.since}`, at: now(), event });
  }
}

/** A workspace that cannot be prepared on the base counts like an agent that could not start. */
function failFirstWorkspace(job: Job, role: Role, { message }: Failure, run: RunContext, repo: RepoRuntime): void {
  const next = afterInterruption(job, role, { kind: "not-started", detail: message }, run, repo);
  if (next.stage.kind === "ended") endJob(run.store, next, next.stage, repo, run.now());
  else saveJob(run.store, next);
}

/** The job tries the same stage again later, or is parked if it has had its tries. The owner is told once for each job. */
async function failStage(job: Job, { scope, message }: Failure, run: RunContext, repo: RepoRuntime): Promise<void> {
  const { store, now } = run;
  const { issue: number, title, isProbe } = job.spec;
  const problem = `ralph could not ${STEPS[job.stage.kind]}. ${safeInline(message)}`;
  const detail = hasUnpushed(job.branch) || job.sessions.length > 0 ? `Its work is saved, but ${problem}` : problem;
  const backoff = backoffAfter(job.backoff, scope, detail, now());
  const failed = { ...job, backoff };
  const event = failureEvent(repo, { number, title }, `${detail} It will be tried again.`);
  store.transaction(() => {
    saveJob(store, failed);
    if (!isProbe) saveEvent(store, { key: `${job.id}/failing`, at: now(), event });
  })();
  const holdsRepo = scope === "permission";
  if (!hasNoTriesLeft(backoff) && !(isProbe && holdsRepo)) return;
  const outcome: Outcome = { kind: "stuck", detail: problem, intended: intendedAt(job.stage), holdsRepo };
  await park(failed, outcome, run, repo).catch((error: unknown) => {
    if (scopeOf(error, run.paths) === "run") throw originalError(error);
    run.log.error(`${repo.name}#${number} could not be parked, and will be tried again: ${describeError(error)}`);
  });
}

function intendedAt(stage: Stage): WorkOutcome | null {
  return stage.kind === "announce" || stage.kind === "ended" || !("outcome" in stage) ? null : stage.outcome;
}

async function park(job: Job, outcome: Outcome, { store, now }: RunContext, repo: RepoRuntime): Promise<void> {
  const subject = await readSubjectOf(job, repo);
  const parked = await announceOrLabel(job, outcome, subject, repo, store);
  if (parked.stage.kind === "ended") endJob(store, parked, parked.stage, repo, now());
}

/** If it is the comment that GitHub refuses, the label alone has to do. The digest and an alert then give the reason. */
async function announceOrLabel(
  job: Job,
  outcome: Outcome,
  subject: Subject,
  repo: RepoRuntime,
  store: Store,
): Promise<Job> {
  if (job.stage.kind !== "announce") {
    const announcing: Job = { ...job, stage: { kind: "announce", outcome } };
    saveJob(store, announcing);
    return announce(announcing, outcome, subject, repo);
  }
  const target = job.spec.kind === "revise" ? pullOf(job, subject, repo.viewer) : subject.issue;
  if (target) await ensureLabels(repo.github, repo.name, target, labelChange("needs_attention", repo.labels));
  return ended(job, outcome);
}
