import prettyMs from "pretty-ms";
import type { UsageReader } from "../agent/api/usage.ts";
import type { Store } from "../store/records.ts";
import type { GateQuestion } from "./gate.ts";
import { peekGate } from "./gate.ts";
import type { Gate } from "./plan-gate.ts";
import { readingHold, troubleGate } from "./plan-gate.ts";
import { readNightUsage, type UsageView } from "./summary.ts";

interface Inspection extends Omit<GateQuestion, "store" | "purpose"> {
  /** Null if ralph has not run yet. */
  store: Store | null;
  read: UsageReader;
  signal: AbortSignal;
}

/** Beside a reading that says otherwise, a closure has to say that it is an old one. */
function explainRemembered(gate: Gate | null, hasReading: boolean, now: number): Gate {
  if (gate?.kind !== "closed") return { kind: "open" };
  if (!hasReading || !["unreadable", "week", "five-hour", "model"].includes(gate.cause)) return gate;
  const wait = prettyMs(gate.until - now, { compact: true });
  return { ...gate, failure: false, detail: `An earlier reading closed it, and a run reads again in ${wait}.` };
}

/** A new reading against the limits, for `ralph usage`. It writes nothing, so it is safe beside a run. */
export async function inspectUsage(inspection: Inspection): Promise<UsageView> {
  const { store, limits, billing, model, night, now, read, signal } = inspection;
  const result = billing === "api" ? null : await read(signal);
  const reading = result?.kind === "read" ? result.reading : null;
  const failed = result?.kind === "failed" ? troubleGate(result.cause, result.resetsAt ?? now(), result.message) : null;
  const remembered = store && peekGate({ ...inspection, store, purpose: "new" });
  const gate =
    failed ??
    (reading && readingHold(reading, limits, model)) ??
    explainRemembered(remembered, reading !== null, now());
  return { reading, tonight: readNightUsage(store, night, limits, billing), limits, gate, now: now() };
}
