import type { Store } from "./database.ts";
import { deleteRecord, readRecord, writeRecord } from "./records.ts";

export interface Pause {
  /** Null until the owner resumes. */
  until: number | null;
}

const PAUSE = "pause";
const LABEL = "paused-by-label";
const STOPS = "stop-requests";

/** The pause that is in force, if any. */
export function readPause(store: Store, now: number): Pause | null {
  const pause = readRecord<Pause>(store, PAUSE);
  return pause && (pause.until === null || now < pause.until) ? pause : null;
}

export function savePause(store: Store, pause: Pause): void {
  writeRecord(store, PAUSE, pause);
}

export function clearPause(store: Store): void {
  deleteRecord(store, PAUSE);
}

/** Whether the log issue had the `paused` label when ralph last looked. */
export function isPausedByLabel(store: Store): boolean {
  return readRecord<boolean>(store, LABEL) ?? false;
}

export function savePausedByLabel(store: Store, isPaused: boolean): void {
  writeRecord(store, LABEL, isPaused);
}

/** A run stops when this changes. It is a count, so that a quick `resume` cannot take a request back unseen. */
export function readStopCount(store: Store): number {
  return readRecord<number>(store, STOPS) ?? 0;
}

export function requestStop(store: Store): void {
  const request = store.transaction(() => {
    savePause(store, { until: null });
    writeRecord(store, STOPS, readStopCount(store) + 1);
  });
  request.immediate();
}
