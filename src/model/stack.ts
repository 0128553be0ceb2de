// A stack: a pull request that is built on others of ralph's, which are not merged yet. All of them target the base.

import * as z from "zod";
import { pullStateSchema } from "../github/shapes.ts";

/** A pull request below another, and the commit of it that the upper one holds. */
export const lowerSchema = z.object({ number: z.number(), head: z.string() });
type Lower = z.infer<typeof lowerSchema>;

export const stackSchema = z.object({
  /** All the unmerged pull requests that the branch holds, the lowest first. Never empty. */
  below: z.array(lowerSchema).min(1),
  /** The foundation: the commit in the branch that has those and the base, and none of the branch's own change. */
  from: z.string(),
});
export type Stack = z.infer<typeof stackSchema>;

/** A pull request of ralph's in any state, as far as stacks care. */
export const stackMemberSchema = z.object({
  number: z.number(),
  title: z.string(),
  url: z.string(),
  state: pullStateSchema,
  branch: z.string(),
  head: z.string(),
  base: z.string(),
  /** The tip of the base when the branch was last pushed to. */
  baseAtPush: z.string(),
  mergedAt: z.number().nullable(),
  stack: stackSchema.nullable(),
  /** The hidden keys of ralph's latest comments on it. */
  keys: z.array(z.string()),
});
export type StackMember = z.infer<typeof stackMemberSchema>;

/** What has become of a lower pull request since the upper one took its commits. */
export type LowerState = "same" | "revised" | "merged" | "closed" | "unknown";

type Known = Pick<StackMember, "number" | "state" | "head" | "base" | "stack">;

/** Whether `upper` was merged into the base of `lower` with that very commit of `lower` in it. */
export function wasMergedWith(upper: Known, lower: Pick<Known, "number" | "head" | "base">): boolean {
  const hasIt = upper.stack?.below.some(({ number, head }) => number === lower.number && head === lower.head);
  return upper.state === "MERGED" && upper.base === lower.base && hasIt === true;
}

/**
 * A lower pull request also counts as merged if it reached the base inside an upper one: either one that had the same
 * commit of it as this stack has, or one that this stack builds on too.
 */
export function stateOfLower(lower: Lower, { below }: Stack, known: readonly Known[]): LowerState {
  const now = known.find(({ number }) => number === lower.number);
  if (!now) return "unknown";
  const isCarriedBy = (upper: Known): boolean => {
    const inUpper = upper.stack?.below.find(({ number }) => number === lower.number);
    const carried = inUpper && numbersOf(below).includes(upper.number) ? inUpper : lower;
    return wasMergedWith(upper, { ...carried, base: now.base });
  };
  if (now.state === "MERGED" || known.some(isCarriedBy)) return "merged";
  if (now.state === "CLOSED") return "closed";
  return now.head === lower.head ? "same" : "revised";
}

export function numbersOf(pulls: readonly { number: number }[] = []): number[] {
  return pulls.map(({ number }) => number);
}

/** The groups of pull requests that are linked by building on each other, each in the order in which it is merged. */
export function listChains<T extends { number: number; below?: readonly number[] }>(pulls: readonly T[]): T[][] {
  let chains: T[][] = [];
  // A pull request is opened after all that it builds on, so it has the higher number.
  for (const pull of pulls.toSorted((a, b) => a.number - b.number)) {
    const joined = chains.filter((chain) => chain.some(({ number }) => pull.below?.includes(number)));
    const members = [...joined.flat(), pull].sort((a, b) => a.number - b.number);
    chains = [...chains.filter((chain) => !joined.includes(chain)), members];
  }
  return chains.sort(([a], [b]) => (a?.number ?? 0) - (b?.number ?? 0));
}
