import { listMergeTargets } from "../../src/model/merge-target.ts";
import { planOpenPulls } from "../../src/report/merge-order/plan-open-pulls.ts";
import { planReview } from "../../src/report/merge-order/plan-review.ts";
import { BASE, build, HEAD } from "./snapshot.ts";

/** The review plan for a snapshot's pull requests, as if each were small and verified, and git saw no conflict. */
export function reviewItemsOf(parts) {
  const { snapshot, policy } = build(parts);
  const open = planOpenPulls(listMergeTargets(snapshot.repos[0])[0], snapshot.now, policy);
  const pulls = open.map((pull) => ({ ...pull, verified: true }));
  const change = { head: HEAD, size: { additions: 1, deletions: 0, files: 1 }, flags: [] };
  const survey = { base: BASE, changes: [change], collisions: { withBase: [], pairs: [] } };
  return planReview({ pulls, survey, verdict: null, refused: [] } as never).items;
}
