import * as z from "zod";
import { listMergeTargets } from "../../model/merge-target.ts";
import type { Snapshot } from "../../model/snapshot.ts";
import type { PlanPolicy } from "../../plan/plan-window.ts";
import { fingerprint } from "../../system/fingerprint.ts";
import { planOpenPulls } from "../merge-order/plan-open-pulls.ts";

/** `state` is a fingerprint of all that GitHub contributes to the review plan for one base. */
export const pullStateSchema = z.object({ repo: z.string(), isPrivate: z.boolean(), state: z.string() });
type PullState = z.infer<typeof pullStateSchema>;

/** While these stay the same, so does the review plan. Unlike the plan, they take no git. */
export function planPullStates({ repos, now }: Snapshot, policy: PlanPolicy): PullState[] {
  return repos.flatMap(listMergeTargets).map((target) => ({
    repo: target.repo.name,
    isPrivate: target.repo.isPrivate,
    state: fingerprint(JSON.stringify([target.name, target.sha, planOpenPulls(target, now, policy)]), 10),
  }));
}

export function pullsFingerprint(states: readonly PullState[]): string {
  return fingerprint(String(states.map(({ state }) => state).sort()), 10);
}
