import type { Job, Outcome } from "./job.ts";
import { stopped } from "./plan-outcome.ts";

/**
 * For an attempt in which the agent itself committed nothing. `start` is the commit that it began at, and `job.head`
 * is that or ralph's commit of the files it left.
 */
export function planWithoutCommits(job: Job, start: string, claimed: Outcome): { job: Job; outcome: Outcome } {
  const { feedback, builtOn, report } = job;
  if (claimed.kind !== "finished") return { job, outcome: claimed };
  // Files lying about are no pull request, and may be what a hook refused.
  if (!feedback)
    return { job, outcome: start === job.base.sha && job.head !== start ? stopped("uncommitted") : claimed };
  if (report?.outcome !== "no_change" || feedback.conflict) return { job, outcome: claimed };
  // An answer alone pushes nothing: no scratch file, and none of the work of a revision that failed.
  const answered: Job = { ...job, head: start, salvaged: [] };
  if (!job.resumesFailure || !builtOn || start === builtOn) return { job: answered, outcome: claimed };
  const waiting = feedback.items.filter(({ isNew }) => !isNew).flatMap(({ comments }) => comments);
  const items = feedback.items.filter(({ isNew }) => isNew);
  return {
    job: {
      ...answered,
      head: builtOn,
      shelved: { head: start, builtOn },
      feedback: { ...feedback, items, stillOpen: waiting },
    },
    outcome: claimed,
  };
}
