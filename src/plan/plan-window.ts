import type { ScheduleConfig } from "../config/config.ts";
import { dayOf, instantOf, isoDate, weekdayOf } from "../config/wall-clock.ts";
import type { NightSpan } from "../usage/plan-gate.ts";

type Schedule = Pick<ScheduleConfig, "timezone" | "weekdays" | "weekends">;

export interface PlanPolicy {
  schedule: ScheduleConfig;
  /** Null while the window is open. */
  window: { opensAt: number | null } | null;
  /** With --now, when the run began. Waits that were set before then are ignored. */
  skipWaitsBefore: number | null;
  /** How long after the owner's last comment on a pull request to wait for more. */
  burstMs: number;
}

/** `now` if the window is open, else when it next opens. Null if it never does. */
export function windowOpensAt(now: number, schedule: Schedule): number | null {
  const today = dayOf(now, schedule.timezone);
  for (let day = today - 1; day <= today + 7; day++) {
    const span = spanOf(day, schedule);
    if (span && now < span.end) return Math.max(now, span.start);
  }
  return null;
}

/** A range belongs to the day on which it starts. */
function spanOf(day: number, { timezone, weekdays, weekends }: Schedule): { start: number; end: number } | null {
  const at = (minute: number, daysLater = 0): number => instantOf(day + daysLater, minute, timezone);
  const hours = [0, 6].includes(weekdayOf(day)) ? weekends : weekdays;
  if (hours.kind === "never") return null;
  if (hours.kind === "range") return { start: at(hours.start), end: at(hours.end, hours.end > hours.start ? 0 : 1) };
  // An open Sunday runs on into Monday morning, as any other night does.
  const runsOn = weekdayOf(day) === 0 && weekdays.kind === "range" && weekdays.end < weekdays.start;
  return { start: at(0), end: at(runsOn ? weekdays.end : 0, 1) };
}

/** The night that `now` is in: from one start of the weekday window to the next, on every day of the week. */
export function nightOf(now: number, { timezone, weekdays }: Schedule): NightSpan {
  const startOn = (day: number): number =>
    instantOf(day, weekdays.kind === "range" ? weekdays.start : 18 * 60, timezone);
  const today = dayOf(now, timezone);
  const day = now < startOn(today) ? today - 1 : today;
  return { id: isoDate(day), start: startOn(day), end: startOn(day + 1), weekend: [5, 6, 0].includes(weekdayOf(day)) };
}

/** `forcedAt` is when a run with --now began: it skips the window, and the waits that were set before it. */
export function planPolicy(schedule: ScheduleConfig, now: number, forcedAt: number | null, burstMs = 0): PlanPolicy {
  const opensAt = forcedAt === null ? windowOpensAt(now, schedule) : now;
  return { schedule, window: opensAt === now ? null : { opensAt }, skipWaitsBefore: forcedAt, burstMs };
}
