// Actions runs and their jobs: how they begin, how they end, and what GitHub writes about each ending.
import { addCheckRun, conclusionOf, PASSING, requireCommit, runAutoMerge } from "./checks.ts";
import type { CheckRun, Conclusion, Job, Repo, Step, WorkflowRun } from "./model.ts";
import { Refusal } from "./refusal.ts";
import type { World } from "./world.ts";

export type JobResult = {
  /** A job with neither a conclusion nor a cause is still running. */
  conclusion?: Conclusion | null;
  /** Why GitHub ended the job. It decides the conclusion, the annotations and the end of the log. */
  cause?: keyof typeof CAUSES;
  /** A null log has expired. */
  log?: string | null;
};
export type NewWorkflowRun = { name?: string; event?: string; jobs: ({ name: string } & JobResult)[] };

const CANCELED = "The operation was canceled.";
/** The annotations. Only they tell the cancelled jobs apart: the log ends alike for all three. */
const CAUSES = {
  timeout: ["The job has exceeded the maximum execution time of 30m0s", CANCELED],
  person: ["The run was canceled by @owner.", CANCELED],
  concurrency: ["Canceling since a higher priority waiting request for ci exists", CANCELED],
  billing: [
    "The job was not started because recent account payments have failed or your spending limit needs to be increased. Please check the 'Billing & plans' section in your settings",
  ],
};

export function addRun(world: World, facts: Pick<WorkflowRun, "repo" | "sha" | "name" | "event" | "branch">) {
  const run: WorkflowRun = { ...world.identity("WFR"), ...facts, attempt: 1, jobs: [], createdAt: world.timestamp() };
  facts.repo.workflowRuns.push(run);
  return run;
}

export function addJob(world: World, run: WorkflowRun, name: string, status: CheckRun["status"]): Job {
  const details = { run, attempt: run.attempt, log: "", started: true, replaced: false };
  const job = addCheckRun(world, run.repo, run.sha, name, { status, job: details }) as Job;
  job.detailsUrl = `${world.repoUrl(run.repo)}/actions/runs/${run.id}/job/${job.id}`;
  return job;
}

export function endJob(world: World, job: Job, { cause, conclusion = null, log = "" }: JobResult): void {
  job.job.log = log;
  job.conclusion = cause ? (cause === "billing" ? "failure" : "cancelled") : conclusion;
  if (!job.conclusion) return;
  job.status = "completed";
  job.completedAt = world.timestamp();
  job.job.started = cause !== "billing" && conclusion !== "skipped" && conclusion !== "startup_failure";
  job.annotations = cause ? CAUSES[cause] : conclusion === "failure" ? ["Process completed with exit code 1."] : [];
  if (cause && log !== null) job.job.log = `${log.replace(/[^\n]$/, "$&\n")}##[error]${CANCELED}\n`;
}

/** A job that no runner has taken has none. */
export function stepsOf({ job, status, conclusion }: CheckRun): Step[] {
  if (!job?.started || status === "queued") return [];
  const steps: Omit<Step, "number">[] = [
    { name: "Set up job", status: "completed", conclusion: "success" },
    { name: "Run", status, conclusion },
    { name: "Complete job", status: conclusion ? "completed" : "queued", conclusion: conclusion && "success" },
  ];
  return steps.map((step, index) => ({ ...step, number: index + 1 }));
}

/** Recording a workflow again on the same commit keeps its id, and gives it new jobs beside the old. */
export function recordWorkflowRun(world: World, repo: Repo, ref: string, options: NewWorkflowRun): WorkflowRun {
  const sha = requireCommit(repo, ref);
  const { name = "CI" } = options;
  const [head] = [...repo.refs].find(([each, tip]) => tip === sha && each.startsWith("refs/heads/")) ?? [];
  const branch = head?.replace("refs/heads/", "") ?? null;
  const event = options.event ?? (branch === repo.defaultBranch ? "push" : "pull_request");
  const earlier = repo.workflowRuns.find((each) => each.sha === sha && each.name === name && each.event === event);
  if (earlier) earlier.attempt++;
  const run = earlier ?? addRun(world, { repo, sha, name, event, branch });
  run.jobs = options.jobs.map((result) => {
    const job = addJob(world, run, result.name, "in_progress");
    endJob(world, job, result);
    return job;
  });
  runAutoMerge(world, repo, sha);
  return run;
}

/** Ends the jobs that have not ended. */
export function endRun(world: World, run: WorkflowRun, resultOf: (job: Job) => JobResult): void {
  const pending = run.jobs.filter(({ conclusion }) => !conclusion);
  for (const job of pending) endJob(world, job, resultOf(job));
  if (pending.length > 0) runAutoMerge(world, run.repo, run.sha);
}

export function failedJobs(run: WorkflowRun): Job[] {
  return run.jobs.filter(({ conclusion }) => !PASSING.includes(conclusion));
}

/** Every job gets a new id in the new attempt. Those that do not run again carry their results over. */
export function rerunJobs(world: World, run: WorkflowRun, again: Job[]): void {
  if (!conclusionOf(run)) throw new Refusal(403, "This workflow is already running");
  if (again.length === 0) throw new Refusal(403, "This workflow run cannot be retried");
  if (again.some((job) => !run.jobs.includes(job))) {
    throw new Refusal(403, "Only jobs from the current attempt can be re-run");
  }
  run.attempt++;
  run.jobs = run.jobs.map((old) => {
    const job = addJob(world, run, old.name, "queued");
    old.job.replaced = true;
    if (again.includes(old)) return job;
    const { status, conclusion, annotations, createdAt, completedAt } = old;
    Object.assign(job.job, { log: old.job.log, started: old.job.started });
    return Object.assign(job, { status, conclusion, annotations, createdAt, completedAt });
  });
  for (const workflow of run.repo.workflows) workflow.rerun(run);
}
