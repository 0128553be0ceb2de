import type { Reading } from "../agent/api/usage.ts";
import type { UsageConfig } from "../config/config.ts";
import { readingHold } from "../usage/plan-gate.ts";

type UsageStep =
  | { kind: "go" }
  | { kind: "wait"; reason: string; until: number }
  /** The person may choose to go past the weekly threshold. */
  | { kind: "ask"; reason: string }
  | { kind: "stop"; reason: string };

/** A reset further off than this is the week's, and nobody leaves a loop waiting for that. */
const LONGEST_WAIT_MS = 5.25 * 3_600_000;
const AFTER_RESET_MS = 1000;

export function planUsage(reading: Reading, limits: UsageConfig, model: string): UsageStep {
  const hold = readingHold(reading, limits, model);
  if (!hold) return { kind: "go" };
  const { week, fiveHour, at } = reading;
  if (hold.cause === "week" || hold.cause === "model") {
    const which = hold.cause === "week" ? `usage is at ${Math.round(week.percent)}%,` : "usage of this model is";
    if (limits.week_percent >= 100) return { kind: "stop", reason: "The week's limit is reached." };
    return { kind: "ask", reason: `The week's ${which} past the ${limits.week_percent}% threshold.` };
  }
  if (week.percent >= 100) return { kind: "stop", reason: "The week's limit is reached." };
  const resetsAt = fiveHour?.resetsAt ?? at;
  const reason = `The 5-hour window is at ${Math.round(fiveHour?.percent ?? 100)}%.`;
  return { kind: "wait", reason, until: resetsAt > at ? resetsAt + AFTER_RESET_MS : hold.until };
}

/** What to do when the service turned an iteration away. `refusals` counts those in a row, this one included. */
export function planRefusal(resetsAt: number, refusals: number, now: number): UsageStep {
  if (resetsAt - now > LONGEST_WAIT_MS) return { kind: "stop", reason: "The week's limit is reached." };
  // The service may go on refusing for a while after the time that it named.
  const patience = Math.min(1000 * 4 ** (refusals - 1), 15 * 60_000);
  const until = Math.max(resetsAt + AFTER_RESET_MS, now + patience);
  return { kind: "wait", reason: "The plan's limit is reached.", until };
}
