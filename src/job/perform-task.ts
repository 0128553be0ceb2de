import type { SessionEvent } from "../agent/api/session.ts";
import { GitError } from "../git/run-git.ts";
import { GitHubError } from "../github/errors.ts";
import { ensureLabels } from "../github/labels.ts";
import { type Job, outcomeOf } from "../model/job.ts";
import { labelChange } from "../model/labels.ts";
import type { Outcome } from "../model/outcome.ts";
import { asGitOnly, issueOf, purposeOf, type Task } from "../model/task.ts";
import { githubOf, type RunContext } from "../observe/context.ts";
import { observeIssue } from "../observe/observe.ts";
import type { PlanPolicy } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import { issueBackoff } from "../store/backoffs.ts";
import { readJob } from "../store/jobs.ts";
import type { Store } from "../store/records.ts";
import { describeError, UserError } from "../system/user-error.ts";
import { openRepo } from "../workspace/repo-runtime.ts";
import { ensureAcknowledged } from "./acknowledge.ts";
import { beginJob } from "./begin-job.ts";
import { failTask, type TaskState } from "./fail-task.ts";
import { inRepoScope, originalError, scopeOf } from "./failures/failure-scope.ts";
import { ensurePlanLabelRemoved } from "./remove-plan-label.ts";
import { runJob } from "./run-job.ts";
import { endSplit, fileParts } from "./split.ts";
import { replacePull, reportContained } from "./stack-chores.ts";
import { withoutSecondLook } from "./stages/plan-second-look.ts";

const VERBS = { implement: "Implementing", revise: "Revising", resume: "Resuming" } as const;

/** Does one task of the plan. A failure holds its issue or its repo, and is thrown only if it would stop every other task too. */
export async function performTask(
  task: Task,
  policy: PlanPolicy,
  run: RunContext,
  onEvent: (event: SessionEvent) => void,
): Promise<"done" | "failed"> {
  const state: TaskState = { repo: null, job: null };
  try {
    const outcome = await perform(task, policy, run, state, onEvent);
    issueBackoff.of(task.repo.id, issueOf(task)).write(run.store, null);
    return outcome?.kind === "not-started" ? "failed" : "done";
  } catch (error) {
    const [scope, cause] = [scopeOf(error, run.paths), originalError(error)];
    if (scope === "run") throw cause;
    if (run.signal.aborted) {
      run.log.warn(`While stopping ${task.repo.name}#${task.number}: ${describeError(cause)}`);
      return "done";
    }
    const isExpected = [UserError, GitError, GitHubError].some((type) => cause instanceof type);
    run.log.error(isExpected ? {} : { err: cause }, `${task.repo.name}#${task.number}: ${describeError(cause)}`);
    await failTask(task, state, { scope, message: run.secrets.redact(describeError(cause)) }, run);
    return "failed";
  }
}

async function perform(
  planned: Task,
  policy: PlanPolicy,
  run: RunContext,
  state: TaskState,
  onEvent: (event: SessionEvent) => void,
): Promise<Outcome | null> {
  const task = planned.kind === "resume" ? planned : await confirm(planned, policy, run);
  if (!task) return null;
  const { name, labels } = task.repo;
  const github = githubOf(run, task.repo);
  if (task.kind === "relabel") {
    await ensureLabels(github, name, task.issue, labelChange(task.parks, labels));
    return null;
  }
  if (task.kind === "unpark") {
    await ensureLabels(github, name, task.pull, { add: [], remove: [labels.needs_attention] });
    return null;
  }
  if (task.kind === "split") return fileParts(task, run).then(() => null);
  if (task.kind === "end-split") return endSplit(task, run).then(() => null);
  if (task.kind === "replace") return replacePull(task, run).then(() => null);
  if (task.kind === "contained") return reportContained(task, run).then(() => null);
  run.log.info({ repo: name, number: task.number }, `${VERBS[task.kind]} ${name}#${task.number}: ${task.title}`);
  const repo = await inRepoScope(() => openRepo(run, task.repo, github));
  state.repo = repo;
  state.job = task.kind === "resume" ? resumedJob(task, run.store) : await beginJob(task, run, repo);
  if (!state.job) return null;
  if (task.kind !== "resume") {
    await ensureAcknowledged(github, task);
    await ensurePlanLabelRemoved(github, task);
  }
  return outcomeOf(await runJob(state.job, run, repo, onEvent));
}

/** The job as it is stored, unless the plan ends it, or has made it to try a refused push again. */
function resumedJob({ job, settings, whyNoSession }: Extract<Task, { kind: "resume" }>, store: Store): Job | null {
  const stored = readJob(store, job.id) ?? job;
  if (stored.endedAt !== null) return null;
  const resumed = { ...stored, spec: { ...stored.spec, settings } };
  if (job.stage.kind === "ended") return { ...resumed, stage: job.stage };
  return whyNoSession ? withoutSecondLook(resumed, whyNoSession) : resumed;
}

/** The listing may lag, and a cached copy may be old. Only what a direct read still calls for is started. */
async function confirm(planned: Task, policy: PlanPolicy, run: RunContext): Promise<Task | undefined> {
  const { queue } = planWork(await observeIssue(run, planned.repo, issueOf(planned)), policy);
  const found = queue.find((it) => it.number === planned.number && it.kind === planned.kind);
  const task = found && planned.kind === "revise" && planned.feedback.conflict?.isGitOnly ? asGitOnly(found) : found;
  // The gate was asked for one purpose, and may be closed for the other.
  const [asked, needed] = [purposeOf(planned), task && purposeOf(task)];
  return needed === null || needed === asked || (needed === "feedback" && asked !== null) ? task : undefined;
}
