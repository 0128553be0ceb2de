import { formatReference, type Reference } from "../config/repo-name.ts";
import type { Target } from "../github/references.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { Reason } from "../model/hold.ts";
import type { IssueView, RepoRef, Snapshot } from "../model/snapshot.ts";
import { inlineCode } from "../text/escape.ts";
import { referenceKey } from "./parse-references.ts";

type Targets = Snapshot["targets"];

/** Decides, for any issue of one snapshot, whether what it waits for holds it. */
export type DependencyCheck = (issue: IssueView, repo: RepoRef) => Reason | null;

export function planDependencies(targets: Targets): DependencyCheck {
  const stuck = keysLeadingToCycles(targets);
  return (issue, repo) => {
    const { unclear, waitsFor } = issue.dependencies;
    if (unclear) {
      return {
        reason: "dependency-unclear",
        detail: `${inlineCode(unclear, 80)} does not say which issue. Write \`After #12\`, or reword the line.`,
      };
    }
    if (issue.hiddenBlockers > 0)
      return { reason: "dependency-unreadable", detail: "It is blocked by an issue that the token cannot read." };
    const self = referenceKey({ repo: repo.name, number: issue.number });
    const verdicts = [...waitsFor, ...issue.blockers].flatMap(
      (reference) => checkReference(reference, repo, targets, new Set()) ?? [],
    );
    const broken = verdicts.find((verdict) => "reason" in verdict);
    if (broken) return broken;
    const open = verdicts.filter((verdict) => "number" in verdict);
    if (open.length === 0) return null;
    const looping = open.find(
      (target) => stuck.has(referenceKey(target)) && reaches(referenceKey(target), self, targets),
    );
    if (looping) {
      const detail =
        referenceKey(looping) === self
          ? "It waits for itself."
          : `It and ${nameOf(looping, repo)} wait for each other.`;
      return { reason: "dependency-cycle", detail: `${detail} Remove a dependency to break the cycle.` };
    }
    return {
      reason: "dependency-open",
      detail: `Waits for ${[...new Set(open.map((target) => nameOf(target, repo)))].join(", ")}.`,
    };
  };
}

/** Null if it is satisfied, the target if it is still open, and a reason if waiting will not help. */
function checkReference(
  reference: Reference,
  repo: RepoRef,
  targets: Targets,
  seen: Set<string>,
): Target | Reason | null {
  const awaited = targets.get(referenceKey(reference)) ?? { kind: "unreadable" };
  const name = nameOf(awaited.kind === "found" ? awaited.target : reference, repo);
  const wayOut = "Remove the dependency to let it start.";
  if (awaited.kind === "unreadable")
    return { reason: "dependency-unreadable", detail: `Waits for ${name}, which could not be read.` };
  if (awaited.kind === "missing") {
    return {
      reason: "dependency-missing",
      detail: `Waits for ${name}, which does not exist, was moved, or is hidden from the token.`,
    };
  }
  const { target } = awaited;
  const merged = target.pulls.some(
    (pull) => pull.state === "MERGED" && issueOfOwnPull(pull, repo.viewer) === target.number,
  );
  if (merged || target.state === "done") return null;
  if (target.state === "open") return target;
  if (target.state === "closed-unmerged")
    return {
      reason: "dependency-unmerged",
      detail: `Waits for ${name}, which was closed without being merged. ${wayOut}`,
    };
  if (target.state === "not-planned")
    return {
      reason: "dependency-not-planned",
      detail: `Waits for ${name}, which was closed as not planned. ${wayOut}`,
    };
  if (target.duplicateOf && !seen.has(referenceKey(target)))
    return checkReference(target.duplicateOf, repo, targets, seen.add(referenceKey(target)));
  return {
    reason: "dependency-missing",
    detail: `Waits for ${name}, a duplicate whose original cannot be found. ${wayOut}`,
  };
}

/** A public repo's holds may be shown in a public log. */
function nameOf(reference: Reference & { isPrivate?: boolean }, repo: RepoRef): string {
  return reference.isPrivate && !repo.isPrivate ? "an issue in a private repo" : formatReference(reference);
}

function edgesFrom(key: string, targets: Targets): string[] {
  const awaited = targets.get(key);
  if (awaited?.kind !== "found") return [];
  const { state, duplicateOf } = awaited.target;
  if (state === "duplicate" && duplicateOf) return [referenceKey(duplicateOf)];
  return state === "open" ? awaited.waitsFor.map(referenceKey) : [];
}

/** Peels off all that could finish some day. Only the rest needs a search, so a long chain stays linear. */
function keysLeadingToCycles(targets: Targets): Set<string> {
  const remaining = new Map<string, number>();
  const waiters = new Map<string, string[]>();
  for (const key of targets.keys()) {
    const edges = edgesFrom(key, targets).filter((edge) => targets.has(edge));
    remaining.set(key, edges.length);
    for (const edge of edges) (waiters.get(edge) ?? waiters.set(edge, []).get(edge))?.push(key);
  }
  const free = [...remaining.keys()].filter((key) => remaining.get(key) === 0);
  for (const key of free) {
    remaining.delete(key);
    for (const waiter of waiters.get(key) ?? []) {
      const left = (remaining.get(waiter) ?? 0) - 1;
      remaining.set(waiter, left);
      if (left === 0) free.push(waiter);
    }
  }
  return new Set(remaining.keys());
}

function reaches(from: string, to: string, targets: Targets): boolean {
  const found = new Set([from]);
  for (const key of found) for (const edge of edgesFrom(key, targets)) found.add(edge);
  return found.has(to);
}
