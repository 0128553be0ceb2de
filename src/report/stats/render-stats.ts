import prettyMs from "pretty-ms";
import { count, dollars } from "../../text/plain-text.ts";
import { SITTING_GAP_MINUTES } from "./plan-review-time.ts";
import { type Figures, type ReviewEstimate, STATS_GROUPS, type Stats } from "./plan-stats.ts";

const CHART_WIDTH = 40;
const UNKNOWN = "–";

/** For a terminal. `period` is as the owner wrote it, such as 7d. */
export function renderStats(stats: Stats, period: string): string {
  if (!hasActivity(stats)) return `ralph opened no pull request and finished no job in the last ${period}.`;
  const { opened, merged, closed, waiting, per_merged: each, total } = stats;
  const summary = table([
    ["Pull requests", `${opened} opened: ${merged} merged, ${closed} closed, ${waiting} waiting`],
    ["Merged unrevised", renderUnrevised(stats)],
    ["Per merged PR", `${counted(each.revisions, "revision")}, ${renderCost(each)}`],
    ["Review time", renderReviewTime(stats)],
    ["PR to merge", `${hours(stats.median_hours_to_merge)} (median)`],
    ["All jobs", renderCost(total)],
    ["Questions asked", String(stats.questions ?? UNKNOWN)],
    ...stats.attention.slice(0, 5).map(({ reason, count }, i) => [i ? "" : "Needs attention", `${count} × ${reason}`]),
  ]);
  const sections = [`The last ${period}\n${summary}`, renderGroups(stats), renderRepos(stats), renderChart(stats)];
  return sections.filter(Boolean).join("\n\n");
}

function hasActivity({ opened, questions, attention, total }: Figures): boolean {
  return [opened, questions, attention.length, total.agent_minutes, total.usd].some(Boolean);
}

function renderCost({ agent_minutes: minutes, usd, points }: Omit<Figures["per_merged"], "revisions">): string {
  return `${counted(minutes, "agent minute")}, ${dollarsOrUnknown(usd)}, ${counted(points, "point")}`;
}

/** Unlike the groups, this figure knows only of ralph's own pushes, so it says so. */
function renderUnrevised({ merged_without_revision: share }: Figures): string {
  return share === null ? UNKNOWN : `${percent(share)} (no further push by ralph)`;
}

function renderReviewTime({ merged, review_estimate: { minutes_per_merged: minutes, based_on } }: Figures): string {
  if (minutes === null) return merged > 0 ? `${UNKNOWN} (too few actions in one sitting for an estimate)` : UNKNOWN;
  return `${approximately(minutes)} per merged PR (an estimate, from ${based_on} of ${merged})`;
}

function renderGroups({ groups, opened, review_estimate: overall }: Figures): string {
  if (opened === 0) return "";
  const rows = STATS_GROUPS.flatMap((group) => {
    const { merged_unchanged, merged_revised, closed, waiting, review_estimate } = groups[group];
    const counts = [merged_unchanged, merged_revised, closed, waiting];
    if (group === "unknown" && !counts.some(Boolean)) return [];
    return [[group === "unknown" ? "not recorded" : group, ...counts.map(String), renderEstimate(review_estimate)]];
  });
  const header = ["First shown as", "Merged as is", "Merged revised", "Closed", "Waiting", "Review"];
  const method = `Review time is estimated from gaps of up to ${SITTING_GAP_MINUTES} min between your actions.`;
  return table([header, ...rows]) + (overall.based_on > 0 ? `\n  ${method}` : "");
}

function renderEstimate({ minutes_per_merged: minutes, based_on }: ReviewEstimate): string {
  return minutes === null ? UNKNOWN : `${approximately(minutes)} (${count(based_on, "PR")})`;
}

function approximately(minutes: number): string {
  return minutes < 1 ? "<1 min" : `~${Math.round(minutes)} min`;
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
