import type { Pull } from "../github/pulls.ts";
import type { Subject } from "../github/subject.ts";
import { hasUnpushedFailure, verificationOf } from "../model/branch.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import { leavesParts } from "../model/claims.ts";
import type { Job } from "../model/job.ts";
import { type Parking, winningLabel } from "../model/labels.ts";
import type { Outcome } from "../model/outcome.ts";
import type { RepoRef } from "../model/snapshot.ts";
import type { Viewer } from "../model/viewer.ts";
import { parseFacts } from "../posts/facts.ts";
import { findPost } from "../posts/post.ts";
import { parseStack } from "../posts/stack-note.ts";
import { inlineCode } from "../text/escape.ts";

/** The job's pull request in whatever state, or else an open one of ralph's on its branch. */
export function pullOf(job: Job, { pulls }: Subject, viewer: Viewer): Pull | undefined {
  const own = pulls.filter((pull) => issueOfOwnPull(pull, viewer) === job.spec.issue);
  if (job.branch.pull) return own.find(({ number }) => number === job.branch.pull?.number);
  return findPost(own, job.id, viewer) ?? own.find(({ state }) => state === "OPEN");
}

/** Why the owner no longer wants the job's result, or null if they do. */
export function planWithdrawal(job: Job, subject: Subject, { viewer, labels }: RepoRef): string | null {
  const pull = pullOf(job, subject, viewer);
  if (job.branch.pull && pull?.state !== "OPEN")
    return `the pull request was ${pull?.state === "MERGED" ? "merged" : "closed"}`;
  const { issue } = subject;
  if (job.spec.kind === "revise")
    return job.spec.seenComments && issue?.isOpen === false ? "the issue was closed" : null;
  if (!issue) return "the issue was deleted or moved";
  if (!issue.isOpen) return "the issue was closed";
  const label = winningLabel(issue, labels);
  if (label === "backlog") return `${inlineCode(labels.backlog)} was applied`;
  const startedByLabel = job.spec.trigger === job.spec.approval;
  if (label === "ready" || (label !== null && !startedByLabel)) return null;
  return startedByLabel ? `${inlineCode(labels.ready)} was taken off` : "its label was taken off";
}

/** How a waiting job ends without going on, or null if it is still wanted. */
export function planEarlyEnd(job: Job, subject: Subject, repo: RepoRef): Outcome | null {
  const { stage } = job;
  const pull = pullOf(job, subject, repo.viewer);
  // At this stage ralph changes the labels itself, so a missing `ready` means nothing. Only closing ends the job.
  if (stage.kind === "announce") {
    const isOpen = job.spec.kind === "revise" ? pull?.state === "OPEN" : subject.issue?.isOpen;
    return isOpen ? null : stage.outcome;
  }
  const hasOpened = pull !== undefined && findPost([pull], job.id, repo.viewer) !== undefined;
  const why = hasOpened ? null : planWithdrawal(job, subject, repo);
  return why ? { kind: "withdrawn", why } : null;
}

/** A pull request that passed gets no commit that fails. A draft can only get better, unless it is one just for being stacked. */
export function holdsBackFailure(job: Job, pull: Pull | undefined): boolean {
  if (!pull || !hasUnpushedFailure(job.branch)) return false;
  return !pull.isDraft || (parseStack(pull.body) !== null && !parseFacts(pull.body)?.drafted);
}

export function parkingOf(job: Job, outcome: Outcome): Parking {
  if (outcome.kind === "asked") return "needs_decision";
  const isDone = outcome.kind === "finished" && verificationOf(job.branch)?.kind !== "failed";
  return isDone && !leavesParts(job, outcome) ? null : "needs_attention";
}
