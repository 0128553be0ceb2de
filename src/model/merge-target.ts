import * as z from "zod";
import type { PullView, RepoSnapshot } from "./snapshot.ts";

/** Two pull requests that conflict with each other. With `isByRule`, ralph resolves that by keeping both sides. */
export const collisionSchema = z.object({
  numbers: z.tuple([z.number(), z.number()]),
  files: z.array(z.string()),
  isByRule: z.boolean().optional(),
});
export type Collision = z.infer<typeof collisionSchema>;

/** Whom a pull request collides with, and where. */
export function rivalsOf(
  number: number,
  pairs: readonly Collision[],
): ({ number: number } & Omit<Collision, "numbers">)[] {
  return pairs
    .filter(({ numbers }) => numbers.includes(number))
    .map(({ numbers: [a, b], ...rest }) => ({ number: a === number ? b : a, ...rest }));
}

/** A branch that some of ralph's open pull requests go into. */
export interface MergeTarget {
  repo: RepoSnapshot;
  name: string;
  sha: string;
  /** Oldest first. */
  pulls: PullView[];
}

export function listMergeTargets(repo: RepoSnapshot): MergeTarget[] {
  const targets = new Map<string, MergeTarget>();
  for (const pull of repo.pulls.toSorted((a, b) => a.number - b.number)) {
    if (!pull.baseTip) continue;
    const target = targets.get(pull.base) ?? { repo, name: pull.base, sha: pull.baseTip.sha, pulls: [] };
    targets.set(pull.base, { ...target, pulls: [...target.pulls, pull] });
  }
  return [...targets.values()];
}
