// An issue with parts: sub-issues, a task list of issues, or the parts of a split.

import { PARENT_LABEL } from "../config/config.ts";
import type { Reference } from "../config/repo-name.ts";
import type { Issue } from "../github/issues.ts";
import type { Reason } from "../model/hold.ts";
import { hasLabel, winningLabel } from "../model/labels.ts";
import type { IssueView, RepoRef, Snapshot } from "../model/snapshot.ts";
import type { Work } from "../model/task.ts";
import { isAdmitted, lastLabelled, type Trust } from "../model/trust.ts";
import { parseKey } from "../posts/post.ts";
import { renderSome } from "../text/plain-text.ts";
import { referenceKey, uniqueReferences } from "./parse-references.ts";
import { isFinishedByMerge, nameOf } from "./plan-dependencies.ts";

type Repo = RepoRef & { trust: Trust };

/** The latest split that was filed for an issue. `endedAt` is when ralph said that its last part was closed. */
export interface Split {
  proposal: string;
  parts: number[];
  filedAt: number;
  endedAt: number | null;
}

export function splitOf({ comments }: Issue, { viewer, trust }: Repo): Split | null {
  const posts = comments.map((comment) => ({ comment, key: parseKey(comment, viewer) }));
  const filed = posts.findLast(
    ({ comment, key }) => key?.filed && isAdmitted({ ...comment, isMinimized: false }, trust),
  );
  if (!filed?.key?.filed) return null;
  const { proposal, parts } = filed.key.filed;
  const end = posts.find(({ key }) => key?.key === partsClosedKey(proposal));
  return { proposal, parts, filedAt: filed.comment.createdAt, endedAt: end?.comment.createdAt ?? null };
}

export const partsClosedKey = (proposal: string): string => `${proposal}/closed`;

export function partsOf(issue: IssueView, repo: Repo): Reference[] {
  const filed = (splitOf(issue, repo)?.parts ?? []).map((number) => ({ repo: repo.name, number }));
  const self = referenceKey({ repo: repo.name, number: issue.number });
  const all = [...filed, ...issue.subIssues, ...(issue.dependencies.listed ?? [])];
  return uniqueReferences(all).filter((part) => referenceKey(part) !== self);
}

/** Null once no part is open. A part that was deleted or closed as not planned holds nothing. */
export function partsHold(issue: IssueView, repo: Repo, awaited: Snapshot["awaited"]): Reason | null {
  const states = partsOf(issue, repo).map((part) => stateOf(part, repo, awaited));
  if (issue.hasHiddenOpenSubIssues || states.some(({ state }) => state === "unreadable"))
    return { reason: "dependency-unreadable", detail: "Waits for a part that could not be read." };
  const open = states.filter(({ state }) => state === "open").map(({ name }) => name);
  if (open.length === 0) return null;
  return {
    reason: "parts-open",
    detail: `Waits for its open ${open.length > 1 ? "parts" : "part"}: ${renderSome(open, 10)}.`,
  };
}

/**
 * What an issue that was split calls for, whatever its labels. Null once ralph has said that the last part is closed, and
 * has taken its labels off. Only a `ready` from after that has it built.
 */
export function planSplitParent(issue: IssueView, repo: Repo, awaited: Snapshot["awaited"]): Work | Reason | null {
  const split = issue.isOpen ? splitOf(issue, repo) : null;
  if (!split) return null;
  const label = winningLabel(issue, repo.labels);
  const appliedAt = label ? (issue.events[lastLabelled(issue, repo.labels[label])]?.at ?? 0) : 0;
  const wasLabelledBefore = (time: number): boolean => label !== null && label !== "backlog" && appliedAt <= time;
  const undone = split.parts.filter((number) => stateOf({ repo: repo.name, number }, repo, awaited).state === "undone");
  const ending: Work = { kind: "end-split", issue, proposal: split.proposal, undone };
  // A crash can leave the labels behind. One that was applied since belongs to a new round.
  if (split.endedAt !== null) return hasLabel(issue, PARENT_LABEL) && appliedAt <= split.endedAt ? ending : null;
  if (wasLabelledBefore(split.filedAt)) return { kind: "relabel", issue, parks: null };
  return partsHold(issue, repo, awaited) ?? ending;
}

function stateOf(
  part: Reference,
  repo: RepoRef,
  awaited: Snapshot["awaited"],
): { name: string; state: "open" | "done" | "undone" | "unreadable" } {
  const found = awaited.get(referenceKey(part)) ?? { kind: "unreadable" };
  if (found.kind !== "found") return { name: "", state: found.kind === "missing" ? "undone" : "unreadable" };
  const { dependency, partialPulls } = found;
  const name = nameOf(dependency, repo);
  // A task list may also name a pull request, which is no part.
  const isPull = dependency.pullBody !== undefined;
  if (isPull || dependency.state === "done" || isFinishedByMerge(dependency, partialPulls, repo))
    return { name, state: "done" };
  return { name, state: dependency.state === "open" ? "open" : "undone" };
}
