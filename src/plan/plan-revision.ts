import prettyMs from "pretty-ms";
import {
  ciRound,
  type Feedback,
  type Merge,
  type MergeKind,
  mergeRound,
  rerunRound,
  roundsOf,
} from "../model/feedback.ts";
import { LAG_MS, type Reason } from "../model/hold.ts";
import { hasLabel } from "../model/labels.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import type { Work } from "../model/task.ts";
import { firstUnknown, peopleInPull, writtenOn } from "../model/trust.ts";
import { renderChecks } from "../posts/render-outcome.ts";
import { hasElapsed } from "../system/clock.ts";
import { inlineCode } from "../text/escape.ts";
import { count } from "../text/plain-text.ts";
import { planComments } from "./plan-comments.ts";
import { lowerHold, planFollow, planLossCheck } from "./plan-follow.ts";
import { containedHold, listOpenLowers, lostLowerHold } from "./plan-lowers.ts";
import { noResultHold } from "./plan-no-result.ts";
import { planRemovedCommits } from "./plan-removed-commits.ts";
import { isRed } from "./plan-stacking.ts";
import { hasOutlivedItsLabel } from "./plan-unparking.ts";
import { unknownTrust } from "./plan-unread.ts";
import type { PlanPolicy } from "./plan-window.ts";

/** At most one revision, and a reason for each thing that is left out of it. Empty for a settled pull request. */
export function planRevision(pull: PullView, repo: RepoSnapshot, now: number, policy: PlanPolicy): (Work | Reason)[] {
  const unknown = firstUnknown(peopleInPull(pull), repo.trust);
  if (unknown) return [unknownTrust(unknown)];
  const comments = planComments(pull, repo);
  if (pull.holdsRemovedCommits) return [planRemovedCommits(pull, comments)];
  const contained = containedHold(pull, repo);
  if (contained && !comments.fromOwner) return [contained];
  const lossCheck = planLossCheck(pull, repo);
  if (lossCheck) return [planParking(pull, lossCheck, comments, repo)];
  const carries = (label: string): boolean => hasLabel(pull, label);
  if (!comments.fromOwner && carries(repo.labels.needs_decision))
    return [{ reason: "needs-decision", detail: "Waits for your answer." }];

  if (comments.fromOwner && isStillReviewing(pull, comments.settles, now, policy)) {
    return [{ reason: "more-comments", detail: "Waits a minute for more comments, to take them all at once." }];
  }

  // The owner's reply to a round that asked or failed takes that round up again.
  const resumes = comments.fromOwner && (carries(repo.labels.needs_decision) || carries(repo.labels.needs_attention));
  const follow = planFollow(pull, repo, resumes);
  const conflict = follow ?? planStackedConflict(pull, repo, planConflict(pull, repo, now, policy, resumes));
  // Checks do not run on a pull request that conflicts, so theirs would be old news. So are those of one that is behind.
  const ci =
    pull.mergeable === "CONFLICTING" || follow ? null : (redLowerHold(pull, repo) ?? planCi(pull, repo, resumes));
  const feedback: Feedback = {
    items: comments.isNew ? comments.items : [],
    stillOpen: comments.isNew ? [] : comments.items.flatMap((item) => item.comments),
    fromOwner: comments.fromOwner,
    conflict: conflict && "mayUseAgent" in conflict ? withSessionFor(comments.isNew, conflict) : null,
    failures: ci && "round" in ci ? ci.failures : [],
    unfinished: ci && "round" in ci && pull.ci.kind === "failed" ? (pull.ci.unfinished ?? []) : [],
    settles: [...comments.settles, ...(ci && "round" in ci ? [ci.round] : [])],
  };
  const holds = [conflict, ci, ...comments.holds].filter((it): it is Reason => it !== null && "reason" in it);
  if (comments.isNew || feedback.conflict || feedback.failures.length > 0)
    return [{ kind: "revise", pull, feedback }, ...holds];
  if (carries(repo.labels.needs_attention) && comments.items.length === 0 && hasOutlivedItsLabel(pull, repo))
    return [{ kind: "unpark", pull }, ...holds];
  if (holds.length > 0 || !carries(repo.labels.needs_attention)) return holds;
  const label = inlineCode(repo.labels.needs_attention);
  return [{ reason: "needs-attention", detail: `Waits for your reply. If nothing is left to do, take ${label} off.` }];
}

/** No session can take commits out of a branch, so this revision only parks it: once, and again in answer to the owner. */
function planParking(
  pull: PullView,
  conflict: Merge,
  { items, settles, fromOwner }: Pick<Feedback, "items" | "settles" | "fromOwner">,
  repo: RepoSnapshot,
): Work | Reason {
  const feedback = { items, settles, fromOwner, conflict, failures: [], stillOpen: [] };
  return (!fromOwner && lostLowerHold(pull, repo)) || { kind: "revise", pull, feedback };
}

/** The base reaches a stacked pull request through those below it, so their turn comes first. */
function planStackedConflict(
  pull: PullView,
  repo: RepoSnapshot,
  conflict: Merge | Reason | null,
): Merge | Reason | null {
  return conflict && "mayUseAgent" in conflict ? (lowerHold(pull, repo) ?? conflict) : conflict;
}

/** New comments need a session in any case, and the merge goes into the same attempt. */
function withSessionFor(hasComments: boolean, merge: Merge): Merge {
  return hasComments && merge.isGitOnly ? { ...merge, isGitOnly: false } : merge;
}

