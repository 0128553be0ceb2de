import type { Pull } from "../github/pulls.ts";
import type { Branch } from "../model/branch.ts";
import { type Feedback, removedRound } from "../model/feedback.ts";
import type { Reason } from "../model/hold.ts";
import type { Job } from "../model/job.ts";
import type { PullView } from "../model/snapshot.ts";
import type { Work } from "../model/task.ts";
import { parseFacts } from "../posts/facts.ts";
import { inlineCode } from "../text/escape.ts";

/** Where the base is known to have been while a branch was built on it. `jobs` are those of the branch's issue. */
export function listFormerTips(jobs: readonly Job[], branch: string, pull: Pull | undefined): Branch["target"][] {
  const ofJobs = jobs.filter((job) => job.branch.name === branch).map((job) => job.branch.target);
  if (!pull) return ofJobs;
  return [...ofJobs, parseFacts(pull.body)?.base ?? [], { name: pull.base, sha: pull.baseAtPush }].flat();
}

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
