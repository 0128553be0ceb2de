// What follows when a step of a job throws: a wait and another try, and in the end `needs-attention`.

import { ensureLabels } from "../github/labels.ts";
import type { Repo } from "../github/poll.ts";
import type { Subject } from "../github/subject.ts";
import { hasUnpushed } from "../model/branch.ts";
import { pausedEvent } from "../model/event.ts";
import { ended, type Job, type Stage } from "../model/job.ts";
import { labelChange } from "../model/labels.ts";
import type { Outcome, WorkOutcome } from "../model/outcome.ts";
import type { RunContext } from "../observe/context.ts";
import { pullOf } from "../plan/plan-publication.ts";
import { nextBackoff } from "../store/backoffs.ts";
import { saveEvent } from "../store/events.ts";
import { saveJob } from "../store/jobs.ts";
import type { Store } from "../store/records.ts";
import { describeError } from "../system/user-error.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { endJob } from "./end-job.ts";
import { announce } from "./stages/announce.ts";
import { originalError, type Scope, scopeOf } from "./stages/failure-scope.ts";
import { readSubjectOf } from "./stages/poster.ts";

export interface StepFailure {
  scope: Exclude<Scope, "run">;
  /** The error as Markdown that is safe to post. */
  detail: string;
}

/** The waits double from five minutes, so three tries take a quarter of an hour, and eight about nine hours. */
const MOST_TRIES: Record<StepFailure["scope"], number> = { issue: 3, outage: 8, repo: 8, rights: 8 };

const STEPS: Record<Stage["kind"], string> = {
  attempt: "prepare the workspace",
  running: "read the agent's result",
  collect: "save the agent's work, which is still in its workspace",
  check: "check the commits",
  verify: "run `verify`",
  push: "publish the work",
  announce: "report the result",
  ended: "record the result",
};

/** Stores a job's failure. The job tries the same stage again later, or is parked if it has had its tries. */
export async function failJob(
  job: Job,
  { scope, detail }: StepFailure,
  run: RunContext,
  repo: RepoRuntime,
): Promise<void> {
  const { store, now } = run;
  const holdsRepo = scope === "rights";
  const problem = `ralph could not ${STEPS[job.stage.kind]}. ${detail}`;
  const isLastTry = (job.backoff?.failures ?? 0) + 1 >= MOST_TRIES[scope];
  const failed = saveFailure(store, job, { problem, holdsRepo }, repo, now());
  if (!isLastTry && !(job.spec.isProbe && holdsRepo)) return;
  const outcome: Outcome = { kind: "stuck", detail: problem, intended: intendedAt(job.stage), holdsRepo };
  await park(failed, outcome, run, repo).catch((error: unknown) => {
    if (scopeOf(error, run.paths) === "run") throw originalError(error);
    run.log.error(
      `${repo.name}#${job.spec.issue} could not be parked, and will be tried again: ${describeError(error)}`,
    );
  });
}

/** The job with its next wait. The owner is told once for each job. */
function saveFailure(
  store: Store,
  job: Job,
  { problem, holdsRepo }: { problem: string; holdsRepo: boolean },
  repo: Repo,
  now: number,
): Job {
  const { issue: number, title } = job.spec;
  const detail = hasUnpushed(job.branch) || job.sessions.length > 0 ? `Its work is saved, but ${problem}` : problem;
  const failed = { ...job, backoff: { ...nextBackoff(job.backoff, detail, now), holdsRepo } };
  const event = pausedEvent(repo, { number, title }, `${detail} It will be tried again.`);
  store.transaction(() => {
    saveJob(store, failed);
    if (!job.spec.isProbe)
      saveEvent(store, { key: `${job.id}/failing`, at: now, event: { ...event, isFailure: true } });
  })();
  return failed;
}

function intendedAt(stage: Stage): WorkOutcome | null {
  return stage.kind === "check" || stage.kind === "verify" || stage.kind === "push" ? stage.outcome : null;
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
