// A clock can be wrong for a while, as after a flat battery, and what it stored meanwhile must not hold ralph once it is right.

/** Clocks are corrected by this much in ordinary life. */
const DRIFT_MS = 60_000;

/** Whether the time of something that has already happened cannot be right. */
export function isInFuture(time: number, now: number): boolean {
  return time > now + DRIFT_MS;
}

/** Whether it is time to do something again. A `since` that another clock set far ahead counts as long ago. */
export function hasElapsed(lengthMs: number, since: number, now: number): boolean {
  return Math.abs(now - since) >= lengthMs;
}

/**
 * Whether a stored wait still holds. `lengthMs` is how long it was meant to last or, if that is not known, the longest
 * that its kind can. One with clearly more than that left was set by another clock, and is void.
 */
export function isWaiting(until: number, lengthMs: number, now: number): boolean {
  return now < until && until - now <= lengthMs * 1.1 + DRIFT_MS;
}
