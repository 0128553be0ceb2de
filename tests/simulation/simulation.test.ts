import { expect, test } from "vitest";
import { playNight } from "./night.ts";
import { resident } from "./runners.ts";

// One night has a concurrency of 4, and the other has a stack. A change to the dice gives every seed a new night.
const PARALLEL_SEED = 2;
const STACKING_SEED = 8;

test.for([PARALLEL_SEED, STACKING_SEED])(
  "a night of kills and faults keeps every promise (seed %i)",
  { timeout: 300_000 },
  async (seed) => {
    const { violations, account, kills, sessions, stacked } = await playNight(seed, resident);
    expect(violations, `${account.join("\n")}\nReplay it with: npm run soak -- --seed ${seed}\n`).toEqual([]);
    expect(kills).toBeGreaterThan(0);
    expect(sessions).toBeGreaterThan(0);
    if (seed === STACKING_SEED) expect(stacked).toBeGreaterThan(0);
  },
);
