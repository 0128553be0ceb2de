import * as z from "zod";
import { accountCauseSchema } from "../agent/api/session.ts";
import type { ModelWindow, Reading, UsageWindow } from "../agent/api/usage.ts";
import type { UsageConfig } from "../config/config.ts";
import type { Purpose } from "../model/job.ts";
import { count } from "../text/plain-text.ts";
import { hasPassed } from "./high-water.ts";

const troubleCause = z.enum(["unreadable", ...accountCauseSchema.options, "crashes"]);
export type TroubleCause = z.infer<typeof troubleCause>;

export const closedGateSchema = z.object({
  kind: z.literal("closed"),
  cause: z.enum(["night", "week", "five-hour", "model", "dollars", ...troubleCause.options]),
  /** For the owner, with the fix. It has no figure that moves, so it is news only when the cause is. */
  detail: z.string(),
  /** When to look again. */
  until: z.number(),
  /** Something is broken, as opposed to a limit doing its job. */
  failure: z.boolean(),
});
export type ClosedGate = z.infer<typeof closedGateSchema>;
type GateCause = ClosedGate["cause"];

export type Gate = { kind: "open" } | ClosedGate;

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

export const TROUBLE: Record<TroubleCause, { problem: string; fix: string; failure: boolean }> = {
  unreadable: {
    problem: "Usage cannot be read, so nothing starts.",
    fix: "ralph keeps trying. To check the set-up, run: ralph doctor",
    failure: true,
  },
  login: { problem: "Claude's login is missing or has expired.", fix: "To mend it, run: ralph login", failure: true },
  "plan-limit": { problem: "The Claude plan's limit is reached.", fix: "Work resumes when it resets.", failure: false },
  outage: { problem: "Claude is not answering.", fix: "ralph keeps trying, and resumes by itself.", failure: true },
  "extra-usage": {
    problem: "The plan's limit is reached, and more work would draw paid extra usage.",
    fix: "Work resumes when the limit resets.",
    failure: false,
  },
  credits: {
    problem: "Claude bills this work to paid usage credits, and not to your plan.",
    fix:
      "Choose a model that the plan covers, or pay with agent.billing: api, and then run: ralph run --now. " +
      "To rule out charges, switch extra usage off at https://claude.ai/settings/usage",
    failure: true,
  },
  "api-key": {
    problem: "The API key in ANTHROPIC_API_KEY is refused, or has no credit left.",
    fix: "Check the key and its credit in the Claude Console. A service reads the key from ~/.config/ralph/env.",
    failure: true,
  },
  bare: {
    problem: "Claude Code starts in bare mode, which ignores your login and CLAUDE.md.",
    fix: "Unset CLAUDE_CODE_SIMPLE if it is set. Otherwise update ralph, or set agent.command to an earlier Claude Code.",
    failure: true,
  },
  crashes: {
    problem: "Claude Code keeps crashing in the same way.",
    fix: "ralph will try again. To check the set-up, run: ralph doctor",
    failure: true,
  },
};

/** `particulars` goes between the problem and its fix. */
export function troubleGate(cause: TroubleCause, until: number, particulars = ""): ClosedGate {
  const { problem, fix, failure } = TROUBLE[cause];
  const detail = [problem, particulars.replace(/([^.!?…])$/, "$1."), fix].filter(Boolean).join(" ");
  return { kind: "closed", cause, detail, until, failure };
}

/** The wait doubles with each failure in a row. It is longer where a try costs usage, and longest where it costs money. */
export function backOff(cause: GateCause, failures: number): number {
  if (cause === "credits") return Math.min(HOUR * 2 ** (failures - 1), 24 * HOUR);
  return Math.min(5 * MINUTE * 2 ** (failures - 1), cause === "crashes" ? 6 * HOUR : HOUR);
}

/** The plan's limits reset at least once a week. */
export const LONGEST_LIMIT_MS = 7 * 24 * HOUR;

export function longestClosure(cause: GateCause): number {
  return cause === "plan-limit" || cause === "extra-usage" ? LONGEST_LIMIT_MS : backOff(cause, Infinity);
}

