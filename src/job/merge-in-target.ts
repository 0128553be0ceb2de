import { mergeMessage } from "../model/branch.ts";
import { keptRef } from "../model/branch-names.ts";
import { type Feedback, isMergeOnly, type MergeKind, mergeRound } from "../model/feedback.ts";
import { type Job, type Stage, withBranch, withFeedback } from "../model/job.ts";
import type { PullView } from "../model/snapshot.ts";
import { paragraphs } from "../text/escape.ts";
import { changesBetween, mergeBase } from "../workspace/history.ts";
import { mergeCommits } from "../workspace/merge.ts";
import { keepCommit } from "../workspace/mirror.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { renderConflict } from "./briefing/render-feedback.ts";

const OTHER_SIDE_LIMIT = 30_000;

/** The job with its target merged in by git alone, or else with the `conflicts` that the agent is to resolve. */
export async function mergeInTarget(job: Job, { mirror, identity }: RepoRuntime): Promise<Job> {
  const { head, target } = job.branch;
  const merge = await mergeCommits(mirror, {
    ours: head,
    theirs: target.sha,
    message: mergeMessage(job.branch),
    identity,
  });
  if (merge.kind === "merged") {
    if (merge.sha !== head) await keepCommit(mirror, keptRef(job.spec.issue, `${job.id}-merge`), merge.sha);
    return withBranch(job, { head: merge.sha });
  }
  const fork = (await mergeBase(mirror, head, target.sha)) ?? head;
  const otherSide = await changesBetween(mirror, fork, target.sha, merge.files, OTHER_SIDE_LIMIT);
  const text = paragraphs(job.briefing.text, renderConflict(target.name, merge.files, otherSide));
  return { ...withBranch(job, { conflicts: merge.files }), briefing: { ...job.briefing, text } };
}

/** For a revision: git tries alone first. `given-up` means that there is nothing to do but remember the round. */
export async function beginMerging(
  job: Job,
  pull: PullView,
  feedback: Feedback,
  repo: RepoRuntime,
): Promise<{ kind: "started"; job: Job } | { kind: "given-up"; round: string }> {
  const round = (kind: MergeKind): string => mergeRound(kind, pull.head, pull.baseTip?.sha ?? job.branch.target.sha);
  const settling = (kind: MergeKind): Feedback => ({ ...feedback, settles: [...feedback.settles, round(kind)] });
  const merged = await mergeInTarget(job, repo);
  const conflicts = merged.branch.conflicts.length > 0;
  if (conflicts && feedback.conflict?.mayUseAgent)
    return { kind: "started", job: withFeedback(merged, settling("conflict")) };
  if (!conflicts && merged.branch.head !== job.branch.builtOn) {
    const stage: Stage = isMergeOnly(feedback) ? { kind: "check", outcome: { kind: "finished" } } : job.stage;
    return { kind: "started", job: { ...withFeedback(merged, settling("merge")), stage } };
  }
  const tried = conflicts ? "unmerged" : "merge";
  if (isMergeOnly(feedback)) return { kind: "given-up", round: round(tried) };
  return { kind: "started", job: withFeedback(job, { ...settling(tried), conflict: null }) };
}
