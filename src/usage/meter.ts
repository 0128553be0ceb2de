import type { SessionEvent } from "../agent/api/session.ts";
import { readingFromEvent } from "../agent/api/session.ts";
import type { UsageReader } from "../agent/api/usage.ts";
import type { Store } from "../store/records.ts";
import { roundPoints } from "./high-water.ts";
import { beginAttempt, endAttempt, recordReading } from "./ledger.ts";
import type { NightSpan } from "./plan-gate.ts";

interface Meter {
  observe(event: SessionEvent): void;
  /** Call it however the attempt ended. Attempts that overlap share a rise: it goes to the one that saw it first. */
  finish(ending: { costUsd: number; read: UsageReader; signal: AbortSignal }): Promise<{ points: number }>;
}

/** Counts what one attempt uses towards the night. Each rise is saved at once, so a kill loses none. */
export function startMeter({ store, night, now }: { store: Store; night: NightSpan; now: () => number }): Meter {
  let points = 0;
  let running = true;
  beginAttempt(store, now());
  return {
    observe(event) {
      const reading = running && event.kind === "rate-limit" && readingFromEvent(event, "session", now());
      if (reading) points += recordReading(store, night, reading);
    },
    async finish({ costUsd, read, signal }) {
      if (running) {
        running = false;
        endAttempt(store, night, costUsd, now());
        // The figures that come with a reply predate it, so only a new reading shows all that was used.
        // If there is none, the gate must take one before the next attempt.
        const result = signal.aborted ? null : await read(signal);
        if (result?.kind === "read") points += recordReading(store, night, result.reading);
      }
      return { points: roundPoints(points) };
    },
  };
}
