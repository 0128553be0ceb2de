import * as z from "zod";

/** Every reason why something waits. These names are in ralph's JSON output. */
// biome-ignore format: one line for each subject
const holdReasonSchema = z.enum([
  "repo-missing", "repo-archived", "repo-unusable", "repo-unreadable", "repo-failing", "job-failing",
  "backlog", "needs-decision", "needs-attention", "pull-merged", "pull-closed",
  "untrusted-labeller", "untrusted-edit", "trust-unknown",
  "dependency-open", "dependency-not-planned", "dependency-unmerged", "dependency-missing", "dependency-cycle",
  "dependency-unclear", "dependency-unreadable", "text-over-limit", "parts-open", "label-unknown",
  "mergeable-unknown", "base-settling", "conflict-unresolved", "conflict-cap", "collides", "removed-commits",
  "stack-waiting", "stack-broken", "contained",
  "ci-pending", "ci-unreadable", "ci-base-fails", "ci-repeats", "ci-cap", "ci-not-started", "ci-no-result",
  "unreadable", "head-late", "timeline-late", "github-stuck",
  "window", "max-open-prs", "auto-merge", "merge-queue", "more-comments", "copilot-cap", "gate", "paused", "disk-full",
]);
export type HoldReason = z.infer<typeof holdReasonSchema>;

/** An issue, a pull request or a whole repo that waits, and why. */
export const holdSchema = z.object({
  repo: z.string(),
  isPrivate: z.boolean(),
  /** Null when the whole repo is held. */
  number: z.number().nullable(),
  title: z.string(),
  url: z.string().nullable(),
  reason: holdReasonSchema,
  /** Markdown of ralph's own, with anyone else's words in inline code. */
  detail: z.string(),
});
export type Hold = z.infer<typeof holdSchema>;
export type Reason = Pick<Hold, "reason" | "detail">;

/** Whether it ends by itself within minutes. The digest and the board leave those out. */
export function isBrief({ reason }: Hold): boolean {
  return ["mergeable-unknown", "ci-pending", "more-comments", "head-late", "timeline-late"].includes(reason);
}

/** How long GitHub may take to show a push or a label's event, before the wait is no longer brief. */
export const LAG_MS = 15 * 60_000;

// biome-ignore format: one line for each subject
const FOR_THE_OWNER: readonly HoldReason[] = [
  "repo-missing", "repo-archived", "repo-unusable", "disk-full",
  "needs-attention", "pull-merged", "pull-closed", "untrusted-labeller", "untrusted-edit", "text-over-limit", "label-unknown",
  "dependency-not-planned", "dependency-unmerged", "dependency-missing", "dependency-cycle", "dependency-unclear",
  "conflict-unresolved", "conflict-cap", "removed-commits", "stack-broken", "contained",
  "ci-repeats", "ci-cap", "ci-not-started", "ci-no-result", "ci-unreadable", "github-stuck",
];

/** Whether the hold lasts until the owner acts. False for `needs-decision`, since questions have their own section. */
export function needsOwner({ reason }: Hold): boolean {
  return FOR_THE_OWNER.includes(reason);
}
