import { isInFuture } from "../../system/clock.ts";

/** What one poll, with any work that followed it, used of GitHub's hourly limits. 1 is a whole limit. */
export interface PollCost {
  at: number;
  share: number;
}

export interface Pace {
  intervalMs: number;
  /** It is longer than configured, for the sake of GitHub's limits. */
  isStretched: boolean;
}

const HOUR_MS = 3_600_000;
/** The owner's other tools draw on the same limits. */
const MOST_SHARE = 0.2;
/** Idle polls leave the rest for reading what has changed, and for the work itself. */
const IDLE_SHARE = 0.16;
/** A change is read twice before it counts as settled, so of three polls one shows what idling costs. */
const SAMPLES = 3;
const LONGEST_RETRY_MS = 60_000;

/** Drops polls that are too old to count against the hourly limit, but keeps the last few as samples. */
export function dropExpired(history: readonly PollCost[], now: number): PollCost[] {
  const past = history.filter(({ at }) => !isInFuture(at, now));
  return past.filter(({ at }, index) => now - at < HOUR_MS || index >= past.length - SAMPLES);
}

/** How long to wait for the next poll. `history` is oldest first, and `failures` counts failed polls in a row. */
export function planPace(history: readonly PollCost[], failures: number, configuredMs: number, now: number): Pace {
  const recent = history.slice(-SAMPLES).map(({ share }) => share);
  const idleCost = recent.length < SAMPLES ? 0 : Math.min(...recent);
  const needed = Math.max((idleCost / IDLE_SHARE) * HOUR_MS, untilThereIsRoom(history, recent.at(-1) ?? 0, now));
  const neededMs = Math.ceil(Math.round(needed) / 1000) * 1000;
  const retryMs = Math.min(LONGEST_RETRY_MS, configuredMs * 2 ** Math.max(0, failures - 1));
  return { intervalMs: Math.max(configuredMs, neededMs, retryMs), isStretched: neededMs > configuredMs };
}

/** Until enough of the last hour's spending has aged out for another poll like the last. */
function untilThereIsRoom(history: readonly PollCost[], cost: number, now: number): number {
  let total = cost;
  for (const { at, share } of history.toReversed()) {
    total += share;
    if (total >= MOST_SHARE) return Math.min(HOUR_MS, at + HOUR_MS - now);
  }
  return 0;
}
