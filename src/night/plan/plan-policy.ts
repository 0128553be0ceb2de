import type { ScheduleConfig } from "../../config/config.ts";
import type { Policy } from "./plan.ts";
import { windowOpensAt } from "./plan-window.ts";

/** `forcedAt` is when a run with --now began: it skips the window, and the waits that were set before it. */
export function planPolicy(schedule: ScheduleConfig, now: number, forcedAt: number | null, burstMs = 0): Policy {
  const opensAt = forcedAt === null ? windowOpensAt(now, schedule) : now;
  return { schedule, window: opensAt === now ? null : { opensAt }, skipWaitsBefore: forcedAt, burstMs };
}
