import prettyMs from "pretty-ms";
import type { Reading, UsageReader, UsageWindow } from "../agent/api/usage.ts";
import type { AgentConfig, UsageConfig } from "../config/config.ts";
import type { Store } from "../store/records.ts";
import { count, dollars, isoTime, oneLine } from "../text/plain-text.ts";
import { type GateQuestion, peekGate } from "./gate.ts";
import { readSpending } from "./ledger.ts";
import { allowanceFor, type Gate, type NightSpan, readingHold, type Spending, troubleGate } from "./plan-gate.ts";

interface NightUsage extends Spending {
  billing: AgentConfig["billing"];
  /** In points of the weekly limit. */
  allowance: number;
  usdLimit: number | null;
}

/** All that `ralph usage` shows. */
export interface UsageView {
  reading: Reading | null;
  tonight: NightUsage;
  limits: UsageConfig;
  gate: Gate;
  now: number;
}

/** What the night has used, against its limits. Without a store, ralph has not run yet. */
export function readNightUsage(
  store: Store | null,
  night: NightSpan,
  limits: UsageConfig,
  billing: AgentConfig["billing"],
): NightUsage {
  const spent = store ? readSpending(store, night) : { points: 0, usd: 0, week: null, lost: false };
  return { ...spent, billing, allowance: allowanceFor(night, limits), usdLimit: limits.night_usd };
}

/** The digest's line. Null if nothing was read or spent. */
export function renderUsageLine({ billing, week, allowance, usd, usdLimit }: NightUsage): string | null {
  if (billing === "api") {
    return usd > 0 ? `Usage: ${dollars(usd)}${usdLimit === null ? "" : ` (allowance ${dollars(usdLimit)})`}.` : null;
  }
  return week && `Usage: week ${figure(week.from)}% → ${figure(week.to)}% (allowance ${count(allowance, "point")}).`;
}

export function renderUsage({ reading, tonight, limits, gate, now }: UsageView): string {
  const rows: [name: string, text: string][] = [];
  const addWindow = (name: string, window: UsageWindow | null, limit: number): void => {
    const reset = window?.resetsAt && window.resetsAt > now ? `, resets in ${wait(window.resetsAt - now)}` : "";
    if (window) rows.push([name, `${figure(window.percent)}% (limit ${limit}%)${reset}`]);
  };
  if (reading) {
    addWindow("Week", reading.week, limits.week_percent);
    for (const window of reading.models) addWindow(`Week, ${oneLine(window.model)}`, window, limits.week_percent);
    addWindow("5 hours", reading.fiveHour, limits.five_hour_percent);
  }
  if (tonight.billing === "subscription") {
    const feedback = limits.feedback_points > 0 ? `, and ${limits.feedback_points} more for your feedback` : "";
    rows.push(["Tonight", `${figure(tonight.points)} of ${count(tonight.allowance, "point")}${feedback}`]);
  }
  if (tonight.usdLimit !== null) rows.push(["Cost", `${dollars(tonight.usd)} of ${dollars(tonight.usdLimit)} tonight`]);
  rows.push(["Gate", gate.kind === "open" ? "open" : `closed. ${gate.detail}`]);
  const width = Math.max(...rows.map(([name]) => name.length)) + 2;
  return rows.map(([name, text]) => `${name.padEnd(width)}${text}\n`).join("");
}

export function renderUsageJson({ reading, tonight, limits, gate }: UsageView): object {
  const closed = gate.kind === "closed" ? gate : null;
  const { points, allowance, usd, usdLimit } = tonight;
  return {
    billing: tonight.billing,
    read_at: isoTime(reading?.at),
    source: reading?.source ?? null,
    week: reading && windowJson(reading.week, limits.week_percent),
    five_hour: reading?.fiveHour ? windowJson(reading.fiveHour, limits.five_hour_percent) : null,
    models: Object.fromEntries((reading?.models ?? []).map((one) => [one.model, windowJson(one, limits.week_percent)])),
    extra_usage: reading?.extraUsage ?? false,
    tonight: { points, allowance, feedback_points: limits.feedback_points, usd, usd_limit: usdLimit },
    gate: {
      open: !closed,
      cause: closed?.cause ?? null,
      detail: closed?.detail ?? null,
      until: isoTime(closed?.until),
    },
  };
}

function windowJson({ percent, resetsAt }: UsageWindow, limit: number): object {
  return { percent, limit, resets_at: isoTime(resetsAt) };
}

function wait(ms: number): string {
  return prettyMs(Math.ceil(ms / 60_000) * 60_000, { unitCount: 2 });
}

function figure(value: number): number {
  return Math.round(value * 10) / 10;
}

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
  const failed =
    result?.kind === "failed"
      ? troubleGate(result.cause, result.resetsAt ?? now(), result.cause === "bare" ? "" : result.message)
      : null;
  const remembered = store && peekGate({ ...inspection, store, purpose: "new" });
  const gate =
    failed ??
    (reading && readingHold(reading, limits, model)) ??
    explainRemembered(remembered, reading !== null, now());
  return { reading, tonight: readNightUsage(store, night, limits, billing), limits, gate, now: now() };
}
