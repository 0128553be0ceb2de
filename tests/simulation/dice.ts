import { createHash } from "node:crypto";

export type Dice = ReturnType<typeof diceFor>;

/** Each subject has dice of its own, so that the order in which parallel jobs run changes nobody else's luck. */
export function diceFor(...subject: (string | number)[]) {
  let throws = 0;
  const fraction = () => createHash("sha256").update(`${subject}/${throws++}`).digest().readUInt32BE() / 2 ** 32;
  const below = (limit: number) => Math.floor(fraction() * limit);
  const pick = <T>(items: readonly T[]): T => items[below(items.length)];
  return {
    below,
    pick,
    chance: (probability: number) => fraction() < probability,
    /** One of the keys, as often as its weight says. */
    weighted: (weights: Record<string, number>) =>
      pick(Object.entries(weights).flatMap(([key, weight]) => Array<string>(weight).fill(key))),
  };
}
