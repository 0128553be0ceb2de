import * as z from "zod";
import { isHeadLate } from "../github/pull-status.ts";
import type { Pull } from "../github/pulls.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { isInFuture } from "../system/clock.ts";

const pushSchema = z.object({
  /** The tip of the branch. */
  sha: z.string(),
  /** Whether the pull request does not show it yet. */
  isLate: z.boolean(),
  /** When ralph first saw this `sha` with this `isLate`. */
  seenAt: z.number(),
  /** Whether the base has had checks at any poll since `seenAt`. Just after a merge, its new tip has none yet. */
  expectsChecks: z.boolean(),
});
/** The latest push to a pull request. */
export type Push = z.infer<typeof pushSchema>;

/** By the pull request's id. */
const lastPush = new StoredRecord("push-seen", "cache", pushSchema);

/** GitHub does not say when a push was made. For a pull request that is seen for the first time, its dates have to serve. */
export function loadPush(store: Store, pull: Pull, now: number): Push {
  const record = lastPush.of(pull.id);
  const known = record.read(store);
  const [sha, isLate] = [pull.branchTip?.sha ?? pull.head, isHeadLate(pull)];
  const isSame = known?.sha === sha && known.isLate === isLate && !isInFuture(known.seenAt, now);
  const guess = known ? now : Math.min(now, Math.max(pull.createdAt, pull.branchTip?.committedAt ?? 0));
  const push = {
    sha,
    isLate,
    seenAt: isSame ? known.seenAt : guess,
    expectsChecks: pull.baseHasChecks || (isSame && known.expectsChecks),
  };
  record.write(store, push);
  return push;
}
