import { type Feedback, removedRound } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import type { PullView } from "../model/snapshot.ts";
import type { Work } from "../model/task.ts";
import { inlineCode } from "../text/escape.ts";

/**
 * For a pull request that holds commits which were force-pushed off its base. No session can mend that, so the revision
 * only parks it: once for each head, and again in answer to the owner.
 */
export function planRemovedCommits(
  pull: PullView,
  { items, settles, fromOwner }: Pick<Feedback, "items" | "settles" | "fromOwner">,
): Work | Reason {
  const round = removedRound(pull.head);
  if (pull.handled.has(round) && !fromOwner) {
    return {
      reason: "removed-commits",
      detail: `It holds commits that were removed from ${inlineCode(pull.base)}, and merging it would bring them back. Rebase it, or close it and release its issue again.`,
    };
  }
  const feedback = { items, fromOwner, conflict: null, failures: [], settles: [...settles, round], stillOpen: [] };
  return { kind: "revise", pull, feedback };
}
