import { sameName } from "../config/repo-name.ts";
import type { IssueEvent } from "../github/events.ts";
import type { Issue } from "../github/issues.ts";
import type { Comment } from "../github/shapes.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { Reason } from "../model/hold.ts";
import { hasLabel, isTimelineLate, type LabelRole, labelChange, type Parking, winningLabel } from "../model/labels.ts";
import type { IssueView, RepoSnapshot } from "../model/snapshot.ts";
import { isReason, type Work } from "../model/task.ts";
import {
  type Approval,
  approvalOf,
  displayLogin,
  firstUnknown,
  isTrustedPerson,
  lastLabelled,
  peopleInIssue,
} from "../model/trust.ts";
import { parkingPost, parseKey } from "../posts/post.ts";
import { inlineCode } from "../text/escape.ts";
import { choiceHold } from "./plan-choices.ts";
import { planAcceptance } from "./plan-proposal.ts";
import { planReplies } from "./plan-replies.ts";
import { lateTimelineHold, unknownTrust } from "./plan-unread.ts";

type Implement = Extract<Work, { kind: "implement" }>;

/** What the labels, the thread and the pull requests of an issue call for. Null if it is no candidate. */
export function planIssue(issue: IssueView, repo: RepoSnapshot, now: number): Work | Reason | null {
  const label = winningLabel(issue, repo.labels);
  if (!issue.isOpen || label === null) return null;
  const late = Object.values(repo.labels).find((name) => isTimelineLate(issue, name));
  if (late) return lateTimelineHold(late, now - issue.updatedAt);
  if (label === "backlog")
    return { reason: "backlog", detail: `It is in the backlog. Apply ${inlineCode(repo.labels.ready)} to release it.` };
  const unknown = firstUnknown(peopleInIssue(issue, repo.labels.ready), repo.trust);
  if (unknown) return unknownTrust(unknown);
  const approval = approvalOf(issue, repo.labels.ready, repo.trust);
  if (approval.kind === "unlabelled" && label !== "ready") return parkedByHand(label, repo);
  if (approval.kind !== "approved") return approvalHold(approval, repo);
  const verdict = label === "ready" ? planReady(issue, approval.event, repo) : planParked(issue, label, repo);
  if (isReason(verdict) || verdict.kind !== "implement") return verdict;
  return (
    alreadyPosted(verdict, approval.event, repo) ??
    finishedPullHold(issue, approval.event, repo) ??
    choiceHold(issue, repo, now) ??
    planAcceptance(verdict, repo)
  );
}

function approvalHold(approval: Exclude<Approval, { kind: "approved" }>, { labels }: RepoSnapshot): Reason {
  const ready = inlineCode(labels.ready);
  switch (approval.kind) {
    case "unlabelled":
      return {
        reason: "untrusted-labeller",
        detail: `GitHub shows nobody who applied ${ready}. Apply it yourself to approve the issue.`,
      };
    case "untrusted-labeller":
      return {
        reason: "untrusted-labeller",
        detail: `${ready} was applied by ${displayLogin(approval.login)}, who has no write access. Apply it again yourself to approve the issue.`,
      };
    case "edited":
      return {
        reason: "untrusted-edit",
        detail: `${displayLogin(approval.login)} changed the ${approval.part} after it was approved. Read it, then apply ${ready} again.`,
      };
  }
}

function planReady(issue: IssueView, ready: IssueEvent, repo: RepoSnapshot): Implement {
  const { labels, viewer } = repo;
  const last = parkingPost(issue, viewer);
  // The owner may have taken the parking label off. A pull request that ended since closed that round.
  const isCurrent = last && !issue.pulls.some(({ closedAt }) => (closedAt ?? 0) > last.post.createdAt);
  const parking = isCurrent && ready.at >= last.post.createdAt ? last : null;
  const carries = hasLabel(issue, labels.needs_decision) || hasLabel(issue, labels.needs_attention);
  const isWordless = parking?.key.parks === "needs_decision" && !planReplies(issue, parking, repo).reply;
  const accepts = isWordless && "recommendation";
  return { kind: "implement", issue, trigger: ready.id, release: parking || carries ? "ready" : null, accepts };
}

