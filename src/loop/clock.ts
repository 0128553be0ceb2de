import { setTimeout as delay } from "node:timers/promises";
import type { Clock } from "./options.ts";

/** A timer stands still while the laptop sleeps, so a long wait looks at the time again this often. */
const LONGEST_NAP_MS = 30_000;

export const systemClock: Clock = {
  now: Date.now,
  async sleepUntil(time, signal) {
    while (!signal.aborted && Date.now() < time) {
      await delay(Math.min(time - Date.now(), LONGEST_NAP_MS), undefined, { signal }).catch(() => {});
    }
  },
};
