import type { Agent } from "../agent/agent.ts";
import { GitError } from "../git/run-git.ts";
import { ensureEyes } from "../github/comments.ts";
import { GitHubError, isIsolatedFailure } from "../github/errors.ts";
import { ensureLabels } from "../github/labels.ts";
import type { Job } from "../model/job.ts";
import { labelChange } from "../model/labels.ts";
import { issueOf, type Policy, purposeOf, type Task } from "../model/task.ts";
import { observeIssue, type Sources } from "../observe/observe.ts";
import { nightOf } from "../plan/plan-window.ts";
import { planWork } from "../plan/plan-work.ts";
import { explainStorageError } from "../store/database.ts";
import { readJob } from "../store/jobs.ts";
import type { Log } from "../system/log.ts";
import { describeError, UserError } from "../system/user-error.ts";
import { safeInline } from "../text/escape.ts";
import { type Machine, openWorkshop } from "../workspace/repo-runtime.ts";
import { beginJob, type NewTask } from "./begin-job.ts";
import { reportJobFailure, reportRepoFailure } from "./end-job.ts";
import { type JobTools, runJob } from "./run-job.ts";
import { afterInterruption } from "./stages/collect.ts";

export interface TaskTools {
  sources: Sources;
  machine: Machine;
  agent: Agent;
  policy: Policy;
  log: Log;
  onEvent: JobTools["onEvent"];
}

/** Does one task of the plan. A failure holds its job or its repo, and is thrown only if it would stop every other task too. */
export async function performTask(planned: Task, tools: TaskTools): Promise<"done" | "failed"> {
  const { sources, machine, log } = tools;
  const { store, now } = sources;
  let job = planned.kind === "resume" ? readJob<Job>(store, planned.job.id) : null;
  let jobTools: JobTools | null = null;
  try {
    const task = planned.kind === "resume" ? planned : await confirm(planned, tools);
    if (!task) return "done";
    const { github } = sources.connections(task.place.config.name);
    if (task.kind === "relabel") {
      await ensureLabels(github, task.place.repo.name, task.issue, labelChange(task.parks, task.place.labels));
      return "done";
    }
    log.info(
      { repo: task.place.repo.name, number: task.number },
      `${VERBS[task.kind]} ${task.place.repo.name}#${task.number}: ${task.title}`,
    );
    jobTools = await equip(task, tools);
    if (task.kind !== "resume") {
      job = await beginJob(task, jobTools.workshop, sources);
      for (const id of job ? commentsOf(task) : []) await ensureEyes(github, id);
    }
    const { stage } = job ? await runJob(job, jobTools) : { stage: null };
    return stage?.kind === "ended" && stage.outcome.kind === "not-started" ? "failed" : "done";
  } catch (error) {
    if (explainStorageError(error, machine.paths) || (error instanceof GitHubError && !isIsolatedFailure(error)))
      throw error;
    if (machine.signal.aborted) return "done";
    const isExpected = [UserError, GitError, GitHubError].some((type) => error instanceof type);
    log.error(
      isExpected ? {} : { err: error },
      `${planned.place.repo.name}#${planned.number}: ${describeError(error)}`,
    );
    const detail = machine.secrets.redact(describeError(error));
    const saved = job && readJob<Job>(store, job.id);
    if (saved && saved.endedAt === null) reportJobFailure(store, saved, planned.place.repo, safeInline(detail), now());
    else if (job && jobTools && !saved) await failToStart(job, detail, jobTools);
    else reportRepoFailure(store, planned.place.repo, safeInline(detail), now());
    return "failed";
  }
}

const VERBS = { implement: "Implementing", revise: "Revising", resume: "Resuming" } as const;

/** The listing may lag, and a cached copy may be old. Only what a direct read still calls for is started. */
async function confirm(planned: Task, { sources, policy }: TaskTools): Promise<Task | undefined> {
  const { queue } = planWork(await observeIssue(sources, planned.place, issueOf(planned)), policy);
  const task = queue.find((it) => it.number === planned.number && it.kind === planned.kind);
  // The gate was asked for one purpose, and may be closed for the other.
  return task && (purposeOf(task) === purposeOf(planned) || purposeOf(task) === "feedback") ? task : undefined;
}

async function equip({ place }: Task, { sources, machine, agent, log, onEvent }: TaskTools): Promise<JobTools> {
  const { store, now, config } = sources;
  const { github } = sources.connections(place.config.name);
  return {
    ...{ store, now, agent, to: { github, place } },
    night: nightOf(now(), config.schedule),
    workshop: await openWorkshop(machine, place, github.token()),
    onEvent: (event) => {
      if (event.kind === "tool-call") log.debug(`${event.tool}: ${event.description}`);
      onEvent(event);
    },
  };
}

/** The comments that get a 👀 to show that they were picked up. */
function commentsOf(task: NewTask): string[] {
  if (task.kind === "implement") return task.release === "reply" ? [task.trigger] : [];
  return task.feedback.items
    .flatMap(({ comments }) => comments)
    .filter((id) => !id.startsWith("+1:") && !task.pull.handled.has(id));
}

/** A workspace that could not be prepared counts like an agent that could not start. */
async function failToStart(job: Job, detail: string, tools: JobTools): Promise<void> {
  await runJob(afterInterruption(job, null, { kind: "not-started", detail }, tools.store, tools.now()), tools);
}
