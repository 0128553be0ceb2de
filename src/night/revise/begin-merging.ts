import type { Job } from "../job/job.ts";
import { withBase } from "../job/take-over.ts";
import type { Workshop } from "../job/workshop.ts";
import type { PullView } from "../plan/snapshot.ts";
import { type Feedback, isMergeOnly, type MergeKind, mergeRound } from "./feedback.ts";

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
