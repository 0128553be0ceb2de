// What ralph says about a stack, apart from the note that opens a pull request's body.

import type { Branch } from "../model/branch.ts";
import type { StackMember } from "../model/stack.ts";
import { inlineCode } from "../text/escape.ts";
import { renderNumbers } from "./stack-note.ts";

/** For a revision that merged something in. Such as "merged `main`", or "took in the revision of acme/app#6". */
export function renderMerge({ conflicts, target, stackNews, mergedByRule = [], below }: Branch, repo: string): string {
  const { revised = [], merged = [] } = stackNews ?? {};
  const base = inlineCode(target.name);
  const hadConflicts = conflicts.length > 0;
  const steps = [
    merged.length > 0 && `caught up with ${base} after the merge of ${renderNumbers(merged, repo)}`,
    merged.length === 0 && revised.length > 0 && `took in the new commits of ${renderNumbers(revised, repo)}`,
    merged.length + revised.length > 0
      ? hadConflicts && "resolved conflicts"
      : `${hadConflicts ? "resolved conflicts with" : "merged"} ${base}`,
    mergedByRule.length > 0 && `kept both sides in ${mergedByRule.map((path) => inlineCode(path, 60)).join(", ")}`,
    merged.length > 0 && !below && "so that only its own change is left",
  ];
  return steps.filter(Boolean).join(", ");
}

/** Null unless a pull request that the branch was built on has been merged and undone since. */
export function renderReverted({ stackNews, incoming, target }: Branch): string | null {
  const reverted = (incoming?.news ?? stackNews)?.reverted ?? [];
  if (reverted.length === 0) return null;
  return `It was built on ${renderNumbers(reverted)}, whose change was merged and is no longer in ${inlineCode(target.name)}. ralph does not bring that back.`;
}

export function renderReplaced(pull: number): string {
  return `📝 ralph is closing #${pull}, which holds commits that you dropped. It builds this issue again on a new branch, once nothing that the issue waits for is in the way.`;
}

/** For a lower pull request that is still open. `isWhole` is false if it has gained commits that the upper one lacked. */
export function renderContained({ number, base }: StackMember, issue: number, isWhole: boolean): string {
  const what = `📝 #${number} was built on this pull request, and was merged first.`;
  return isWhole
    ? `${what} So this change is now contained in ${inlineCode(base)}. Close this pull request, and #${issue}.`
    : `${what} So this change is now contained in ${inlineCode(base)}, apart from its latest commits.`;
}

export function renderMergedEarly({ base }: StackMember, lowers: readonly number[], repo = ""): string {
  const are = lowers.length > 1 ? "are" : "is";
  return `This was merged with ${renderNumbers(lowers, repo)} in it, which ${are} now contained in ${inlineCode(base)}.`;
}
