import * as z from "zod";
import { type Hours, wallClock } from "../../config/wall-clock.ts";
import { ICONS, type NightEvent } from "../../model/event.ts";
import { type Alert, alertSchema } from "../../notify/alert.ts";
import { markdownToText } from "../../text/parse.ts";
import { count, renderName } from "../../text/plain-text.ts";

/** The address that people browse, from that of the API. */
export function siteOf(apiUrl: string): string {
  return apiUrl.endsWith("/api/v3") ? apiUrl.slice(0, -"/api/v3".length) : apiUrl.replace("//api.", "//");
}

export function renderEventAlert(event: NightEvent, site: string): Alert {
  const { repo, number, link, text } = event;
  return {
    title: renderHeadline(event),
    body: markdownToText(text),
    url: link?.url ?? `${site}/${repo}${number === null ? "" : `/issues/${number}`}`,
  };
}

export function renderTroubleAlert(body: string, url: string): Alert {
  return { title: `${ICONS.paused} ralph cannot work`, body, url };
}

/** Null when no job came to an end: a change in what is held is not worth a phone's buzz. */
export function renderDigestAlert(events: readonly NightEvent[], [url, ...otherLogs]: readonly string[]): Alert | null {
  const amount = (kind: NightEvent["kind"]): number => events.filter((event) => event.kind === kind).length;
  const totals = [
    amount("opened") && `${count(amount("opened"), "PR")} opened`,
    amount("revised") && `${count(amount("revised"), "PR")} revised`,
    amount("asked") && count(amount("asked"), "question"),
    amount("attention") && count(amount("attention"), "job needs attention", "jobs need attention"),
  ].filter(Boolean);
  if (!url || totals.length === 0) return null;
  // The others had alerts of their own.
  const results = events.filter(({ kind }) => kind === "opened" || kind === "revised").map(renderHeadline);
  return { title: `ralph's digest: ${totals.join(", ")}`, body: [...results, ...otherLogs].join("\n"), url };
}

function renderHeadline(event: NightEvent): string {
  return `${ICONS[event.kind]} ${renderName(event, 100)}`;
}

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
