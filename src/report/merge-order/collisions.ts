import { type Collision, rivalsOf } from "../../model/merge-target.ts";
import type { TryMerges } from "../../workspace/trial-merges.ts";
import type { Collisions, Conflicts, PullHead } from "./review.ts";

const HOT_AT = 3;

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

/** Candidates of which no two collide. Taking the one with the fewest rivals first leaves the fewest behind. */
export function planCompatible(candidates: readonly number[], pairs: readonly Collision[]): number[] {
  const rivals = new Map(candidates.map((number) => [number, rivalsOf(number, pairs).map((it) => it.number)]));
  const left = new Set(candidates);
  const rivalsLeft = (number: number): number[] => rivals.get(number)?.filter((it) => left.has(it)) ?? [];
  const chosen: number[] = [];
  while (left.size > 0) {
    const [next = 0] = [...left].sort((a, b) => rivalsLeft(a).length - rivalsLeft(b).length || a - b);
    chosen.push(next);
    for (const number of [next, ...rivalsLeft(next)]) left.delete(number);
  }
  return chosen.sort((a, b) => a - b);
}

/** The files in which three or more pull requests collide, worst first. */
export function planHotFiles(pairs: readonly Collision[]): { path: string; numbers: number[] }[] {
  const byFile = new Map<string, Set<number>>();
  for (const { numbers, files } of pairs) {
    for (const path of files) byFile.set(path, new Set([...(byFile.get(path) ?? []), ...numbers]));
  }
  return [...byFile]
    .map(([path, numbers]) => ({ path, numbers: [...numbers].sort((a, b) => a - b) }))
    .filter(({ numbers }) => numbers.length >= HOT_AT)
    .sort((a, b) => b.numbers.length - a.numbers.length);
}
