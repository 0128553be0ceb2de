import { findCommit, mergedTree } from "./history.ts";
import type { CheckRun, Conclusion, Repo, Status, WorkflowRun } from "./model.ts";
import { baseTip } from "./pulls.ts";
import { mergePull } from "./refs.ts";
import { Refusal } from "./refusal.ts";
import { pullsOf, type World } from "./world.ts";

export const PASSING: (Conclusion | null)[] = ["success", "neutral", "skipped"];

export function requireCommit(repo: Repo, ref: string): string {
  const sha = findCommit(repo, ref);
  if (!sha) throw new Refusal(422, `No commit found for SHA: ${ref}`);
  return sha;
}

function latestBy<T>(items: T[], key: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()];
}

export function latestStatuses(repo: Repo, sha: string): Status[] {
  const statuses = repo.statuses.filter((status) => status.sha === sha);
  return latestBy(statuses, (status) => status.context);
}

export function latestCheckRuns(repo: Repo, sha: string): CheckRun[] {
  const runs = repo.checkRuns.filter((run) => run.sha === sha);
  return latestBy(runs, (run) => `${run.job?.run.name}/${run.name}`);
}

export function combinedState(statuses: Status[], runs: CheckRun[]): "success" | "pending" | "failure" | null {
  const states = [
    ...statuses.map(({ state }) => (state === "error" ? "failure" : state)),
    ...runs.map(({ conclusion }) => (PASSING.includes(conclusion) ? "success" : conclusion ? "failure" : "pending")),
  ];
  return (["failure", "pending", "success"] as const).find((state) => states.includes(state)) ?? null;
}

export function conclusionOf({ jobs }: WorkflowRun): Conclusion | null {
  if (jobs.some((job) => !job.conclusion)) return null;
  return jobs.find((job) => !PASSING.includes(job.conclusion))?.conclusion ?? "success";
}

export function statusOf(run: WorkflowRun): CheckRun["status"] {
  if (conclusionOf(run)) return "completed";
  return run.jobs.every(({ status }) => status === "queued") ? "queued" : "in_progress";
}

export function addCheckRun(world: World, repo: Repo, sha: string, name: string, rest: Partial<CheckRun>): CheckRun {
  const run: CheckRun = {
    ...world.identity("CR"),
    ...{ repo, sha, name, conclusion: null, output: {}, detailsUrl: null, job: null, createdAt: world.timestamp() },
    ...{ annotations: [], completedAt: rest.conclusion ? world.timestamp() : null },
    ...rest,
    status: rest.conclusion ? "completed" : (rest.status ?? "in_progress"),
  };
  repo.checkRuns.push(run);
  return run;
}

/** An armed pull request merges as soon as a result leaves all of its head's checks green. */
export function runAutoMerge(world: World, repo: Repo, sha: string): void {
  if (combinedState(latestStatuses(repo, sha), latestCheckRuns(repo, sha)) !== "success") return;
  for (const issue of pullsOf(repo)) {
    const { autoMerge, headSha } = issue.pull;
    if (autoMerge && headSha === sha && mergedTree(repo, baseTip(issue), sha)) {
      mergePull(world, issue, autoMerge.by, { method: autoMerge.method });
    }
  }
}