/** A failure that comes from below is mended there. */
function redLowerHold(pull: PullView, repo: RepoSnapshot): Reason | null {
  const red = isRed(pull) && listOpenLowers(pull, repo).find(isRed);
  return red
    ? { reason: "stack-waiting", detail: `CI is red, as it is on ${repo.name}#${red.number} below it.` }
    : null;
}

/** The times are GitHub's, so a clock that is wrong in either direction must not hold it for longer. */
function isStillReviewing(pull: PullView, pending: readonly string[], now: number, { burstMs }: PlanPolicy): boolean {
  return writtenOn(pull).some(({ id, createdAt }) => pending.includes(id) && !hasElapsed(burstMs, createdAt, now));
}

function lateHeadHold(waitedMs: number): Reason {
  if (waitedMs < LAG_MS) return { reason: "head-late", detail: "GitHub does not show the last push yet." };
  return {
    reason: "github-stuck",
    detail: `GitHub has not shown the last push for over ${prettyMs(LAG_MS)}, so conflicts and CI wait. Another push often mends that.`,
  };
}

function planConflict(
  pull: PullView,
  { config }: RepoSnapshot,
  now: number,
  policy: PlanPolicy,
  resumes: boolean,
): Feedback["conflict"] | Reason {
  if (pull.headLateSince !== null) return lateHeadHold(now - pull.headLateSince);
  if (pull.mergeable === "UNKNOWN")
    return { reason: "mergeable-unknown", detail: "GitHub is still working out whether it conflicts." };
  // A base that has mended the failing check is merged in too, which makes CI run again.
  const isClean = pull.mergeable === "MERGEABLE";
  if ((isClean && pull.ci.kind !== "base-mended") || !pull.baseTip) return null;
  const base = inlineCode(pull.base);
  const { settle, conflict_rounds: cap } = config.review;
  const mayUseAgent = roundsOf("conflict", pull.handled).length < cap;
  const tried = (kind: MergeKind): boolean => pull.handled.has(mergeRound(kind, pull.head, pull.baseTip?.sha ?? ""));
  const isSettling = policy.skipWaitsBefore === null && now < pull.baseQuietSince + settle;
  if (isClean) return tried("merge") || tried("unmerged") || isSettling ? null : { mayUseAgent: false };
  if (resumes && tried("conflict")) return { mayUseAgent: true };
  if (tried("conflict") || tried("merge") || (tried("unmerged") && !mayUseAgent)) {
    return mayUseAgent
      ? {
          reason: "conflict-unresolved",
          detail: `Still conflicts with ${base}. ralph tries again when either side moves.`,
        }
      : {
          reason: "conflict-cap",
          detail: `Conflicts with ${base}, and has had its ${count(cap, "round")} (\`review.conflict_rounds\`). This one is yours to resolve.`,
        };
  }
  if (isSettling) {
    return {
      reason: "base-settling",
      detail: `Conflicts with ${base}, which is merged in once it has been quiet for ${prettyMs(settle)}.`,
    };
  }
  return { mayUseAgent };
}

function planCi(
  { ci, head, handled, url }: PullView,
  { config }: RepoSnapshot,
  resumes: boolean,
): (Pick<Feedback, "failures"> & { round: string }) | Reason | null {
  if (ci.kind === "no-result") return noResultHold(ci, url);
  if (ci.kind === "unreadable")
    return {
      reason: "ci-unreadable",
      detail: "Its checks could not be read. The token needs read access to Actions and commit statuses.",
    };
  if (!("names" in ci) && ci.kind !== "failed") return null;
  const names = renderChecks(ci.kind === "failed" ? ci.failures.map(({ name }) => name) : ci.names);
  if (ci.kind === "failed-waiting") {
    const awaited = renderChecks(ci.running) || "the base's result";
    return {
      reason: "ci-pending",
      detail: `CI is red (${names}). ralph waits up to ${prettyMs(ci.patienceMs)} for ${awaited}.`,
    };
  }
  if (ci.kind === "base-fails") return { reason: "ci-base-fails", detail: `CI is red (${names}), but so is the base.` };
  if (ci.kind === "base-mended")
    return {
      reason: "ci-base-fails",
      detail: `CI is red (${names}), as the base was. The base has been mended since.`,
    };
  const rounds = roundsOf("ci", handled);
  const tried = rounds.find((id) => id.startsWith(ciRound(head, "")));
  if (resumes && tried) return { failures: ci.failures, round: tried };
  if (tried && handled.has(rerunRound(head)))
    return { reason: "ci-repeats", detail: `CI is red (${names}), also after it was run again.` };
  if (tried) return { reason: "ci-repeats", detail: `CI is red (${names}), and ralph has had its try at this commit.` };
  // Only a log can show that it is the same failure.
  if (ci.failures.some(({ lacksLog }) => !lacksLog) && rounds.some((id) => id.endsWith(`:${ci.signature}`))) {
    return {
      reason: "ci-repeats",
      detail: `CI is red (${names}) in the same way as before ralph's last try, so it has stopped.`,
    };
  }
  if (rounds.length >= config.review.ci_rounds) {
    return {
      reason: "ci-cap",
      detail: `CI is red (${names}), and has had its ${count(config.review.ci_rounds, "round")} (\`review.ci_rounds\`).`,
    };
  }
  return { failures: ci.failures, round: ciRound(head, ci.signature) };
}
