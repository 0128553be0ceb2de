// What only git can say about the tasks in a plan. Each answer is cached until a commit changes.

import { isMergeOnly } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import { listMergeTargets, type MergeTarget } from "../model/merge-target.ts";
import type { PullView } from "../model/snapshot.ts";
import { numbersOf } from "../model/stack.ts";
import { asGitOnly, holdOf, type Plan, type Task } from "../model/task.ts";
import type { RunContext } from "../observe/context.ts";
import { listResolutions, planConflictTurns } from "../plan/plan-conflict-turns.ts";
import { planLossCheck } from "../plan/plan-follow.ts";
import { listOpenLowers } from "../plan/plan-lowers.ts";
import { renderNumbers } from "../posts/stack-note.ts";
import { MergeAnalysis } from "../report/merge-order/merge-analysis.ts";
import { describeError } from "../system/user-error.ts";
import { inlineCode } from "../text/escape.ts";
import { renderSome } from "../text/plain-text.ts";

/** A task's hold, or the task as it is to be done instead. */
type Changes = Map<Task, Reason | Task>;

/**
 * The plan without the tasks that would only conflict again, or whose pull requests below do not merge. A conflict that
 * git resolves by rule is marked as needing no session.
 */
export async function withMergeChecks(run: RunContext, { queue, holds }: Plan): Promise<Plan> {
  const changes: Changes = new Map();
  const repos = new Set(
    queue.filter((task) => task.kind === "revise" || lowersOf(task).length > 0).map(({ repo }) => repo),
  );
  for (const target of [...repos].flatMap(listMergeTargets)) {
    try {
      const analysis = new MergeAnalysis(target, run);
      await judgeResolutions(queue, target, analysis, changes);
      await judgeFoundations(queue, target, analysis, changes);
    } catch (error) {
      // The job meets the same trouble with git, and holds the repo for it.
      run.log.debug(`No collisions for ${target.repo.name}: ${describeError(error)}`);
    }
  }
  const plan: Plan = { queue: [], holds: [...holds] };
  for (const task of queue) {
    const changed = changes.get(task) ?? task;
    if ("reason" in changed) plan.holds.push(holdOf(task, changed));
    else plan.queue.push(changed);
  }
  return plan;
}

async function judgeResolutions(
  queue: Task[],
  target: MergeTarget,
  analysis: MergeAnalysis,
  changes: Changes,
): Promise<void> {
  const resolutions = listResolutions(queue, target);
  if (resolutions.length === 0) return;
  const { withBase, pairs } = (await analysis.survey()).collisions;
  const costly = pairs.filter(({ isByRule }) => !isByRule);
  for (const [task, reason] of planConflictTurns(queue, target, costly)) changes.set(task, reason);
  for (const task of resolutions)
    if (withBase.some(({ number, isByRule }) => number === task.number && isByRule)) changes.set(task, asGitOnly(task));
}

async function judgeFoundations(
  queue: Task[],
  target: MergeTarget,
  analysis: MergeAnalysis,
  changes: Changes,
): Promise<void> {
  for (const task of queue.filter(({ repo }) => repo === target.repo)) {
    const lowers = lowersOf(task);
    const files = lowers[0]?.base === target.name ? await analysis.conflictsUnder(task.number, lowers) : null;
    if (!files) continue;
    const names = renderNumbers(numbersOf(lowers), target.repo.name);
    const problem =
      lowers.length > 1 ? "which conflict with each other or with the base" : "which conflicts with the base";
    changes.set(task, {
      reason: task.kind === "implement" ? "dependency-open" : "stack-waiting",
      detail: `Waits for ${names}, ${problem} (${renderSome(files.map((path) => inlineCode(path, 60)))}).`,
    });
  }
}

/** The open pull requests that a task has to merge before it can do anything. */
function lowersOf(task: Task): PullView[] {
  if (task.kind === "implement") return task.buildsOn ?? [];
  if (task.kind !== "revise" || !task.feedback.conflict || !isMergeOnly(task.feedback)) return [];
  return planLossCheck(task.pull, task.repo) ? [] : listOpenLowers(task.pull, task.repo);
}
