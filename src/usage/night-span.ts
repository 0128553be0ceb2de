import type { UsageConfig } from "../config/config.ts";

/** The 24 hours whose runs share one allowance. Times are epoch milliseconds. */
export type NightSpan = { id: string; start: number; end: number; weekend: boolean };

/** The points of the weekly limit that this night may use. */
export function allowanceFor(night: NightSpan, limits: UsageConfig): number {
  return night.weekend ? (limits.weekend_points ?? limits.night_points) : limits.night_points;
}
