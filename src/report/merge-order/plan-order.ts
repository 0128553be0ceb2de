import type { Collision } from "../../model/merge-target.ts";
import { rivalsOf } from "../../model/merge-target.ts";

const HOT_AT = 3;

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
