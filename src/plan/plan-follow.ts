// When a stacked pull request follows those below it: it takes in their revisions, or the base once they are merged.

import { type Merge, type MergeKind, mergeRound, roundsOf } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import { fingerprint } from "../system/fingerprint.ts";
import { planComments } from "./plan-comments.ts";
import { hasChangedLowers, listLowers, listOpenLowers, lostLowerHold } from "./plan-lowers.ts";

/** Set if the pull request may hold commits that the owner has dropped. The job asks git, and parks it if so. */
export function planLossCheck(pull: PullView, repo: RepoSnapshot): Merge | null {
  const isLost = listLowers(pull, repo).some(
    ({ state, pull: lower }) => state === "closed" || (lower && lostLowerHold(lower, repo)),
  );
  const isParked = lostLowerHold(pull, repo) !== null;
  if (!isLost && !isParked) return null;
  const follows = fingerprintLowers(pull, repo);
  const wasTried = (["merge", "unmerged"] as const).some((kind) =>
    pull.handled.has(mergeRound(kind, pull.head, follows)),
  );
  return isParked || !wasTried ? { mayUseAgent: false, follows, isGitOnly: true } : null;
}

/**
 * The merge that is due, or why it waits. Null if nothing below has changed. git tries alone first, which needs neither
 * the window nor the gate. `resumes` means that the owner has replied to a round that asked or failed.
 */
export function planFollow(pull: PullView, repo: RepoSnapshot, resumes: boolean): Merge | Reason | null {
  if (!hasChangedLowers(pull, repo)) return null;
  const waiting = lowerHold(pull, repo);
  if (waiting) return waiting;
  const follows = fingerprintLowers(pull, repo);
  const tried = (kind: MergeKind): boolean => pull.handled.has(mergeRound(kind, pull.head, follows));
  const mayUseAgent = roundsOf("conflict", pull.handled).length < repo.config.review.conflict_rounds;
  if (tried("conflict") || tried("merge")) {
    const detail = "ralph could not bring it up to date with the pull requests below it. Reply to have it try again.";
    return resumes ? { mayUseAgent: true, follows } : { reason: "conflict-unresolved", detail };
  }
  if (!tried("unmerged")) return { mayUseAgent, follows, isGitOnly: true };
  const detail = "It conflicts with the pull requests below it, and has had its rounds (`review.conflict_rounds`).";
  return mayUseAgent ? { mayUseAgent, follows } : { reason: "conflict-cap", detail };
}

/** A chain is brought up to date from the bottom, so that no change is carried up twice. */
export function lowerHold(pull: PullView, repo: RepoSnapshot): Reason | null {
  const unknown = listLowers(pull, repo).find(({ state }) => state === "unknown");
  if (unknown)
    return { reason: "stack-waiting", detail: `It builds on ${repo.name}#${unknown.number}, which could not be read.` };
  const busy = listOpenLowers(pull, repo).find((lower) => isAboutToChange(lower, repo));
  return busy
    ? { reason: "stack-waiting", detail: `It waits until ralph is done with ${repo.name}#${busy.number} below it.` }
    : null;
}

function isAboutToChange(lower: PullView, repo: RepoSnapshot): boolean {
  return (
    repo.openJobs.some(({ spec }) => spec.issue === lower.issue) ||
    lower.mergeable === "CONFLICTING" ||
    lower.holdsRemovedCommits === true ||
    hasChangedLowers(lower, repo) ||
    planComments(lower, repo).isNew
  );
}

/** A hash of the lower pull requests' heads and states. A follow's round id uses it in place of the base's tip. */
function fingerprintLowers(pull: PullView, repo: RepoSnapshot): string {
  return fingerprint(String(listLowers(pull, repo).map(({ state, pull: lower }) => lower?.head ?? state)), 12);
}
