import type { CiFailure } from "./snapshot.ts";

/** One thing that wants an answer. Its text has passed the trust filter. */
export interface FeedbackItem {
  /** What the agent calls it in `replies`. */
  id: string;
  kind: "comment" | "review" | "thread";
  /** False if an earlier attempt had it, and left it open. */
  isNew: boolean;
  author: string;
  text: string;
  url: string;
  /** GraphQL ids of the comments that it stands for. */
  comments: string[];
  thread: {
    first: string;
    path: string;
    line: number | null;
    isOutdated: boolean;
    hunk: string;
    earlier: string[];
  } | null;
}

/** Everything pending on one pull request, which goes into one attempt. */
export interface Feedback {
  items: FeedbackItem[];
  /** Whether a person, and not only a machine, is waiting for it. */
  fromOwner: boolean;
  /** Set when the base is to be merged in. */
  conflict: { mayUseAgent: boolean } | null;
  failures: CiFailure[];
  /** Checks that had not finished when the wait for them ran out. */
  unfinished?: string[];
  /** The comments and rounds that this attempt uses up. */
  settles: string[];
  /** Comments that an earlier attempt left open, and that this one does not get. */
  stillOpen: string[];
}

// Rounds are settled by id like comments, so the posts that carry them also count them.
export const copilotRound = (reviewId: string): string => `copilot:${reviewId}`;
export const ciRound = (head: string, signature: string): string => `ci:${head.slice(0, 12)}:${signature}`;

/** `conflict` used the agent and is capped. `merge` was git's alone. `unmerged` needed the agent, and could not have it. */
export type MergeKind = "conflict" | "merge" | "unmerged";

export function mergeRound(kind: MergeKind, head: string, base: string): string {
  return `${kind}:${head.slice(0, 12)}:${base.slice(0, 12)}`;
}

export function roundsOf(kind: "copilot" | "ci" | "conflict", handled: ReadonlySet<string>): string[] {
  return [...handled].filter((id) => id.startsWith(`${kind}:`));
}

/** Nothing is pending but the merge of the base. */
export function isMergeOnly({ items, failures }: Feedback): boolean {
  return items.length === 0 && failures.length === 0;
}

/** A merge that git made alone counts against the cap once the agent has to repair it. */
export function asAgentRound(id: string): string {
  return id.replace(/^merge:/, "conflict:");
}
