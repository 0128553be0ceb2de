import type { Collision } from "../../model/merge-target.ts";
import type { TryMerges } from "../../workspace/trial-merges.ts";
import type { Collisions, Conflicts, PullHead } from "./review.ts";

/** Each branch is first brought up to the base, or its conflict with the base would be blamed on every newer branch. */
export async function findCollisions(
  tryMerges: TryMerges,
  base: string,
  branches: readonly PullHead[],
): Promise<Collisions> {
  const merges = await tryMerges(branches.map(({ head }) => [base, head]));
  const current = merges.map(({ commit, conflicts }, index) => ({
    ...(branches[index] as PullHead),
    commit,
    conflicts,
  }));
  const pairs = current.flatMap((a, index) => current.slice(index + 1).map((b) => [a, b] as const));
  const results = await tryMerges(pairs.map(([a, b]) => [a.commit, b.commit]));
  return {
    withBase: current.flatMap(({ number, conflicts }) => (conflicts ? [{ number, files: conflicts }] : [])),
    pairs: pairs.flatMap(([a, b], index): Collision[] => {
      const files = results[index]?.conflicts;
      return files ? [{ numbers: [a.number, b.number], files }] : [];
    }),
  };
}

/** Merges one branch after another. One that conflicts is left out and returned: pairs cannot foresee every conflict. */
export async function mergeInOrder(tryMerges: TryMerges, base: string, order: readonly PullHead[]): Promise<Conflicts> {
  const refused: Conflicts = [];
  let tip = base;
  for (const { number, head } of order) {
    const [merge] = await tryMerges([[tip, head]]);
    if (merge?.conflicts) refused.push({ number, files: merge.conflicts });
    else if (merge) tip = merge.commit;
  }
  return refused;
}
