import type { Reading, UsageReader } from "../agent/api/usage.ts";
import type { AgentConfig, UsageConfig } from "../config/config.ts";
import type { Store } from "../store/database.ts";
import { readLatestReading } from "../store/readings.ts";
import { deleteRecord, readRecord, writeRecord } from "../store/records.ts";
import { hasRecentReading, readSpending, recordReading } from "./ledger.ts";
import type { NightSpan } from "./plan-gate.ts";
import {
  backOff,
  type ClosedGate,
  dollarsHold,
  type Gate,
  type Purpose,
  pointsHold,
  readingHold,
  type TroubleCause,
  troubleGate,
} from "./plan-gate.ts";

export type { ClosedGate, Gate, GateCause, Purpose, TroubleCause } from "./plan-gate.ts";

export interface GateQuestion {
  store: Store;
  limits: UsageConfig;
  billing: AgentConfig["billing"];
  model: string | null;
  night: NightSpan;
  purpose: Purpose;
  now: () => number;
}

export interface Trouble {
  cause: TroubleCause;
  /** Particulars, such as the error. The gate adds what the cause means and how to mend it. */
  detail?: string;
  /** Null backs off further with each failure in a row. */
  until: number | null;
}

interface StoredTrouble {
  gate: ClosedGate;
  failures: number;
}

// Kept apart, because a good reading says nothing about whether attempts work.
const ATTEMPT_TROUBLE = "gate-attempt-trouble";
const READING_TROUBLE = "gate-reading-trouble";

/** Whether an attempt may start. Usage is read only if what is remembered does not settle it. */
export async function checkGate(question: GateQuestion & { read: UsageReader; signal: AbortSignal }): Promise<Gate> {
  const { store, billing, night, now, read, signal } = question;
  const remembered = peekGate(question);
  if (remembered.kind === "closed" || billing === "api" || hasRecentReading(store, now())) return remembered;
  const result = await read(signal);
  if (result.kind === "read") {
    deleteRecord(store, READING_TROUBLE);
    recordReading(store, night, result.reading);
    return peekGate(question);
  }
  if (signal.aborted) return { ...troubleGate("unreadable", now(), "ralph was stopped."), failure: false };
  const detail = result.cause === "unreadable" ? result.message : "";
  return rememberTrouble(store, READING_TROUBLE, { cause: result.cause, detail, until: result.resetsAt }, now());
}

/** The gate as the store remembers it. "Open" means only that nothing is known against starting. */
export function peekGate({ store, limits, billing, model, night, purpose, now }: GateQuestion): Gate {
  const spent = readSpending(store, night);
  const holds = [readRecord<StoredTrouble>(store, ATTEMPT_TROUBLE)?.gate, dollarsHold(spent, limits, night)];
  if (billing === "subscription") {
    // Worked out anew each time, so that a limit which the owner raises takes effect at once.
    const reading = readLatestReading<Reading>(store);
    holds.push(
      pointsHold(spent, limits, night, purpose),
      readRecord<StoredTrouble>(store, READING_TROUBLE)?.gate,
      reading && readingHold(reading, limits, model),
    );
  }
  return holds.find((hold) => hold && hold.until > now()) ?? { kind: "open" };
}

/** Stores the trouble that an attempt met. The gate opens again by itself. */
export function closeGate(store: Store, trouble: Trouble, now: number): ClosedGate {
  return rememberTrouble(store, ATTEMPT_TROUBLE, trouble, now);
}

/** An attempt worked, so the next trouble backs off from the start. A closure by a parallel attempt stands. */
export function noteSuccess(store: Store): void {
  const stored = readRecord<StoredTrouble>(store, ATTEMPT_TROUBLE);
  if (stored?.failures) writeRecord<StoredTrouble>(store, ATTEMPT_TROUBLE, { ...stored, failures: 0 });
}

/** For when the owner has mended the cause, as by logging in: the next check tries at once. Limits still hold. */
export function forgetTrouble(store: Store): void {
  deleteRecord(store, ATTEMPT_TROUBLE);
  deleteRecord(store, READING_TROUBLE);
}

/** Skips the wait before usage is read again. The reading still has to succeed. */
export function forgetReadingTrouble(store: Store): void {
  deleteRecord(store, READING_TROUBLE);
}

function rememberTrouble(store: Store, key: string, { cause, detail, until }: Trouble, now: number): ClosedGate {
  const earlier = readRecord<StoredTrouble>(store, key);
  // Attempts that run side by side meet the same trouble together, and that is one failure.
  const standing = earlier && earlier.gate.until > now ? earlier : null;
  const failures = standing ? Math.max(1, standing.failures) : (earlier?.failures ?? 0) + 1;
  const gate = troubleGate(cause, until !== null && until > now ? until : now + backOff(cause, failures), detail);
  if (standing && standing.gate.until > gate.until) return standing.gate;
  writeRecord<StoredTrouble>(store, key, { gate, failures });
  return gate;
}
