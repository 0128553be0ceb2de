import prettyMs from "pretty-ms";
import { count, dollars } from "../../text/plain-text.ts";
import type { Figures, Stats } from "./plan-stats.ts";

const CHART_WIDTH = 40;
const UNKNOWN = "–";

/** For a terminal. `period` is as the owner wrote it, such as 7d. */
export function renderStats(stats: Stats, period: string): string {
  if (!hasActivity(stats)) return `ralph opened no pull request and finished no job in the last ${period}.`;
  const { opened, merged, closed, waiting, per_merged: each, total } = stats;
  const summary = table([
    ["Pull requests", `${opened} opened: ${merged} merged, ${closed} closed, ${waiting} waiting`],
    ["Merged unrevised", percent(stats.merged_without_revision)],
    ["Per merged PR", `${counted(each.revisions, "revision")}, ${renderCost(each)}`],
    ["PR to merge", `${hours(stats.median_hours_to_merge)} (median)`],
    ["All jobs", renderCost(total)],
    ["Questions asked", String(stats.questions ?? UNKNOWN)],
    ...stats.attention.slice(0, 5).map(({ reason, count }, i) => [i ? "" : "Needs attention", `${count} × ${reason}`]),
  ]);
  return [`The last ${period}\n${summary}`, renderRepos(stats), renderChart(stats)].filter(Boolean).join("\n\n");
}

function hasActivity({ opened, questions, attention, total }: Figures): boolean {
  return [opened, questions, attention.length, total.agent_minutes, total.usd].some(Boolean);
}

function renderCost({ agent_minutes: minutes, usd, points }: Omit<Figures["per_merged"], "revisions">): string {
  return `${counted(minutes, "agent minute")}, ${dollarsOrUnknown(usd)}, ${counted(points, "point")}`;
}

function renderRepos({ repos }: Stats): string {
  const rows = repos
    .filter(hasActivity)
    .map((it) => [
      it.repo,
      ...[it.opened, it.merged, it.closed, it.waiting].map(String),
      percent(it.merged_without_revision),
      dollarsOrUnknown(it.per_merged.usd),
      hours(it.median_hours_to_merge),
    ]);
  return table([["Repo", "Opened", "Merged", "Closed", "Waiting", "Unrevised", "Per PR", "To merge"], ...rows]);
}

function renderChart({ nights }: Stats): string {
  const first = nights.findIndex(({ opened }) => opened > 0);
  if (first < 0) return "";
  const scale = Math.min(2, CHART_WIDTH / Math.max(...nights.map(({ opened }) => opened)));
  const bar = (mark: string, amount: number): string => mark.repeat(Math.ceil(amount * scale));
  const rows = nights.slice(first).map(({ night, opened, merged, waiting, closed }) => {
    const bars = bar("█", merged) + bar("▒", waiting) + bar("x", closed);
    return [new Date(night).toUTCString().slice(0, 11).replace(",", ""), `${bars} ${opened}`.trim()];
  });
  return `Opened each night (█ merged, ▒ waiting, x closed)\n${table(rows)}`;
}

function table(rows: readonly string[][]): string {
  const width = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  return rows
    .map((row) => `  ${row.map((cell, column) => cell.padEnd(width(column))).join("  ")}`.trimEnd())
    .join("\n");
}

function counted(value: number | null, unit: string): string {
  return value === null ? `${UNKNOWN} ${unit}s` : count(Math.round(value * 10) / 10, unit);
}

function percent(share: number | null): string {
  return share === null ? UNKNOWN : `${Math.round(share * 100)}%`;
}

function dollarsOrUnknown(usd: number | null): string {
  return usd === null ? UNKNOWN : dollars(usd);
}

function hours(amount: number | null): string {
  if (amount === null) return UNKNOWN;
  return prettyMs(Math.max(1, Math.round(amount * 60)) * 60_000, { unitCount: 2 });
}
