import type { Mirror } from "../../workspace/mirror.ts";
import { withTrialMerges } from "../../workspace/trial-merges.ts";
import { readChanges } from "../flags/read-changes.ts";
import { type Branch, findCollisions } from "../order/collisions.ts";
import type { Survey } from "./review.ts";

/** Sizes, flags and collisions, in four git processes. The mirror must have the commits. */
export async function surveyBranches(mirror: Mirror, base: string, branches: readonly Branch[]): Promise<Survey> {
  const heads = branches.map(({ head }) => head);
  const [changes, collisions] = await Promise.all([
    readChanges(mirror.git, base, heads),
    withTrialMerges(mirror, (tryMerges) => findCollisions(tryMerges, base, branches)),
  ]);
  return { base, changes, collisions };
}
