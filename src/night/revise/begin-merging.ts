import { paragraphs } from "../../markdown/escape.ts";
import { changesBetween, mergeBase } from "../../workspace/history.ts";
import { mergeCommits } from "../../workspace/merge.ts";
import { keepCommit } from "../../workspace/mirror.ts";
import { type Job, keptRef } from "../job/job.ts";
import type { Workshop } from "../job/workshop.ts";
import type { PullView } from "../plan/snapshot.ts";
import { type Feedback, isMergeOnly, mergeRound } from "./feedback.ts";
import { renderConflict } from "./render-feedback.ts";

const OTHER_SIDE_LIMIT = 30_000;

export function mergeMessage({ base, branch }: Job): string {
  return `Merge ${base.name} into ${branch}`;
}

/** Git tries alone first. `given-up` means that there is nothing to do but remember the round. */
export async function beginMerging(
  job: Job,
  pull: PullView,
  feedback: Feedback,
  { mirror, identity }: Workshop,
): Promise<{ kind: "started"; job: Job } | { kind: "given-up"; round: string }> {
  const round = (kind: "merge" | "conflict"): string => mergeRound(kind, pull.head, pull.baseTip?.sha ?? job.base.sha);
  const settling = (kind: "merge" | "conflict"): Feedback => ({
    ...feedback,
    settles: [...feedback.settles, round(kind)],
  });
  const merge = await mergeCommits(mirror, {
    ours: job.head,
    theirs: job.base.sha,
    message: mergeMessage(job),
    identity,
  });
  if (merge.kind === "merged" && merge.sha !== job.builtOn) {
    await keepCommit(mirror, keptRef(job.issue, `${job.id}-merge`), merge.sha);
    const stage: Job["stage"] = isMergeOnly(feedback) ? { kind: "check", outcome: { kind: "finished" } } : job.stage;
    return { kind: "started", job: { ...job, head: merge.sha, feedback: settling("merge"), stage } };
  }
  if (merge.kind === "merged" || !feedback.conflict?.mayUseAgent) {
    if (isMergeOnly(feedback)) return { kind: "given-up", round: round("merge") };
    return { kind: "started", job: { ...job, feedback: { ...settling("merge"), conflict: null } } };
  }
  const fork = (await mergeBase(mirror, job.head, job.base.sha)) ?? job.head;
  const otherSide = await changesBetween(mirror, fork, job.base.sha, merge.files, OTHER_SIDE_LIMIT);
  const briefing = paragraphs(job.briefing, renderConflict(job.base.name, merge.files, otherSide));
  return { kind: "started", job: { ...job, briefing, conflicts: merge.files, feedback: settling("conflict") } };
}
