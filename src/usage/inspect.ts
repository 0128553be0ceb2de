import type { Store } from "../store/database.ts";
import { type GateQuestion, peekGate } from "./gate.ts";
import { readingHold, troubleGate } from "./plan-gate.ts";
import type { UsageReader } from "./reading.ts";
import { readNightUsage, type UsageView } from "./summary.ts";

export interface Inspection extends Omit<GateQuestion, "store" | "purpose"> {
  /** Null if ralph has not run yet. */
  store: Store | null;
  read: UsageReader;
  signal: AbortSignal;
}

/** A new reading against the limits, for `ralph usage`. It writes nothing, so it is safe beside a run. */
export async function inspectUsage(inspection: Inspection): Promise<UsageView> {
  const { store, limits, billing, model, night, now, read, signal } = inspection;
  const result = billing === "api" ? null : await read(signal);
  const reading = result?.kind === "read" ? result.reading : null;
  const failed = result?.kind === "failed" ? troubleGate(result.cause, result.resetsAt ?? now(), result.message) : null;
  const remembered = store && peekGate({ ...inspection, store, purpose: "new" });
  const gate = failed ?? (reading && readingHold(reading, limits, model)) ?? remembered ?? { kind: "open" };
  return { reading, tonight: readNightUsage(store, night, limits, billing), limits, gate, now: now() };
}