function planParked(issue: IssueView, label: LabelRole, repo: RepoSnapshot): Work | Reason {
  const { viewer, trust, labels, thumbs } = repo;
  const reason = label === "needs_decision" ? "needs-decision" : "needs-attention";
  const parking = parkingPost(issue, viewer);
  const removed = issue.events.findLast(
    (event) => event.kind === "unlabeled" && sameName(event.label ?? "", labels[label]),
  );
  const appliedAt = issue.events[lastLabelled(issue, labels[label])]?.at ?? 0;
  if (parking?.key.parks && parking.key.parks !== label && appliedAt < parking.post.createdAt) {
    return { kind: "relabel", issue, parks: parking.key.parks };
  }
  // A comment from before the label last came off belongs to an earlier round.
  if (!parking || (removed && removed.at > parking.post.createdAt)) {
    return parkedByHand(label, repo);
  }
  if (parking.key.parks === label && keepsOlderLabel(issue, label, parking.post, repo))
    return { kind: "relabel", issue, parks: label };
  const { reply, cappedBot } = planReplies(issue, parking, repo);
  if (reply) return { kind: "implement", issue, trigger: reply.id, release: "reply", accepts: false };
  const approvers = thumbs.get(parking.post.id) ?? [];
  if (approvers.some((login) => isTrustedPerson(login, trust))) {
    return {
      kind: "implement",
      issue,
      trigger: `+1:${parking.post.id}`,
      release: "thumbs-up",
      accepts: "recommendation",
    };
  }
  const partial = parking.key.partial ? `${repo.name}#${parking.key.partial} does only part of it. ` : "";
  const waiting = label === "needs_decision" ? "Waits for your answer." : `${partial}Waits for your reply.`;
  const capped = cappedBot && ` ${inlineCode(cappedBot)} has had its rounds (\`review.copilot_rounds\`).`;
  return { reason, detail: waiting + (capped ?? "") };
}

function parkedByHand(label: LabelRole, { labels }: RepoSnapshot): Reason {
  return {
    reason: label === "needs_decision" ? "needs-decision" : "needs-attention",
    detail: `${inlineCode(labels[label])} was applied by hand. Apply ${inlineCode(labels.ready)} to release it.`,
  };
}

/** Whether a crash came between adding the label that goes with `post` and removing those that it replaces. */
function keepsOlderLabel(issue: Issue, parks: Parking, post: Comment, { labels }: RepoSnapshot): boolean {
  return labelChange(parks, labels).remove.some(
    (name) => hasLabel(issue, name) && (issue.events[lastLabelled(issue, name)]?.at ?? 0) <= post.createdAt,
  );
}

/** The job for this trigger has said all it had to say, and only its labels are missing. */
function alreadyPosted(
  { issue, trigger, release }: Implement,
  ready: IssueEvent,
  { pulls, viewer }: RepoSnapshot,
): Work | null {
  const pull = pulls.find((it) => it.issue === issue.number);
  const posts = [...issue.comments.toReversed(), ...(pull ? [...pull.comments.toReversed(), pull] : [])];
  const key = posts.map((post) => parseKey(post, viewer)).find((it) => it?.trigger === trigger);
  if (key) return { kind: "relabel", issue, parks: key.parks ?? null };
  // Without a key, the times are all there is to go by.
  const predates = pull && !parseKey(pull, viewer)?.trigger && release === null && ready.at < pull.createdAt;
  return predates ? { kind: "relabel", issue, parks: null } : null;
}

function finishedPullHold(issue: Issue, ready: IssueEvent, { name, viewer, labels }: RepoSnapshot): Reason | null {
  const own = issue.pulls.filter((pull) => issueOfOwnPull(pull, viewer) === issue.number);
  const finished = own.findLast(
    (pull) => pull.state !== "OPEN" && (pull.closedAt ?? Number.POSITIVE_INFINITY) >= ready.at,
  );
  if (!finished) return null;
  // After the merge of a part, the rest needs no new approval.
  const isPart = issue.comments.some((comment) => parseKey(comment, viewer)?.partial === finished.number);
  const isReplaced = issue.comments.some((comment) => parseKey(comment, viewer)?.replaces === finished.number);
  if (finished.state === "MERGED" ? isPart : isReplaced) return null;
  const ending = finished.state === "MERGED" ? "merged" : "closed";
  return {
    reason: `pull-${ending}`,
    detail: `${name}#${finished.number} was ${ending}. Close the issue, or apply ${inlineCode(labels.ready)} again to start afresh.`,
  };
}