export function dollarsHold(spent: Spending, limits: UsageConfig, night: NightSpan): ClosedGate | null {
  if (limits.night_usd === null) return null;
  if (spent.lost) return limitGate("dollars", LOST, night.end);
  if (spent.usd < limits.night_usd) return null;
  const detail = `Tonight's $${limits.night_usd} is spent. Work resumes next night, or raise usage.night_usd.`;
  return limitGate("dollars", detail, night.end);
}

export function pointsHold(
  spent: Spending,
  limits: UsageConfig,
  night: NightSpan,
  purpose: Purpose,
): ClosedGate | null {
  const allowance = allowanceFor(night, limits);
  const extra = purpose === "feedback" ? limits.feedback_points : 0;
  if (spent.points + (spent.lost ? allowance : 0) < allowance + extra) return null;
  if (spent.lost) return limitGate("night", LOST, night.end);
  const ownKey = night.weekend && limits.weekend_points !== null ? "weekend_points" : "night_points";
  const used = `Tonight's allowance of ${count(allowance, "point")} is used${extra ? `, and ${extra} more for feedback` : ""}`;
  const detail = `${used}. Work resumes next night, or raise usage.${extra ? "feedback_points" : ownKey}.`;
  return limitGate("night", detail, night.end);
}

/** What a reading says against the limits. It holds until that window resets, or the reading is an hour old. */
export function readingHold(reading: Reading, limits: UsageConfig, model: string | null): ClosedGate | null {
  const { week, fiveHour, at } = reading;
  const until = (window: UsageWindow | null): number =>
    // A source that lags can show a full window whose reset has passed.
    window && hasPassed(window, at) ? at + 5 * MINUTE : Math.min(window?.resetsAt ?? Infinity, at + HOUR);
  const hold = (cause: GateCause, name: string, window: UsageWindow | null, key: Threshold): ClosedGate | null => {
    if (!window || (window.percent <= limits[key] && window.percent < 100)) return null;
    const detail =
      limits[key] < 100
        ? `${name} is past ${limits[key]}%. Work resumes when it resets, or raise usage.${key}.`
        : `${name} is at its limit. Work resumes when it resets.`;
    return limitGate(cause, detail, until(window));
  };
  if (reading.extraUsage && reading.onCredits) return troubleGate("credits", at + HOUR);
  if (reading.extraUsage) return troubleGate("extra-usage", until(week.percent >= 100 ? week : fiveHour));
  const holds = [
    hold("week", "The week's usage", week, "week_percent"),
    ...windowsFor(reading, model).map((one) => hold("model", `The week's ${one.model} usage`, one, "week_percent")),
    hold("five-hour", "The 5-hour window", fiveHour, "five_hour_percent"),
  ];
  return holds.find(Boolean) ?? null;
}

type Threshold = "week_percent" | "five_hour_percent";

const LOST = "ralph's database was lost, so tonight's allowance counts as spent. Work resumes next night.";

/** If it is not known which model will run, every model's window counts. */
function windowsFor({ models, defaultModel }: Reading, configured: string | null): ModelWindow[] {
  const model = (configured === null || configured === "default" ? defaultModel : configured)?.toLowerCase();
  if (!model || model === "best") return models;
  const family = (name: string): string => /[a-z]+/.exec(name.replace(/^claude\W*/, ""))?.[0] ?? name;
  return models.filter((window) => model.includes(family(window.model)));
}

function limitGate(cause: GateCause, detail: string, until: number): ClosedGate {
  return { kind: "closed", cause, detail, until, failure: false };
}

/** The 24 hours whose runs share one allowance. Times are epoch milliseconds. */
export type NightSpan = { id: string; start: number; end: number; weekend: boolean };

/** The points of the weekly limit that this night may use. */
export function allowanceFor(night: NightSpan, limits: UsageConfig): number {
  return night.weekend ? (limits.weekend_points ?? limits.night_points) : limits.night_points;
}

/** What one night has used. */
export const ledgerSchema = z.object({
  points: z.number(),
  usd: z.number(),
  /** The weekly figure at the night's first reading and at its latest. */
  week: z.object({ from: z.number(), to: z.number() }).nullable(),
});
export type Ledger = z.infer<typeof ledgerSchema>;

export interface Spending extends Ledger {
  /** The database was lost tonight, and with it the count. */
  lost: boolean;
}
