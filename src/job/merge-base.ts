import { type Feedback, isMergeOnly, type MergeKind, mergeRound } from "../model/feedback.ts";
import type { Job } from "../model/job.ts";
import { keptRef } from "../model/job.ts";
import type { PullView } from "../model/snapshot.ts";
import { paragraphs } from "../text/escape.ts";
import { changesBetween, hasCommit, mergeBase } from "../workspace/history.ts";
import { mergeCommits } from "../workspace/merge.ts";
import { keepCommit } from "../workspace/mirror.ts";
import { reconcile } from "../workspace/reconcile.ts";
import type { Workshop } from "../workspace/repo-runtime.ts";
import { renderConflict } from "./briefing/render-feedback.ts";
import { inheritedSpending, planInheritance } from "./plan-succession.ts";

const OTHER_SIDE_LIMIT = 30_000;

/** The job with what the last one on its branch left unpushed. What no longer fits the branch stays in the mirror. */
export async function takeOver(job: Job, last: Job, { mirror, identity }: Workshop): Promise<Job> {
  const { resumed, ...rest } = planInheritance(last, job);
  const heir: Job = { ...job, ...rest, ...inheritedSpending(last, job) };
  // Deleting the branch on GitHub is how the owner asks for a fresh start.
  const discarded = resumed?.builtOn && !job.builtOn;
  if (!resumed || discarded || !(await hasCommit(mirror, resumed.head))) return heir;
  const result = await reconcile(mirror, {
    ours: resumed.head,
    builtOn: resumed.builtOn,
    remote: job.builtOn,
    base: job.base.sha,
    identity,
  });
  return result.kind === "ready" ? { ...heir, head: result.sha } : heir;
}

export function mergeMessage({ base, branch }: Job): string {
  return `Merge ${base.name} into ${branch}`;
}

/** The job with its base merged in by git alone, or else with the `conflicts` that the agent is to resolve. */
export async function withBase(job: Job, { mirror, identity }: Workshop): Promise<Job> {
  const merge = await mergeCommits(mirror, {
    ours: job.head,
    theirs: job.base.sha,
    message: mergeMessage(job),
    identity,
  });
  if (merge.kind === "merged") {
    if (merge.sha !== job.head) await keepCommit(mirror, keptRef(job.issue, `${job.id}-merge`), merge.sha);
    return { ...job, head: merge.sha };
  }
  const fork = (await mergeBase(mirror, job.head, job.base.sha)) ?? job.head;
  const otherSide = await changesBetween(mirror, fork, job.base.sha, merge.files, OTHER_SIDE_LIMIT);
  const briefing = paragraphs(job.briefing, renderConflict(job.base.name, merge.files, otherSide));
  return { ...job, briefing, conflicts: merge.files };
}

/** Git tries alone first. `given-up` means that there is nothing to do but remember the round. */
export async function beginMerging(
  job: Job,
  pull: PullView,
  feedback: Feedback,
  workshop: Workshop,
): Promise<{ kind: "started"; job: Job } | { kind: "given-up"; round: string }> {
  const round = (kind: MergeKind): string => mergeRound(kind, pull.head, pull.baseTip?.sha ?? job.base.sha);
  const settling = (kind: MergeKind): Feedback => ({
    ...feedback,
    settles: [...feedback.settles, round(kind)],
  });
  const merged = await withBase(job, workshop);
  const conflicts = merged.conflicts.length > 0;
  if (conflicts && feedback.conflict?.mayUseAgent)
    return { kind: "started", job: { ...merged, feedback: settling("conflict") } };
  if (!conflicts && merged.head !== job.builtOn) {
    const stage: Job["stage"] = isMergeOnly(feedback) ? { kind: "check", outcome: { kind: "finished" } } : job.stage;
    return { kind: "started", job: { ...merged, feedback: settling("merge"), stage } };
  }
  const tried = conflicts ? "unmerged" : "merge";
  if (isMergeOnly(feedback)) return { kind: "given-up", round: round(tried) };
  return { kind: "started", job: { ...job, feedback: { ...settling(tried), conflict: null } } };
}
