// What the owner has asked for with `ralph pause`, `ralph stop` and the `paused` label.
import * as z from "zod";
import { type Store, StoredRecord } from "./records.ts";

/** `until` is null for a pause that lasts until the owner resumes. */
const pauseSchema = z.object({ until: z.number().nullable() });
export type Pause = z.infer<typeof pauseSchema>;

export const storedPause = new StoredRecord("pause", "state", pauseSchema);
/** Whether the log issue had the `paused` label when ralph last looked. */
export const pausedByLabel = new StoredRecord("paused-by-label", "state", z.boolean());
/** A run stops when this changes. It is a count, so that a quick `resume` cannot take a request back unseen. */
export const stopRequests = new StoredRecord("stop-requests", "state", z.number());

/** The pause that is in force, if any. */
export function readPause(store: Store, now: number): Pause | null {
  const pause = storedPause.read(store);
  return pause && (pause.until === null || now < pause.until) ? pause : null;
}

export function requestStop(store: Store): void {
  const request = store.transaction(() => {
    storedPause.write(store, { until: null });
    stopRequests.write(store, (stopRequests.read(store) ?? 0) + 1);
  });
  request.immediate();
}
