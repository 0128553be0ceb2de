import { formatTime } from "../config/wall-clock.ts";
import type { Hold } from "../model/hold.ts";
import { renderHolds } from "../plan/render-plan.ts";
import type { LastPoll } from "../store/progress.ts";
import { isoTime, oneLine, renderName } from "../text/plain-text.ts";
import { renderUsage, renderUsageJson } from "../usage/summary.ts";
import type { Status } from "./read-status.ts";
import { modeOf, renderHeadline, renderSpan } from "./render-state.ts";

const MOST_SHOWN = 10;

export function renderStatus(status: Status): string {
  const { now, running, queue, holds, usage, poll } = status;
  const withLink = (hold: Hold): string => `${renderName(hold)}\n${hold.url}`;
  const others = holds.filter(({ reason }) => reason !== "needs-decision" && reason !== "needs-attention");
  return [
    renderHeadline(status),
    renderList("Running", running, (job) => `${renderName(job)} (${renderSpan(now - job.since)})\n${job.doing}`),
    renderList("Queue", queue, (item) => `${item.kind} ${renderName(item)}`),
    renderList("Questions", heldFor("needs-decision", holds), withLink),
    renderList("Needs attention", heldFor("needs-attention", holds), withLink),
    renderHeld(others),
    usage && renderUsage(usage).trimEnd(),
    poll && renderFacts(status, poll),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function renderList<T>(heading: string, items: readonly T[], render: (item: T) => string): string | null {
  if (items.length === 0) return null;
  const shown = items.slice(0, MOST_SHOWN).map((item) => `  ${render(item).replaceAll("\n", "\n     ")}`);
  return [`${heading}:`, ...shown, ...renderRest(items)].join("\n");
}

function renderHeld(holds: readonly Hold[]): string | null {
  return holds.length > 0 ? [...renderHolds(holds.slice(0, MOST_SHOWN)), ...renderRest(holds)].join("\n") : null;
}

function renderRest({ length }: readonly unknown[]): string[] {
  return length > MOST_SHOWN ? [`  and ${length - MOST_SHOWN} more; see ralph status --json`] : [];
}

function renderFacts({ now, nextStart, daemon, reading }: Status, { at, schedule, unconfined }: LastPoll): string {
  const past = (time: number): string => `${formatTime(time, schedule.timezone)} (${renderSpan(now - time)} ago)`;
  const future = (time: number): string =>
    time <= now ? "at the next poll" : `${formatTime(time, schedule.timezone)} (in ${renderSpan(time - now)})`;
  const stretched = daemon?.isStretched ? ", stretched to spare GitHub's rate limit" : "";
  const rows: [string, string | null | undefined][] = [
    ["Usage read", reading && past(reading.at)],
    ["Sandbox", unconfined.length > 0 ? `off for ${unconfined.join(", ")}` : "on"],
    ["Next start", nextStart === null ? "none is scheduled" : future(nextStart)],
    ["Last poll", past(at)],
    ["Daemon", daemon && `polls every ${renderSpan(daemon.intervalMs)}${stretched}`],
    ["Config", daemon?.configError && `not taken up. ${oneLine(daemon.configError)}`],
  ];
  return rows.flatMap(([name, text]) => (text ? `${name.padEnd(12)}${text}` : [])).join("\n");
}

export function renderStatusJson(status: Status): object {
  const { running, queue, holds, usage, poll, pause, run, daemon, loginEnd } = status;
  return {
    state: modeOf(status),
    detail: renderHeadline(status),
    paused: pause !== null,
    paused_until: isoTime(pause?.until),
    running: running.map(({ repo, number, title, url, kind, since, doing }) => ({
      repo,
      number,
      title,
      url,
      kind,
      since: isoTime(since),
      activity: doing,
    })),
    queue,
    questions: heldFor("needs-decision", holds).map(holdJson),
    holds: holds.map(holdJson),
    usage: usage && renderUsageJson(usage),
    sandbox: poll && { on: poll.unconfined.length === 0, off_for: poll.unconfined },
    login_ends_at: loginEnd?.kind === "dated" ? isoTime(loginEnd.at) : null,
    next_start: isoTime(status.nextStart),
    last_poll: isoTime(poll?.at),
    last_run: run && { at: isoTime(run.at), failed: run.failed, detail: run.detail },
    daemon: daemon && {
      next_poll: isoTime(daemon.nextPollAt),
      interval_seconds: daemon.intervalMs / 1000,
      stretched: daemon.isStretched,
      config_error: daemon.configError,
    },
  };
}

function heldFor(reason: Hold["reason"], holds: readonly Hold[]): Hold[] {
  return holds.filter((hold) => hold.reason === reason);
}

function holdJson({ repo, number, title, url, reason, detail }: Hold): object {
  return { repo, number, title, url, reason, detail };
}
