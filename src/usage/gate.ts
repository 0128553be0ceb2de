import * as z from "zod";
import type { UsageReader } from "../agent/api/usage.ts";
import type { Account, UsageConfig } from "../config/config.ts";
import type { Purpose } from "../model/job.ts";
import { readLatestReading } from "../store/readings.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { isInFuture, isWaiting } from "../system/clock.ts";
import { hasRecentReading, readSpending, recordReading } from "./ledger.ts";
import type { ClosedGate, Gate, NightSpan, TroubleCause } from "./plan-gate.ts";
import {
  backOff,
  closedGateSchema,
  dollarsHold,
  LONGEST_LIMIT_MS,
  longestClosure,
  pointsHold,
  readingHold,
  troubleGate,
} from "./plan-gate.ts";

export interface GateQuestion {
  store: Store;
  limits: UsageConfig;
  billing: Account;
  model: string | null;
  night: NightSpan;
  purpose: Purpose;
  now: () => number;
}

interface Trouble {
  cause: TroubleCause;
  /** Particulars, such as the error. The gate adds what the cause means and how to mend it. */
  detail?: string;
  /** Null backs off further with each failure in a row. */
  until: number | null;
}

/** Earlier versions stored no `lengthMs`. */
const storedTrouble = z.object({ gate: closedGateSchema, failures: z.number(), lengthMs: z.number().optional() });
type StoredTrouble = z.infer<typeof storedTrouble>;
type TroubleRecord = StoredRecord<StoredTrouble>;

/** By account. Version 1 of the database had one for all accounts, under this key itself. */
const sessionTrouble: TroubleRecord = new StoredRecord("gate-attempt-trouble", "state", storedTrouble);
/** Kept apart, because a good reading says nothing about whether attempts work. Only a subscription is read. */
const readingTrouble: TroubleRecord = new StoredRecord("gate-reading-trouble", "state", storedTrouble);

/** Whether an attempt may start. Usage is read only if what is remembered does not settle it. */
export async function checkGate(question: GateQuestion & { read: UsageReader; signal: AbortSignal }): Promise<Gate> {
  const { store, billing, night, now, read, signal } = question;
  const remembered = peekGate(question);
  if (remembered.kind === "closed" || billing === "api" || hasRecentReading(store, now())) return remembered;
  const result = await read(signal);
  if (result.kind === "read") {
    readingTrouble.write(store, null);
    recordReading(store, night, result.reading);
    return peekGate(question);
  }
  if (signal.aborted) return { ...troubleGate("unreadable", now(), "ralph was stopped."), failure: false };
  const detail = result.cause === "unreadable" ? result.message : "";
  return rememberTrouble(store, readingTrouble, { cause: result.cause, detail, until: result.resetsAt }, now());
}

/** The gate as the store remembers it. "Open" means only that nothing is known against starting. */
export function peekGate({ store, limits, billing, model, night, purpose, now }: GateQuestion): Gate {
  const spent = readSpending(store, night);
  const closureIn = (record: TroubleRecord): ClosedGate | undefined => ifStanding(record.read(store), now())?.gate;
  const troubles = [sessionTrouble.of(billing), sessionTrouble].map(closureIn);
  const holds = [...troubles, dollarsHold(spent, limits, night)];
  if (billing === "subscription") {
    // Worked out anew each time, so that a limit which the owner raises takes effect at once.
    const reading = readLatestReading(store);
    holds.push(
      pointsHold(spent, limits, night, purpose),
      closureIn(readingTrouble),
      reading && !isInFuture(reading.at, now()) ? readingHold(reading, limits, model) : null,
    );
  }
  return holds.find((hold) => hold && hold.until > now()) ?? { kind: "open" };
}

/** Stores the trouble that an attempt met. The gate opens again by itself. */
export function closeGate(store: Store, account: Account, trouble: Trouble, now: number): ClosedGate {
  return rememberTrouble(store, sessionTrouble.of(account), trouble, now);
}

/** An attempt worked, so the next trouble backs off from the start. A closure by a parallel attempt stands. */
export function noteSuccess(store: Store, account: Account): void {
  const stored = sessionTrouble.of(account).read(store);
  if (stored) sessionTrouble.of(account).write(store, { ...stored, failures: 0 });
}

/** For when the owner has mended the cause, as by logging in: the next check tries at once. Limits still hold. */
export function forgetTrouble(store: Store): void {
  const ofAccounts = [...sessionTrouble.list(store).keys()].map((account) => sessionTrouble.of(account));
  for (const record of [...ofAccounts, sessionTrouble, readingTrouble]) record.write(store, null);
}

/**
 * For `--now`. Skips the wait before usage is read again, and the wait after trouble that the owner mends in the config or
 * the environment. The reading still has to succeed.
 */
export function forgetWaits(store: Store): void {
  readingTrouble.write(store, null);
  for (const account of sessionTrouble.list(store).keys()) {
    const record = sessionTrouble.of(account);
    if (["credits", "api-key", "bare"].includes(record.read(store)?.gate.cause ?? "")) record.write(store, null);
  }
}

function rememberTrouble(
  store: Store,
  record: TroubleRecord,
  { cause, detail, until }: Trouble,
  now: number,
): ClosedGate {
  const earlier = record.read(store);
  // Attempts that run side by side meet the same trouble together, and that is one failure.
  const standing = ifStanding(earlier, now);
  const failures = standing ? Math.max(1, standing.failures) : (earlier?.failures ?? 0) + 1;
  const isCredible = until !== null && isWaiting(until, LONGEST_LIMIT_MS, now);
  const gate = troubleGate(cause, isCredible ? until : now + backOff(cause, failures), detail);
  if (standing && standing.gate.until > gate.until) return standing.gate;
  record.write(store, { gate, failures, lengthMs: gate.until - now });
  return gate;
}

function ifStanding(trouble: StoredTrouble | null, now: number): StoredTrouble | null {
  if (!trouble) return null;
  const { gate, lengthMs = longestClosure(gate.cause) } = trouble;
  return isWaiting(gate.until, lengthMs, now) ? trouble : null;
}
