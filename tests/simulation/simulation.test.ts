import { expect, test } from "vitest";
import { playNight } from "./night.ts";
import { launcher, resident } from "./runners.ts";

// A night with a concurrency of 4, and one with 1. A change to the dice gives every seed a new night.
const SEEDS = [2, 8];
const LAUNCHER_SEED = 14;
const STACKING_SEED = 8;

async function expectSoundNight(seed: number, runner) {
  const { violations, account, kills, sessions, stacked } = await playNight(seed, runner);
  expect(violations, `${account.join("\n")}\nReplay it with: npm run soak -- --seed ${seed}\n`).toEqual([]);
  expect(kills).toBeGreaterThan(0);
  expect(sessions).toBeGreaterThan(0);
  if (seed === STACKING_SEED) expect(stacked).toBeGreaterThan(0);
}

test.for(SEEDS)("a night of kills and faults keeps every promise (seed %i)", { timeout: 300_000 }, (seed) =>
  expectSoundNight(seed, resident),
);

test("so does one through the ralph command, with the sandbox on", { timeout: 300_000 }, () =>
  expectSoundNight(LAUNCHER_SEED, launcher),
);
