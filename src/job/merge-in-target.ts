import { type Incoming, mergeMessage, withIncomingMerged } from "../model/branch.ts";
import { keptRef } from "../model/branch-names.ts";
import { type Feedback, isMergeOnly, type MergeKind, mergeRound } from "../model/feedback.ts";
import { type Job, type Stage, withBranch, withFeedback } from "../model/job.ts";
import { stopped } from "../model/outcome.ts";
import type { PullView } from "../model/snapshot.ts";
import { renderReverted } from "../posts/render-stack.ts";
import { paragraphs } from "../text/escape.ts";
import { changesBetween, mergeBase } from "../workspace/history.ts";
import { mergeCommits } from "../workspace/merge.ts";
import { keepCommit } from "../workspace/mirror.ts";
import type { RepoRuntime } from "../workspace/repo-runtime.ts";
import { renderConflict } from "./briefing/render-feedback.ts";

const OTHER_SIDE_LIMIT = 30_000;

/** The job with `incoming` merged in by git alone, or else with the `conflicts` that the agent is to resolve. */
export async function mergeIn(job: Job, incoming: Incoming, { mirror, identity }: RepoRuntime): Promise<Job> {
  const { head, target } = job.branch;
  const merging = withBranch(job, { incoming });
  const merge = await mergeCommits(mirror, {
    ours: head,
    theirs: incoming.sha,
    rulesFrom: target.sha,
    message: mergeMessage(merging.branch),
    identity,
  });
  const text = paragraphs(job.briefing.text, renderReverted(merging.branch));
  if (merge.kind === "merged") {
    if (merge.sha !== head) await keepCommit(mirror, keptRef(job.spec.issue, `${job.id}-merge`), merge.sha);
    const branch = { ...withIncomingMerged(merging.branch), head: merge.sha, mergedByRule: merge.byRule };
    return { ...job, branch, briefing: { ...job.briefing, text } };
  }
  const fork = (await mergeBase(mirror, head, incoming.sha)) ?? head;
  const otherSide = await changesBetween(mirror, fork, incoming.sha, merge.files, OTHER_SIDE_LIMIT);
  const conflict = renderConflict(merging.branch, merge.files, otherSide);
  return {
    ...withBranch(merging, { conflicts: merge.files }),
    briefing: { ...job.briefing, text: paragraphs(text, conflict) },
  };
}

/** For a revision: git tries alone first. `given-up` means that there is nothing to do but remember the round. */
export async function beginMerging(
  job: Job,
  pull: PullView,
  { feedback, incoming }: { feedback: Feedback; incoming: Incoming },
  repo: RepoRuntime,
): Promise<{ kind: "started"; job: Job } | { kind: "given-up"; round: string }> {
  const { follows, isGitOnly } = feedback.conflict ?? {};
  // After a revert, the agent could only mend the branch by bringing back what the owner removed. It waits to be asked.
  const awaitsOwner = incoming.news.reverted.length > 0 && !feedback.fromOwner;
  const mayUseAgent = feedback.conflict?.mayUseAgent === true && !awaitsOwner;
  const round = (kind: MergeKind): string =>
    mergeRound(kind, pull.head, follows ?? pull.baseTip?.sha ?? job.branch.target.sha);
  const started = (next: Job, kind: MergeKind, stage: Stage = job.stage): { kind: "started"; job: Job } => {
    const settling = { ...feedback, conflict: { mayUseAgent, follows }, settles: [...feedback.settles, round(kind)] };
    return { kind: "started", job: { ...withFeedback(next, settling), stage } };
  };
  const merged = await mergeIn(job, incoming, repo);
  const conflicts = merged.branch.conflicts.length > 0;
  if (conflicts && awaitsOwner)
    return started(merged, "merge", { kind: "push", outcome: stopped("lower-reverted"), push: false });
  if (conflicts && mayUseAgent && !isGitOnly) return started(merged, "conflict");
  // A stacked branch that needs no new commit still needs its note and its draft state brought up to date.
  if (!conflicts && (follows || merged.branch.head !== job.branch.builtOn))
    return started(
      merged,
      "merge",
      isMergeOnly(feedback) ? { kind: "check", outcome: { kind: "finished" } } : job.stage,
    );
  const tried = conflicts ? "unmerged" : "merge";
  if (isMergeOnly(feedback)) return { kind: "given-up", round: round(tried) };
  const unmerged = { ...feedback, conflict: null, settles: [...feedback.settles, round(tried)] };
  return { kind: "started", job: withFeedback(job, unmerged) };
}
