import { ICONS, type NightEvent } from "../model/event.ts";
import type { Hold } from "../model/hold.ts";
import { renderHolds, renderPlanJson } from "../plan/render-plan.ts";
import { markdownToText } from "../text/parse.ts";
import { oneLine } from "../text/plain-text.ts";

export interface RunEnding {
  ended: "idle" | "gate" | "paused" | "stopped" | "locked" | "rate-limited";
  /** Why, as Markdown. */
  detail: string;
  /** Until when the usage gate or GitHub's rate limit holds the work. */
  heldUntil: number | null;
}

export interface RunResult extends RunEnding {
  /** Something is broken, as opposed to waiting. */
  failed: boolean;
  events: NightEvent[];
  holds: Hold[];
  digests: string[];
}

/** For a run that did not get as far as a plan. */
export function emptyResult(ended: RunEnding["ended"], detail: string, heldUntil: number | null = null): RunResult {
  return { ended, detail, heldUntil, failed: false, events: [], holds: [], digests: [] };
}

/** For a terminal. */
export function renderRun({ events, holds, detail, digests }: RunResult): string {
  return [
    ...renderEvents(events.filter((event) => !holds.some((hold) => repeats(hold, event)))),
    ...renderHolds(holds),
    `Run ended: ${markdownToText(detail)}`,
    ...digests.map((url) => `Digest: ${url}`),
  ].join("\n");
}

/** The hold that follows from a failure has the failure's text, and the time of the next try. */
function repeats(hold: Hold, { isFailure, repo, number }: NightEvent): boolean {
  if (!isFailure || hold.repo !== repo) return false;
  return number === null ? hold.reason === "repo-failing" : hold.reason === "job-failing" && hold.number === number;
}

/** Why a run ended or, if it failed with the gate open, what failed. Plain text. */
export function renderCause({ ended, detail, failed, events, holds }: RunResult): string {
  if (!failed || ended === "gate") return markdownToText(detail);
  const event = events.findLast(({ kind }) => kind === "paused");
  const hold = holds.find(({ number }) => number === null);
  const noSpace = holds.find(({ reason }) => reason === "disk-full");
  if (noSpace) return markdownToText(noSpace.detail);
  if (event) return `${event.repo}: ${markdownToText(event.text)}`;
  return hold ? `${hold.repo}: ${markdownToText(hold.detail)}` : "its log has the details.";
}

export function renderEvents(events: readonly NightEvent[]): string[] {
  return events.flatMap(({ kind, repo, number, title, link, text, notes, advice = [] }) => [
    `${ICONS[kind]} ${number === null ? repo : `${repo}#${number} — ${oneLine(title)}`}${link ? ` → ${link.url}` : ""}`,
    ...[text, ...notes, ...advice.map((it) => it.text)]
      .filter(Boolean)
      .map((line) => markdownToText(line).replace(/^/gm, "     ")),
  ]);
}

export function renderRunJson({ ended, detail, events, holds, digests }: RunResult): object {
  return {
    ended,
    detail,
    events: events.map(({ kind, repo, number, title, link, text }) => ({
      kind,
      repo,
      number,
      title,
      url: link?.url ?? null,
      detail: text,
    })),
    holds: renderPlanJson({ queue: [], holds }).holds,
    digests,
  };
}
