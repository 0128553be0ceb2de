import * as z from "zod";
import { type UsageWindow, usageWindowSchema } from "../agent/api/usage.ts";

/** The highest weekly figure seen in the current window. Only a rise above it is new use. */
export const markSchema = usageWindowSchema.extend({
  /** The mark before the figure last fell within this window, in case that fall was a glitch. */
  fellFrom: z.number().nullable(),
});
type Mark = z.infer<typeof markSchema>;

/** A fall of up to this many points is noise between servers. A greater one is a reset. */
const WOBBLE = 2;
/** No single reply uses this many points, so a leap back to the old level undoes a glitch. */
const LEAP = 10;
const SAME_WINDOW_MS = 3_600_000;

/** The mark after a reading, and the points by which that reading shows new use. */
export function raiseMark(mark: Mark | null, week: UsageWindow, now: number): { mark: Mark; rise: number } {
  const fresh = { ...week, fellFrom: null };
  if (!mark) return { mark: fresh, rise: 0 };
  const moved = week.resetsAt !== null && mark.resetsAt !== null ? week.resetsAt - mark.resetsAt : 0;
  const fell = week.percent < mark.percent - WOBBLE;
  if (moved > SAME_WINDOW_MS && (fell || hasPassed(mark, now))) return { mark: fresh, rise: week.percent };
  // A straggler from the week before, or else another account.
  if (moved < -SAME_WINDOW_MS) return { mark: hasPassed(week, now) ? mark : fresh, rise: 0 };

  const resetsAt = week.resetsAt ?? mark.resetsAt;
  if (fell) return { mark: { percent: week.percent, resetsAt, fellFrom: mark.percent }, rise: 0 };
  const { fellFrom } = mark;
  const bounced = fellFrom !== null && week.percent >= fellFrom - WOBBLE && week.percent - mark.percent > LEAP;
  const level = bounced ? fellFrom : mark.percent;
  const percent = Math.max(level, week.percent);
  return { mark: { percent, resetsAt, fellFrom: bounced ? null : fellFrom }, rise: roundPoints(percent - level) };
}

export function hasPassed({ resetsAt }: UsageWindow, now: number): boolean {
  return resetsAt !== null && resetsAt <= now;
}

/** Without this, a hundred rises of 0.1 would stay just short of 10. */
export function roundPoints(points: number): number {
  return Math.round(points * 1e6) / 1e6;
}
