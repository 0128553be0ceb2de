/** A longer gap between two actions of one person ends a sitting. */
export const SITTING_GAP_MINUTES = 30;

export interface ReviewedPull {
  mergedAt: number | null;
  /** What people who may steer ralph did on it. */
  actions: readonly { login: string; at: number }[];
}

/**
 * The review time in milliseconds of each pull request that someone acted on, or null where it is unknown.
 *
 * The gap between two actions of one person in one sitting counts for the pull request of the second. The first action
 * of a sitting has no such gap, so the time of its pull request is unknown, whatever else was measured on it.
 */
export function planReviewTimes(pulls: readonly ReviewedPull[]): Map<ReviewedPull, number | null> {
  const actions = pulls
    .flatMap((pull) => pull.actions.map((action) => ({ ...action, pull })))
    .sort((a, b) => a.at - b.at);
  const lastActionAt = new Map<string, number>();
  const times = new Map<ReviewedPull, number | null>();
  for (const { login, at, pull } of actions) {
    const gap = at - (lastActionAt.get(login) ?? Number.NEGATIVE_INFINITY);
    lastActionAt.set(login, at);
    // A remark after the merge is no review, though it shows that the person was there.
    if (pull.mergedAt !== null && at > pull.mergedAt) continue;
    const earlier = times.get(pull);
    times.set(pull, earlier === null || gap > SITTING_GAP_MINUTES * 60_000 ? null : (earlier ?? 0) + gap);
  }
  return times;
}
