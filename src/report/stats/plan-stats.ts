/** `unknown` is for pull requests whose first group is not remembered. */
export const STATS_GROUPS = ["quick", "care", "wait", "unknown"] as const;
type Group = (typeof STATS_GROUPS)[number];

export interface PullRecord {
  repo: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  /** The night in which it was opened, such as 2026-03-09. */
  openedIn: string;
  msToMerge: number | null;
  revisions: number;
  /** Null when its body no longer says. */
  spent: { ms: number; usd: number } | null;
  /** Null when the database does not know its jobs. */
  points: number | null;
  /** The group in which the owner was first shown it. */
  group: Group;
  /** Whether ralph or anyone else changed it after that. */
  wasRevised: boolean;
  /** An estimate. Null when it is unknown. */
  reviewMs: number | null;
}

export interface JobRecord {
  repo: string;
  asked: boolean;
  /** Why it ended in `needs-attention`, if it did. */
  attention: string | null;
  spent: { ms: number; usd: number; points: number };
}

export interface ReviewEstimate {
  minutes_per_merged: number | null;
  /** How many merged pull requests have a known review time. */
  based_on: number;
}

interface GroupFigures {
  merged_unchanged: number;
  merged_revised: number;
  closed: number;
  waiting: number;
  review_estimate: ReviewEstimate;
}

/** Null stands for a figure with nothing to go on. */
export interface Figures {
  opened: number;
  merged: number;
  closed: number;
  waiting: number;
  merged_without_revision: number | null;
  per_merged: Record<"revisions" | "agent_minutes" | "usd" | "points", number | null>;
  median_hours_to_merge: number | null;
  total: Record<"agent_minutes" | "usd" | "points", number | null>;
  questions: number | null;
  attention: { reason: string; count: number }[];
  review_estimate: ReviewEstimate;
  groups: Record<Group, GroupFigures>;
}

export interface Stats extends Figures {
  repos: (Figures & { repo: string })[];
  nights: { night: string; opened: number; merged: number; closed: number; waiting: number }[];
}

/** `pulls` are those opened in the period and `jobs` those that ended in it. `nights` are its nights, oldest first. */
export function planStats(
  { pulls, jobs }: { pulls: readonly PullRecord[]; jobs: readonly JobRecord[] },
  repos: readonly string[],
  nights: readonly string[],
): Stats {
  return {
    ...figuresOf(pulls, jobs),
    repos: repos.map((repo) => {
      const isHere = (record: { repo: string }): boolean => record.repo === repo;
      return { repo, ...figuresOf(pulls.filter(isHere), jobs.filter(isHere)) };
    }),
    nights: nights.map((night) => ({ night, ...statesOf(pulls.filter(({ openedIn }) => openedIn === night)) })),
  };
}

function statesOf(pulls: readonly PullRecord[]): Pick<Figures, "opened" | "merged" | "closed" | "waiting"> {
  const being = (wanted: PullRecord["state"]): number => pulls.filter(({ state }) => state === wanted).length;
  return { opened: pulls.length, merged: being("MERGED"), closed: being("CLOSED"), waiting: being("OPEN") };
}

function figuresOf(pulls: readonly PullRecord[], jobs: readonly JobRecord[]): Figures {
  const merged = pulls.filter(({ state }) => state === "MERGED");
  const reasons = jobs.flatMap(({ attention }) => attention ?? []);
  // Pull requests without a job mean that the database was lost.
  const total = (of: (job: JobRecord) => number): number | null =>
    jobs.length === 0 && pulls.length > 0 ? null : rounded(sum(jobs.map(of)));
  const inGroup = (wanted: Group): GroupFigures => groupFiguresOf(pulls.filter(({ group }) => group === wanted));
  return {
    ...statesOf(pulls),
    merged_without_revision: mean(merged.map(({ revisions }) => Number(revisions === 0))),
    per_merged: {
      revisions: mean(merged.map(({ revisions }) => revisions)),
      agent_minutes: mean(merged.flatMap(({ spent }) => (spent ? spent.ms / 60_000 : []))),
      usd: mean(merged.flatMap(({ spent }) => spent?.usd ?? [])),
      points: mean(merged.flatMap(({ points }) => points ?? [])),
    },
    median_hours_to_merge: median(merged.flatMap(({ msToMerge }) => (msToMerge === null ? [] : msToMerge / 3_600_000))),
    total: {
      agent_minutes: total(({ spent }) => spent.ms / 60_000),
      usd: total(({ spent }) => spent.usd),
      points: total(({ spent }) => spent.points),
    },
    questions: total(({ asked }) => Number(asked)),
    attention: [...new Set(reasons)]
      .map((reason) => ({ reason, count: reasons.filter((it) => it === reason).length }))
      .sort((a, b) => b.count - a.count),
    review_estimate: estimateOf(merged),
    groups: { quick: inGroup("quick"), care: inGroup("care"), wait: inGroup("wait"), unknown: inGroup("unknown") },
  };
}

function groupFiguresOf(pulls: readonly PullRecord[]): GroupFigures {
  const merged = pulls.filter(({ state }) => state === "MERGED");
  const revised = merged.filter(({ wasRevised }) => wasRevised).length;
  const { closed, waiting } = statesOf(pulls);
  return {
    merged_unchanged: merged.length - revised,
    merged_revised: revised,
    closed,
    waiting,
    review_estimate: estimateOf(merged),
  };
}

function estimateOf(merged: readonly PullRecord[]): ReviewEstimate {
  const minutes = merged.flatMap(({ reviewMs }) => (reviewMs === null ? [] : reviewMs / 60_000));
  return { minutes_per_merged: mean(minutes), based_on: minutes.length };
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

function mean(values: readonly number[]): number | null {
  return values.length > 0 ? rounded(sum(values) / values.length) : null;
}

function median(values: readonly number[]): number | null {
  const middle = (values.length - 1) / 2;
  return mean(values.toSorted((a, b) => a - b).slice(Math.floor(middle), Math.ceil(middle) + 1));
}

function rounded(value: number): number {
  return Math.round(value * 100) / 100;
}
