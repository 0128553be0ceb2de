import * as z from "zod";

const DAY_MS = 86_400_000;
const formats = new Map<string, Intl.DateTimeFormat>();

/** What the clocks of `zone` show at an instant, as the UTC instant that reads the same. */
export function wallClock(instant: number, zone: string): number {
  const format =
    formats.get(zone) ??
    new Intl.DateTimeFormat("en-US", {
      timeZone: zone,
      hourCycle: "h23",
      year: "numeric",
      month: "numeric",
      day: "numeric",
      hour: "numeric",
      minute: "numeric",
      second: "numeric",
    });
  formats.set(zone, format);
  const parts = format.formatToParts(instant);
  const part = (type: string): number => Number(parts.find((it) => it.type === type)?.value);
  return Date.UTC(part("year"), part("month") - 1, part("day"), part("hour"), part("minute"), part("second"));
}

/** The calendar day in `zone`, counted from 1970-01-01. */
export function dayOf(instant: number, zone: string): number {
  return Math.floor(wallClock(instant, zone) / DAY_MS);
}

/** When the clocks of `zone` first show that minute of that day. A time that they skip comes as much later. */
export function instantOf(day: number, minute: number, zone: string): number {
  const wall = day * DAY_MS + minute * 60_000;
  const assuming = (around: number): number => wall - (wallClock(around, zone) - around);
  const [before, after] = [assuming(wall - DAY_MS), assuming(wall + DAY_MS)];
  return [before, after].find((instant) => wallClock(instant, zone) === wall) ?? before;
}

/** 0 is Sunday. */
export function weekdayOf(day: number): number {
  return new Date(day * DAY_MS).getUTCDay();
}

export function isoDate(day: number): string {
  return new Date(day * DAY_MS).toISOString().slice(0, 10);
}

/** Such as "Mon 18:00". */
export function formatTime(instant: number, zone: string): string {
  const wall = new Date(wallClock(instant, zone));
  return `${wall.toUTCString().slice(0, 3)} ${wall.toISOString().slice(11, 16)}`;
}

// The sections below have schemas because they are copied into the store, for `ralph status` and for alerts.

/** Minutes after midnight. A range whose end is not after its start ends on the next day. */
export const hoursSchema = z.union([
  z.object({ kind: z.literal("range"), start: z.number(), end: z.number() }),
  z.object({ kind: z.literal("always") }),
  z.object({ kind: z.literal("never") }),
]);
export type Hours = z.infer<typeof hoursSchema>;
