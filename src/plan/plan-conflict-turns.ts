import { isMergeOnly } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import { type Collision, type MergeTarget, rivalsOf } from "../model/merge-target.ts";
import { issueOf, type Task } from "../model/task.ts";

/** The tasks that would do nothing but resolve a conflict with this base, oldest first. */
export function listResolutions(queue: readonly Task[], { repo, name }: MergeTarget): Task[] {
  const resolves = (task: Task): boolean =>
    task.kind === "revise" &&
    task.pull.base === name &&
    task.feedback.conflict !== null &&
    !task.feedback.conflict.follows &&
    isMergeOnly(task.feedback);
  return queue.filter((task) => task.repo === repo && resolves(task)).sort((a, b) => a.number - b.number);
}

/**
 * A resolution waits for a pull request that it collides with and that will be merged first: one that is mergeable,
 * or is being made so. Otherwise that merge would bring the conflict back, to be paid for again.
 */
export function planConflictTurns(
  queue: readonly Task[],
  base: MergeTarget,
  pairs: readonly Collision[],
): Map<Task, Reason> {
  const resolutions = listResolutions(queue, base);
  const busy = queue.filter((task) => task.repo === base.repo && !resolutions.includes(task)).map(issueOf);
  const ahead = base.pulls
    .filter(({ holdsRemovedCommits }) => !holdsRemovedCommits)
    .filter(({ mergeable, isDraft, issue }) => (mergeable === "MERGEABLE" && !isDraft) || busy.includes(issue))
    .map(({ number }) => number);
  const holds = new Map<Task, Reason>();
  for (const task of resolutions) {
    const rival = rivalsOf(task.number, pairs).find(({ number }) => ahead.includes(number));
    if (!rival) ahead.push(task.number);
    else {
      holds.set(task, {
        reason: "collides",
        detail: `Conflicts with the base, and collides with ${base.repo.name}#${rival.number}. It is resolved once that is merged or closed.`,
      });
    }
  }
  return holds;
}
