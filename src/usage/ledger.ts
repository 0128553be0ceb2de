import * as z from "zod";
import { readingFromEvent, type SessionEvent } from "../agent/api/session.ts";
import type { Reading, UsageReader } from "../agent/api/usage.ts";
import { databaseLostAt } from "../store/database.ts";
import { readLatestReading, saveReading } from "../store/readings.ts";
import { type Store, StoredRecord } from "../store/records.ts";
import { isWaiting } from "../system/clock.ts";
import { hasPassed, markSchema, raiseMark, roundPoints } from "./high-water.ts";
import { type Ledger, ledgerSchema, type NightSpan, type Spending } from "./plan-gate.ts";

/** What this run knows beyond the store. One run holds the lock, and none of this stays true once it is killed. */
interface Run {
  attempts: number;
  /** When it last took a reading that includes all that its finished attempts used. */
  settledAt: number | null;
}

/** By the night's id. */
const ledgers = new StoredRecord("usage-night", "state", ledgerSchema);
const highWater = new StoredRecord("usage-mark", "state", markSchema);
/** The last sign of life from an attempt that no closing reading has followed. */
const unsettled = new StoredRecord("usage-unsettled-at", "state", z.number());
/** For this long a rise is put down to that attempt. Later, it is more likely the owner's. */
const UNSETTLED_MS = 10 * 60_000;
const RECENT_MS = 2 * 60_000;
const STALE_MS = 15 * 60_000;

const runs = new WeakMap<Store, Run>();

export function readSpending(store: Store, night: NightSpan): Spending {
  const lostAt = databaseLostAt.read(store);
  return { ...readLedger(store, night), lost: lostAt !== null && lostAt >= night.start && lostAt < night.end };
}

/** Saves a reading, and returns the points that it adds to the night: none, unless an attempt caused them. */
export function recordReading(store: Store, night: NightSpan, reading: Reading): number {
  const run = runOf(store);
  const record = store.transaction((): number => {
    const unsettledAt = unsettled.read(store);
    const ours = run.attempts > 0 || (unsettledAt !== null && isWithin(UNSETTLED_MS, unsettledAt, reading.at));
    const { mark, rise } = raiseMark(highWater.read(store), reading.week, reading.at);
    const added = ours ? rise : 0;
    const { points, usd, week } = readLedger(store, night);
    const span = { from: week?.from ?? reading.week.percent, to: reading.week.percent };
    ledgers.of(night.id).write(store, { points: roundPoints(points + added), usd, week: span });
    highWater.write(store, mark);
    saveReading(store, withKnownModels(reading, readLatestReading(store)));
    if (run.attempts > 0) unsettled.write(store, reading.at);
    else unsettled.write(store, null);
    return added;
  });
  const added = record.immediate();
  if (reading.source !== "session") run.settledAt = reading.at;
  return added;
}

/** Whether the latest reading can stand in for a new one. */
export function hasRecentReading(store: Store, now: number): boolean {
  const { settledAt } = runOf(store);
  return settledAt !== null && now >= settledAt && now - settledAt < RECENT_MS;
}

function isWithin(spanMs: number, since: number, now: number): boolean {
  return isWaiting(since + spanMs, spanMs, now);
}

function beginAttempt(store: Store, now: number): void {
  const run = runOf(store);
  const readAt = readLatestReading(store)?.at ?? 0;
  // What was used since an old reading is not this attempt's, so its first reply sets the mark instead.
  if (run.attempts === 0 && !isWithin(STALE_MS, readAt, now)) highWater.write(store, null);
  unsettled.write(store, now);
  run.attempts++;
}

function endAttempt(store: Store, now: number): void {
  const run = runOf(store);
  run.attempts--;
  run.settledAt = null;
  unsettled.write(store, now);
}

/** Call it in the transaction that saves the session's result, so that a kill can neither drop nor repeat it. */
export function recordCost(store: Store, night: NightSpan, costUsd: number): void {
  const ledger = readLedger(store, night);
  ledgers.of(night.id).write(store, { ...ledger, usd: roundPoints(ledger.usd + costUsd) });
}

/** A model's reply carries no per-model windows. The last known ones hold until they reset. */
function withKnownModels(reading: Reading, previous: Reading | null): Reading {
  if (!previous || reading.source === "claude" || reading.source === "command") return reading;
  const models = previous.models.filter((window) => window.resetsAt !== null && !hasPassed(window, reading.at));
  return { ...reading, models, defaultModel: previous.defaultModel };
}

function readLedger(store: Store, night: NightSpan): Ledger {
  return ledgers.of(night.id).read(store) ?? { points: 0, usd: 0, week: null };
}

function runOf(store: Store): Run {
  const run = runs.get(store) ?? { attempts: 0, settledAt: null };
  runs.set(store, run);
  return run;
}

interface Meter {
  observe(event: SessionEvent): void;
  /** Call it however the attempt ended. Attempts that overlap share a rise: it goes to the one that saw it first. */
  finish(ending: { read: UsageReader; signal: AbortSignal }): Promise<{ points: number }>;
}

/** Counts the points that one attempt uses towards the night. Each rise is saved at once, so a kill loses none. */
export function startMeter({ store, night, now }: { store: Store; night: NightSpan; now: () => number }): Meter {
  let points = 0;
  let running = true;
  beginAttempt(store, now());
  return {
    observe(event) {
      const reading = running && event.kind === "rate-limit" && readingFromEvent(event, "session", now());
      if (reading) points += recordReading(store, night, reading);
    },
    async finish({ read, signal }) {
      if (running) {
        running = false;
        endAttempt(store, now());
        // The figures that come with a reply predate it, so only a new reading shows all that was used.
        // If there is none, the gate must take one before the next attempt.
        const result = signal.aborted ? null : await read(signal);
        if (result?.kind === "read") points += recordReading(store, night, result.reading);
      }
      return { points: roundPoints(points) };
    },
  };
}
