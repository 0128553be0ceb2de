// What a snapshot says about the pull requests below a stacked one, and about those that reached the base inside one.

import { containedRound, lostRound } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import { hasLabel } from "../model/labels.ts";
import type { PullView, RepoSnapshot } from "../model/snapshot.ts";
import { type LowerState, numbersOf, type StackMember, stateOfLower, wasMergedWith } from "../model/stack.ts";
import { parseStack } from "../posts/stack-note.ts";
import { inlineCode } from "../text/escape.ts";

interface LowerView {
  number: number;
  state: LowerState;
  /** Set while it is open, and not yet in the base. */
  pull: PullView | undefined;
}

/** The lowest first. Empty for a pull request that is not stacked. */
export function listLowers(pull: PullView, { pulls, endedPulls }: RepoSnapshot): LowerView[] {
  const stack = parseStack(pull.body);
  if (!stack) return [];
  const known = [...pulls.map((open) => ({ ...open, stack: null })), ...endedPulls];
  return stack.below.map((lower) => {
    const state = stateOfLower(lower, stack, known);
    const open = state === "merged" ? undefined : pulls.find(({ number }) => number === lower.number);
    return { number: lower.number, state, pull: open };
  });
}

export function listOpenLowers(pull: PullView, repo: RepoSnapshot): PullView[] {
  return listLowers(pull, repo).flatMap((lower) => lower.pull ?? []);
}

/** Whether a pull request below it has changed since ralph last brought it up to date. */
export function hasChangedLowers(pull: PullView, repo: RepoSnapshot): boolean {
  return listLowers(pull, repo).some(({ state }) => state !== "same");
}

/** Set once ralph has parked a pull request, at its present head, for holding commits that the owner has dropped. */
export function lostLowerHold(pull: PullView, repo: RepoSnapshot): Reason | null {
  for (const { number, state } of listLowers(pull, repo)) {
    const isClosed = state === "closed" && pull.handled.has(lostRound("closed", pull.head, number));
    if (!isClosed && !pull.handled.has(lostRound("rewritten", pull.head, number))) continue;
    const what = isClosed ? "was closed unmerged" : "has lost them in a force-push";
    const [ready, issue] = [inlineCode(repo.labels.ready), `${repo.name}#${pull.issue}`];
    const isLabelled = repo.issues.some((it) => it.number === pull.issue && hasLabel(it, repo.labels.ready));
    const instruction = isLabelled ? `Take ${ready} off ${issue} and apply it again` : `Apply ${ready} to ${issue}`;
    return {
      reason: "stack-broken",
      detail: `It holds commits of ${repo.name}#${number}, which ${what}. ${instruction} to have it built again.`,
    };
  }
  return null;
}

/** Set if the whole of an open pull request is in the base, since one that built on it was merged first. */
export function containedHold(pull: PullView, repo: RepoSnapshot): Reason | null {
  const isInBase = repo.endedPulls.some((upper) => wasMergedWith(upper, pull));
  if (!isInBase && !pull.handled.has(containedRound(pull.head))) return null;
  return {
    reason: "contained",
    detail: `A pull request that built on it was merged, which put its change into ${inlineCode(pull.base)}. Unless you have reverted that, close it and ${repo.name}#${pull.issue}.`,
  };
}

export const containedKey = (upper: number): string => `contained/${upper}`;

/** The upper pull requests that were merged before their `lowers`, and that ralph has not yet commented on. */
export function listMergedEarly({ pulls, endedPulls }: RepoSnapshot): { upper: StackMember; lowers: number[] }[] {
  return endedPulls.flatMap((upper) => {
    if (upper.mergedAt === null || upper.keys.includes(containedKey(upper.number))) return [];
    const { mergedAt } = upper;
    // After a merge commit, GitHub marks the lower ones as merged by itself, in the same second or a later one.
    const lowers = (upper.stack?.below ?? []).filter(({ number }) => {
      const ended = endedPulls.find((it) => it.number === number);
      const base = (ended ?? pulls.find((it) => it.number === number))?.base;
      return base === upper.base && (ended?.mergedAt ?? mergedAt) >= mergedAt;
    });
    return lowers.length > 0 ? { upper, lowers: numbersOf(lowers) } : [];
  });
}
