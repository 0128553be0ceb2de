import { expect, test } from "vitest";
import { playNight } from "./night.ts";
import { launcher, resident } from "./runners.ts";

// A change to the dice gives every seed a new night, and these two must then be chosen again.
const PARALLEL_SEED = 2;
const STACKING_SEED = 8;

async function expectSoundNight(seed: number, runner) {
  const { violations, account, kills, sessions, stacked } = await playNight(seed, runner);
  expect(violations, `${account.join("\n")}\nReplay it with: npm run soak -- --seed ${seed}\n`).toEqual([]);
  expect(kills).toBeGreaterThan(0);
  expect(sessions).toBeGreaterThan(0);
  if (seed === STACKING_SEED) expect(stacked).toBeGreaterThan(0);
}

test("a night of kills and faults keeps every promise", { timeout: 300_000 }, () =>
  expectSoundNight(STACKING_SEED, resident),
);

test("so does one of parallel jobs through the ralph command, with the sandbox on", { timeout: 300_000 }, () =>
  expectSoundNight(PARALLEL_SEED, launcher),
);
