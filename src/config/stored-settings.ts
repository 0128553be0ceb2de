// The sections of a resolved config that are copied into the store, for `ralph status` and for alerts about a broken file.

import * as z from "zod";

/** Minutes after midnight. A range whose end is not after its start ends on the next day. */
const hoursSchema = z.union([
  z.object({ kind: z.literal("range"), start: z.number(), end: z.number() }),
  z.object({ kind: z.literal("always") }),
  z.object({ kind: z.literal("never") }),
]);
export type Hours = z.infer<typeof hoursSchema>;

export const resolvedScheduleSchema = z.object({
  timezone: z.string(),
  weekdays: hoursSchema,
  weekends: hoursSchema,
  feedback: z.enum(["anytime", "window"]),
  poll: z.number(),
  daemon_poll: z.number(),
});
export type ScheduleConfig = z.infer<typeof resolvedScheduleSchema>;

export const resolvedUsageSchema = z.object({
  night_points: z.number(),
  weekend_points: z.number().nullable(),
  feedback_points: z.number(),
  week_percent: z.number(),
  five_hour_percent: z.number(),
  night_usd: z.number().nullable(),
  command: z.string().nullable(),
});
export type UsageConfig = z.infer<typeof resolvedUsageSchema>;

export const resolvedNotifySchema = z.object({
  ntfy: z.string().nullable(),
  webhook: z.string().nullable(),
  command: z.string().nullable(),
  desktop: z.boolean(),
  quiet: hoursSchema,
});
export type NotifyConfig = z.infer<typeof resolvedNotifySchema>;
