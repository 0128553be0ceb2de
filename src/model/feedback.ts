import * as z from "zod";
import { sideSchema } from "../github/pulls.ts";

const strings = z.array(z.string());

/** One thing that wants an answer. Its text has passed the trust filter. */
const itemSchema = z.object({
  /** What the agent calls it in `replies`. */
  id: z.string(),
  kind: z.enum(["comment", "review", "thread"]),
  /** False if an earlier attempt had it, and left it open. */
  isNew: z.boolean(),
  author: z.string(),
  text: z.string(),
  url: z.string(),
  /** GraphQL ids of the comments that it stands for. */
  comments: strings,
  thread: z
    .object({
      first: z.string(),
      path: z.string(),
      line: z.number().nullable(),
      startLine: z.number().nullish(),
      side: sideSchema.optional(),
      startSide: sideSchema.optional(),
      isOutdated: z.boolean(),
      hunk: z.string(),
      earlier: strings,
    })
    .nullable(),
  /** Set when ralph answers it itself, without the agent. */
  answer: z.string().optional(),
});
export type FeedbackItem = z.infer<typeof itemSchema>;

const ciFailureSchema = z.object({
  name: z.string(),
  /** The end of its log, or its summary. */
  output: z.string(),
  /** Set when `output` is no log. A summary can read the same whatever went wrong. */
  lacksLog: z.literal(true).optional(),
  /** Set for a GitHub Actions job, which can be run again. */
  job: z.object({ id: z.string(), runId: z.string() }).optional(),
});
export type CiFailure = z.infer<typeof ciFailureSchema>;

/** The ways in which a check ends without having passed or failed, gravest first. */
export const NO_RESULTS = ["not-started", "startup-failure", "action-required", "cancelled", "stale"] as const;

/** What CI says about a pull request, apart from what it also says about the base. */
export const ciStateSchema = z.discriminatedUnion("kind", [
  // Every check has passed.
  z.object({ kind: z.literal("passed") }),
  // None has failed so far.
  z.object({ kind: z.literal("running") }),
  // There is no check yet, but the base has some and the push is recent.
  z.object({ kind: z.literal("not-started-yet") }),
  // There is no check. `isExpected` means that the base has some.
  z.object({ kind: z.literal("none"), isExpected: z.boolean() }),
  // None has failed, but `names` could not be run. `why` is what GitHub says about that, if anything.
  z.object({ kind: z.literal("no-result"), cause: z.enum(NO_RESULTS), names: strings, why: z.string() }),
  // Only GitHub's own summary is known: the checks would be old news, or the token cannot see the one that matters.
  z.object({ kind: z.literal("summary-only") }),
  z.object({ kind: z.literal("unreadable") }),
  // `names` have failed. The wait is for `running`, or else for the base's checks, and lasts `patienceMs` at most.
  z.object({ kind: z.literal("failed-waiting"), names: strings, running: strings, patienceMs: z.number() }),
  z.object({ kind: z.literal("base-fails"), names: strings }),
  // It fails as the base did when CI ran, and the base no longer does.
  z.object({ kind: z.literal("base-mended"), names: strings }),
  // `unfinished` are checks that are no longer waited for.
  z.object({
    kind: z.literal("failed"),
    failures: z.array(ciFailureSchema),
    signature: z.string(),
    unfinished: strings.optional(),
  }),
]);
export type CiState = z.infer<typeof ciStateSchema>;

/** What became of running some failed checks again. `url` is where the owner can do it. */
const rerunSchema = z.object({
  names: strings,
  url: z.string(),
  result: z.enum(["started", "refused", "repeated", "not-actions"]),
});
export type Rerun = z.infer<typeof rerunSchema>;

/** Everything pending on one pull request, which goes into one attempt. */
export const feedbackSchema = z.object({
  items: z.array(itemSchema),
  /** Whether a person, and not only a machine, is waiting for it. */
  fromOwner: z.boolean(),
  /** Set when the base or the pull requests below are to be merged in, whether or not they conflict. */
  conflict: z
    .object({
      mayUseAgent: z.boolean(),
      /** Set when the pull requests below it have changed: a fingerprint of their state. */
      follows: z.string().optional(),
      /** No session starts with it, so it passes no gate. If git cannot merge alone, another revision is planned. */
      isGitOnly: z.boolean().optional(),
    })
    .nullable(),
  failures: z.array(ciFailureSchema),
  /** Checks that had not finished when the wait for them ran out. */
  unfinished: strings.optional(),
  /** Set at the end, if the agent took `failures` for flakes. */
  reruns: z.array(rerunSchema).optional(),
  /** The comments and rounds that this attempt uses up. */
  settles: strings,
  /** Comments that an earlier attempt left open, and that this one does not get. */
  stillOpen: strings,
});
export type Feedback = z.infer<typeof feedbackSchema>;
export type Merge = NonNullable<Feedback["conflict"]>;

// Rounds are settled by id like comments, so the posts that carry them also count them.
export const copilotRound = (reviewId: string): string => `copilot:${reviewId}`;
/** For any other bot. `commentId` is the first of its comments in the round. */
export const botRound = (login: string, commentId: string): string => `bot:${login.toLowerCase()}:${commentId}`;
export const isBotRound = (id: string): boolean => /^(copilot|bot):/.test(id);
export const ciRound = (head: string, signature: string): string => `ci:${head.slice(0, 12)}:${signature}`;
/** The failed jobs of this commit were run again. */
export const rerunRound = (head: string): string => `rerun:${head.slice(0, 12)}`;

/** `conflict` used the agent and is capped. `merge` was git's alone. `unmerged` needed the agent, and could not have it. */
export type MergeKind = "conflict" | "merge" | "unmerged";

export function mergeRound(kind: MergeKind, head: string, base: string): string {
  return `${kind}:${head.slice(0, 12)}:${base.slice(0, 12)}`;
}

/** The owner has been told that this commit holds commits that were removed from the base. */
export const removedRound = (head: string): string => `removed:${head.slice(0, 12)}`;

/** How the owner has dropped the commits of a lower pull request: by closing it, or by a force-push. */
export type LossKind = "closed" | "rewritten";

/** The owner has been told that this commit holds dropped commits of the pull request `lower`. */
export function lostRound(kind: LossKind, head: string, lower: number): string {
  return `${kind}:${head.slice(0, 12)}:${lower}`;
}

/** The owner has been told that this commit is in the base, since an upper pull request was merged first. */
export const containedRound = (head: string): string => `contained:${head.slice(0, 12)}`;

export function roundsOf(
  kind: "copilot" | "ci" | "removed" | LossKind | MergeKind,
  handled: ReadonlySet<string>,
): string[] {
  return [...handled].filter((id) => id.startsWith(`${kind}:`));
}

/** The item that a whole id names, or that a bare number names beyond doubt. A comment and a review can share a number. */
export function findItem(items: readonly FeedbackItem[], id: string): FeedbackItem | undefined {
  const sameNumber = items.filter((item) => item.id.replace(/\D/g, "") === id.trim());
  return items.find((item) => item.id === id.trim()) ?? (sameNumber.length === 1 ? sameNumber[0] : undefined);
}

/** Nothing is pending but the merge of the base. */
export function isMergeOnly({ items, failures }: Feedback): boolean {
  return items.length === 0 && failures.length === 0;
}

/** A merge that git made alone counts against the cap once the agent has to repair it. */
export function asAgentRound(id: string): string {
  return id.replace(/^merge:/, "conflict:");
}
