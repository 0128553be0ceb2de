import { type Reading, readingSchema } from "../agent/api/usage.ts";
import { parseState, type Store } from "./records.ts";

const KEPT_FOR_MS = 90 * 86_400_000;

/** Adds to the account's series of usage readings, and lets the oldest go. */
export function saveReading(store: Store, reading: Reading): void {
  store.prepare("INSERT INTO readings (at, reading) VALUES (?, ?)").run(reading.at, JSON.stringify(reading));
  store
    .prepare("DELETE FROM readings WHERE id IN (SELECT id FROM readings ORDER BY id LIMIT 10) AND at < ?")
    .run(reading.at - KEPT_FOR_MS);
}

export function readLatestReading(store: Store): Reading | null {
  const json = store.prepare<[], string>("SELECT reading FROM readings ORDER BY id DESC LIMIT 1").pluck().get();
  return json === undefined ? null : parseState(store, "the latest usage reading", json, readingSchema);
}
