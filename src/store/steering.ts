// What the owner has asked for with `ralph pause`, `ralph stop` and the `paused` label.

import * as z from "zod";
import { isWaiting } from "../system/clock.ts";
import { type Store, StoredRecord } from "./records.ts";

/** `until` is null for a pause that lasts until the owner resumes. Earlier versions stored no `lengthMs`. */
const pauseSchema = z.object({ until: z.number().nullable(), lengthMs: z.number().optional() });
/** A pause of unknown length with most of a year left is more likely a clock's mistake than the owner's wish. */
const LONGEST_UNKNOWN_MS = 270 * 86_400_000;
export type Pause = z.infer<typeof pauseSchema>;

export const storedPause = new StoredRecord("pause", "state", pauseSchema);
/** Whether the log issue had the `paused` label when ralph last looked. */
export const pausedByLabel = new StoredRecord("paused-by-label", "state", z.boolean());
/** A run stops when this changes. It is a count, so that a quick `resume` cannot take a request back unseen. */
export const stopRequests = new StoredRecord("stop-requests", "state", z.number());

/** The pause that is in force, if any. */
export function readPause(store: Store, now: number): Pause | null {
  const pause = storedPause.read(store);
  if (!pause || pause.until === null) return pause;
  return isWaiting(pause.until, pause.lengthMs ?? LONGEST_UNKNOWN_MS, now) ? pause : null;
}

/**
 * A pause that a wrong clock set in the future would otherwise come into force when that day arrives. One that seems
 * over is kept, since it may be this clock that is ahead.
 */
export function forgetVoidPause(store: Store, now: number): void {
  const isVoid = (): boolean => (storedPause.read(store)?.until ?? now) > now && readPause(store, now) === null;
  // Asked again in the transaction, since the owner may pause at this very moment.
  if (isVoid()) store.transaction(() => isVoid() && storedPause.write(store, null)).immediate();
}

export function requestStop(store: Store): void {
  const request = store.transaction(() => {
    storedPause.write(store, { until: null });
    stopRequests.write(store, (stopRequests.read(store) ?? 0) + 1);
  });
  request.immediate();
}
