import * as z from "zod";
import type { PullView } from "../../model/snapshot.ts";
import type { ReviewItem } from "../merge-order/review.ts";

/** The group in which a digest first showed a pull request once its checks had a result, and its head at that time. */
export const firstGroupSchema = z.object({
  group: z.enum(["quick", "care", "wait"]),
  head: z.string(),
  /** False if CI had not run, as is always so in a repo without CI. */
  hasCiResult: z.boolean(),
});
export type FirstGroup = z.infer<typeof firstGroupSchema>;

type Shown = Pick<ReviewItem, "group" | "head" | "checks"> & Pick<PullView, "mergeable">;

/** What to remember of a pull request after a digest has shown it. Null while GitHub is still working on it. */
export function planFirstGroup(known: FirstGroup | null, { group, head, checks, mergeable }: Shown): FirstGroup | null {
  if (checks === "pending" || (group === "care" && mergeable === "UNKNOWN")) return known;
  const hasCiResult = checks === "green" || checks === "red";
  // CI can start late. Its result for the same commit then replaces the group that was given without one.
  const isLateResult = known?.head === head && !known.hasCiResult && hasCiResult;
  return known && !isLateResult ? known : { group, head, hasCiResult };
}
