import { formatReference, type Reference, sameName } from "../config/repo-name.ts";
import type { IssueOrPull } from "../github/references.ts";
import { issueOfOwnPull } from "../model/branch-names.ts";
import type { Reason } from "../model/hold.ts";
import type { IssueView, RepoRef, Snapshot } from "../model/snapshot.ts";
import { inlineCode } from "../text/escape.ts";
import { referenceKey } from "./parse-references.ts";

type AwaitedByKey = Snapshot["awaited"];

/** For any issue of one snapshot: what it waits for that is still open, or a reason if waiting will not help. */
export type DependencyCheck = (issue: IssueView, repo: RepoRef) => IssueOrPull[] | Reason;

export function planDependencies(byKey: AwaitedByKey): DependencyCheck {
  const stuck = keysLeadingToCycles(byKey);
  return (issue, repo) => {
    const { unclear, waitsFor, overLimit } = issue.dependencies;
    if (overLimit) {
      return {
        reason: "text-over-limit",
        detail: `Its text ${overLimit}. Shorten it, or put logs and data in a code fence.`,
      };
    }
    if (unclear) {
      return {
        reason: "dependency-unclear",
        detail: `“${inlineCode(unclear, 80)}” does not say which issue. Write \`After #12\`, or reword the line.`,
      };
    }
    if (issue.hiddenBlockers > 0)
      return { reason: "dependency-unreadable", detail: "It is blocked by an issue that the token cannot read." };
    const self = referenceKey({ repo: repo.name, number: issue.number });
    const verdicts = [...waitsFor, ...issue.blockers].flatMap(
      (reference) => checkReference(reference, repo, byKey, new Set()) ?? [],
    );
    const broken = verdicts.find((verdict) => "reason" in verdict);
    if (broken) return broken;
    const open = verdicts.filter((verdict) => "number" in verdict);
    const looping = open.find(
      (dependency) => stuck.has(referenceKey(dependency)) && reaches(referenceKey(dependency), self, byKey),
    );
    if (looping) {
      const detail =
        referenceKey(looping) === self
          ? "It waits for itself."
          : `It and ${nameOf(looping, repo)} wait for each other.`;
      return { reason: "dependency-cycle", detail: `${detail} Remove a dependency to break the cycle.` };
    }
    return open;
  };
}

/** Null if it is satisfied, the dependency if it is still open, and a reason if waiting will not help. */
function checkReference(
  reference: Reference,
  repo: RepoRef,
  byKey: AwaitedByKey,
  seen: Set<string>,
): IssueOrPull | Reason | null {
  const awaited = byKey.get(referenceKey(reference)) ?? { kind: "unreadable" };
  const name = nameOf(awaited.kind === "found" ? awaited.dependency : reference, repo);
  const wayOut = "Remove the dependency to let it start.";
  if (awaited.kind === "unreadable")
    return { reason: "dependency-unreadable", detail: `Waits for ${name}, which could not be read.` };
  if (awaited.kind === "missing") {
    return {
      reason: "dependency-missing",
      detail: `Waits for ${name}, which does not exist, was moved, or is hidden from the token.`,
    };
  }
  const { dependency } = awaited;
  if (isFinishedByMerge(dependency, awaited.partialPulls, repo) || dependency.state === "done") return null;
  if (dependency.state === "open") return dependency;
  if (dependency.state === "closed-unmerged")
    return {
      reason: "dependency-unmerged",
      detail: `Waits for ${name}, which was closed without being merged. ${wayOut}`,
    };
  if (dependency.state === "not-planned")
    return {
      reason: "dependency-not-planned",
      detail: `Waits for ${name}, which was closed as not planned. ${wayOut}`,
    };
  if (dependency.duplicateOf && !seen.has(referenceKey(dependency)))
    return checkReference(dependency.duplicateOf, repo, byKey, seen.add(referenceKey(dependency)));
  return {
    reason: "dependency-missing",
    detail: `Waits for ${name}, a duplicate whose original cannot be found. ${wayOut}`,
  };
}

/** An issue may stay open after its pull request is merged. Reopening it, or `ready`, says that there is more to do. */
export function isFinishedByMerge(
  { number, pulls, restarts }: IssueOrPull,
  partialPulls: readonly number[],
  { viewer, labels }: RepoRef,
): boolean {
  const isRestartedAfter = (mergedAt: number): boolean =>
    restarts.some(({ label, at }) =>
      label === null ? at >= mergedAt : at > mergedAt && sameName(label, labels.ready),
    );
  const whole = pulls.filter((pull) => !partialPulls.includes(pull.number));
  return whole.some(
    (pull) =>
      pull.state === "MERGED" && issueOfOwnPull(pull, viewer) === number && !isRestartedAfter(pull.closedAt ?? 0),
  );
}

/** A public repo's holds may be shown in a public log. */
export function nameOf(reference: Reference & { isPrivate?: boolean }, repo: RepoRef): string {
  return reference.isPrivate && !repo.isPrivate ? "an issue in a private repo" : formatReference(reference);
}

function edgesFrom(key: string, byKey: AwaitedByKey): string[] {
  const awaited = byKey.get(key);
  if (awaited?.kind !== "found") return [];
  const { state, duplicateOf } = awaited.dependency;
  if (state === "duplicate" && duplicateOf) return [referenceKey(duplicateOf)];
  return state === "open" ? awaited.waitsFor.map(referenceKey) : [];
}

/** Peels off all that could finish some day. Only the rest needs a search, so a long chain stays linear. */
function keysLeadingToCycles(byKey: AwaitedByKey): Set<string> {
  const remaining = new Map<string, number>();
  const waiters = new Map<string, string[]>();
  for (const key of byKey.keys()) {
    const edges = edgesFrom(key, byKey).filter((edge) => byKey.has(edge));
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

function reaches(from: string, to: string, byKey: AwaitedByKey): boolean {
  const found = new Set([from]);
  for (const key of found) for (const edge of edgesFrom(key, byKey)) found.add(edge);
  return found.has(to);
}
