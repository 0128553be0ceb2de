import { ICONS, type NightEvent } from "../../model/event.ts";
import type { Alert } from "../../notify/alert.ts";
import { markdownToText } from "../../text/parse.ts";
import { count, renderName } from "../../text/plain-text.ts";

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

/** Null unless a pull request was opened or revised. A question or a warning has had an alert of its own. */
export function renderDigestAlert(events: readonly NightEvent[], [url, ...otherLogs]: readonly string[]): Alert | null {
  const amount = (kind: NightEvent["kind"]): number => events.filter((event) => event.kind === kind).length;
  const totals = [
    amount("opened") && `${count(amount("opened"), "PR")} opened`,
    amount("revised") && `${count(amount("revised"), "PR")} revised`,
    amount("asked") && count(amount("asked"), "question"),
    amount("attention") && count(amount("attention"), "job needs attention", "jobs need attention"),
  ].filter(Boolean);
  const results = events.filter(({ kind }) => kind === "opened" || kind === "revised").map(renderHeadline);
  if (!url || results.length === 0) return null;
  return { title: `ralph's digest: ${totals.join(", ")}`, body: [...results, ...otherLogs].join("\n"), url };
}

function renderHeadline(event: NightEvent): string {
  return `${ICONS[event.kind]} ${renderName(event, 100)}`;
}
