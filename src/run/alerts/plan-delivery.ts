import * as z from "zod";
import { type Hours, wallClock } from "../../config/wall-clock.ts";
import { type Alert, alertSchema } from "../../notify/alert.ts";

export const waitingSchema = alertSchema.extend({
  /** It fell in the quiet hours, or could not be sent at first. */
  isLate: z.boolean(),
  isDigest: z.boolean(),
});
type Waiting = z.infer<typeof waitingSchema>;

export function isQuiet(now: number, quiet: Hours, timezone: string): boolean {
  if (quiet.kind !== "range") return quiet.kind === "always";
  const minute = Math.floor(wallClock(now, timezone) / 60_000) % 1440;
  const { start, end } = quiet;
  return start < end ? minute >= start && minute < end : minute >= start || minute < end;
}

/** The next message, and the alerts that it covers. All that is late goes out as one. */
export function planDelivery(waiting: readonly Waiting[]): { alert: Alert; covers: Waiting[] } | null {
  const late = waiting.filter(({ isLate }) => isLate);
  if (late.length > 1) return { alert: renderSummary(late), covers: late };
  const [first] = waiting;
  return first ? { alert: { title: first.title, body: first.body, url: first.url }, covers: [first] } : null;
}

/** What needs the owner comes first, since a phone shows only the start. */
function renderSummary(late: readonly Waiting[]): Alert {
  const digests = late.filter(({ isDigest }) => isDigest);
  const others = late.filter(({ isDigest }) => !isDigest);
  return {
    title: `ralph: ${late.length} alerts while you were away`,
    body: [
      ...others.map(({ title, body, url }) => [title, body, url].filter(Boolean).join("\n")),
      ...digests.map(({ title, body }) => [title, body].filter(Boolean).join("\n")),
    ].join("\n\n"),
    url: (digests.at(-1) ?? others[0])?.url ?? null,
  };
}
