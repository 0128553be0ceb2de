// CI that starts by itself: on a push to the default branch, and whenever a pull request gets a new head.
import { findObject, readBlob } from "./history.ts";
import { addJob, addRun, endRun, type JobResult } from "./jobs.ts";
import type { Delay } from "./later.ts";
import type { Conclusion, Job, Repo, Trigger, WorkflowRun } from "./model.ts";
import type { World } from "./world.ts";

/** What a job ran on. `file` gives the text of a file in that commit, or null. */
type Subject = Trigger & { job: string; attempt: number; file: (path: string) => string | null };
export type Verdict = Conclusion | JobResult | ((subject: Subject) => Conclusion | JobResult);
export type WorkflowOptions = {
  name?: string;
  jobs?: string[];
  /** Success, unless given. */
  result?: Verdict;
  /** From the push to the first check. Without it, only `start` or `finish` starts a run. */
  startsAfter?: Delay;
  /** From the first check to the result. Without it, only `finish` ends a run. */
  takes?: Delay;
  /** `concurrency` with `cancel-in-progress`: a run that starts cancels the earlier ones of its branch. */
  cancelsEarlier?: boolean;
};

export function finishRun(world: World, run: WorkflowRun, verdict: Verdict): void {
  const { repo, sha, branch, event, attempt } = run;
  const file = (path: string) => {
    const blob = findObject(repo, `${sha}:${path}`);
    return blob ? readBlob(repo, blob.sha) : null;
  };
  endRun(world, run, ({ name }: Job) => {
    const subject = { sha, branch, event, attempt, job: name, file };
    const result = typeof verdict === "function" ? verdict(subject) : verdict;
    return typeof result === "string" ? { conclusion: result } : result;
  });
}

export function addWorkflow(world: World, repo: Repo, options: WorkflowOptions) {
  const { name = "CI", jobs = ["test"], result = "success" } = options;
  const waiting = new Set<Trigger>();
  const runs = () => repo.workflowRuns.filter((run) => run.name === name);

  function begin(trigger: Trigger, status: "queued" | "in_progress"): void {
    if (!waiting.delete(trigger)) return;
    const earlier = options.cancelsEarlier ? runs().filter(({ branch }) => branch === trigger.branch) : [];
    for (const run of earlier) finishRun(world, run, { cause: "concurrency" });
    const run = addRun(world, { repo, name, ...trigger });
    run.jobs = jobs.map((job) => addJob(world, run, job, status));
    finishLater(run);
  }

  function finishLater(run: WorkflowRun): void {
    const { attempt } = run;
    if (run.name === name)
      world.later.add(options.takes, () => run.attempt === attempt && finishRun(world, run, result));
  }

  /** Gives each commit that waits its checks, and moves queued jobs on. */
  function start(status: "queued" | "in_progress" = "in_progress"): void {
    for (const trigger of waiting) begin(trigger, status);
    for (const job of runs().flatMap((run) => run.jobs)) if (job.status === "queued") job.status = status;
  }

  repo.workflows.push({
    trigger(trigger) {
      const own = { ...trigger };
      waiting.add(own);
      world.later.add(options.startsAfter, () => begin(own, "in_progress"));
    },
    rerun: finishLater,
  });
  return {
    start,
    /** Starts what waits, and ends every job of this workflow that has not ended. */
    finish(verdict: Verdict = result): void {
      start();
      for (const run of runs()) finishRun(world, run, verdict);
    },
    runs,
  };
}
