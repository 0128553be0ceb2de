import type { SessionEvent } from "../agent/api/session.ts";
import { GitError } from "../git/run-git.ts";
import { GitHubError, isIsolatedFailure } from "../github/errors.ts";
import { ensureLabels } from "../github/labels.ts";
import { type Job, outcomeOf } from "../model/job.ts";
import { labelChange } from "../model/labels.ts";
import { issueOf, purposeOf, type Task } from "../model/task.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { observeIssue } from "../observe/observe.ts";
import type { PlanPolicy } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import { explainStorageError } from "../store/database.ts";
import { readJob } from "../store/jobs.ts";
import type { Store } from "../store/records.ts";
import { describeError, UserError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import { openRepo, type RepoRuntime } from "../workspace/repo-runtime.ts";
import { ensureAcknowledged } from "./acknowledge.ts";
import { beginJob } from "./begin-job.ts";
import { reportJobFailure, reportRepoFailure } from "./end-job.ts";
import { runJob } from "./run-job.ts";
import { afterInterruption } from "./stages/collect.ts";

const VERBS = { implement: "Implementing", revise: "Revising", resume: "Resuming" } as const;

/** Does one task of the plan. A failure holds its job or its repo, and is thrown only if it would stop every other task too. */
export async function performTask(
  planned: Task,
  policy: PlanPolicy,
  run: RunContext,
  onEvent: (event: SessionEvent) => void,
): Promise<"done" | "failed"> {
  const { store, log, now } = run;
  let job = planned.kind === "resume" ? resumedJob(planned, store) : null;
  let repo: RepoRuntime | null = null;
  try {
    const task = planned.kind === "resume" ? planned : await confirm(planned, policy, run);
    if (!task) return "done";
    const { name, labels } = task.repo;
    const github = githubOf(run, task.repo);
    if (task.kind === "relabel") {
      await ensureLabels(github, name, task.issue, labelChange(task.parks, labels));
      return "done";
    }
    log.info({ repo: name, number: task.number }, `${VERBS[task.kind]} ${name}#${task.number}: ${task.title}`);
    repo = await openRepo(run, task.repo, github);
    if (task.kind !== "resume") {
      job = await beginJob(task, run, repo);
      if (job) await ensureAcknowledged(github, task);
    }
    const outcome = job && outcomeOf(await runJob(job, run, repo, onEvent));
    return outcome?.kind === "not-started" ? "failed" : "done";
  } catch (error) {
    if (explainStorageError(error, run.paths) || (error instanceof GitHubError && !isIsolatedFailure(error)))
      throw error;
    if (run.signal.aborted) {
      log.warn(`While stopping ${planned.repo.name}#${planned.number}: ${describeError(error)}`);
      return "done";
    }
    const isExpected = [UserError, GitError, GitHubError].some((type) => error instanceof type);
    log.error(isExpected ? {} : { err: error }, `${planned.repo.name}#${planned.number}: ${describeError(error)}`);
    const detail = run.secrets.redact(describeError(error));
    const saved = job && readJob(store, job.id);
    if (saved && saved.endedAt === null) reportJobFailure(store, saved, planned.repo, safeInline(detail), now());
    // A workspace that could not be prepared counts like an agent that could not start.
    else if (job && repo && !saved)
      await runJob(
        afterInterruption(job, { kind: job.spec.kind }, { kind: "not-started", detail }, run, repo),
        run,
        repo,
        onEvent,
      );
    else reportRepoFailure(store, planned.repo, safeInline(detail), now());
    return "failed";
  }
}

function resumedJob({ job, settings }: Extract<Task, { kind: "resume" }>, store: Store): Job | null {
  const stored = readJob(store, job.id);
  return stored && { ...stored, spec: { ...stored.spec, settings } };
}

/** The listing may lag, and a cached copy may be old. Only what a direct read still calls for is started. */
async function confirm(planned: Task, policy: PlanPolicy, run: RunContext): Promise<Task | undefined> {
  const { queue } = planWork(await observeIssue(run, planned.repo, issueOf(planned)), policy);
  const task = queue.find((it) => it.number === planned.number && it.kind === planned.kind);
  // The gate was asked for one purpose, and may be closed for the other.
  return task && (purposeOf(task) === purposeOf(planned) || purposeOf(task) === "feedback") ? task : undefined;
}
