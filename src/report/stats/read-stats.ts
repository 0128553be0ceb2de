import type { Config } from "../../config/config.ts";
import type { Connections } from "../../github/connections.ts";
import { isIsolatedFailure } from "../../github/errors.ts";
import { verificationOf } from "../../model/branch.ts";
import { type Job, outcomeOf } from "../../model/job.ts";
import type { Outcome } from "../../model/outcome.ts";
import { parkingOf } from "../../plan/plan-publication.ts";
import { nightOf } from "../../plan/plan-window.ts";
import { parseFacts } from "../../posts/facts.ts";
import { listPastJobs, type PastJob } from "../../store/jobs.ts";
import type { Store } from "../../store/records.ts";
import { readFirstGroup } from "./first-groups.ts";
import type { FirstGroup } from "./plan-first-group.ts";
import { planReviewTimes } from "./plan-review-time.ts";
import { wasRevisedAfter, wasRevisedSinceOpening } from "./plan-revised.ts";
import { type JobRecord, type PullRecord, planStats, type Stats } from "./plan-stats.ts";
import { type OwnPull, type OwnPulls, readOwnPulls } from "./read-own-pulls.ts";

interface StatsResult {
  stats: Stats;
  /** Repos that could not be read, and so are not counted. */
  failures: { repo: string; error: string }[];
}

/** Pull requests come from GitHub, and what never became one from the database, if there is one. */
export async function readStats(
  { config, connections, store }: { config: Config; connections: Connections; store: Store | null },
  { since, now }: { since: number; now: number },
): Promise<StatsResult> {
  const histories = new Map<string, OwnPulls>();
  const failures: StatsResult["failures"] = [];
  for (const { name } of config.repos) {
    try {
      const history = await readOwnPulls({ github: connections(name).github, store, trust: config.trust }, name, since);
      histories.set(history.repo.id, history);
    } catch (error) {
      if (!isIsolatedFailure(error)) throw error;
      failures.push({ repo: name, error: error.message });
    }
  }
  const pulls: PullRecord[] = [];
  const jobs: JobRecord[] = [];
  // A sitting spans repos, so the times are worked out for all of them at once.
  const reviewTimes = planReviewTimes([...histories.values()].flatMap((history) => history.pulls));
  for (const { repo, pulls: own } of histories.values()) {
    const past = store ? listPastJobs(store, repo.id, since) : [];
    for (const pull of own) {
      const [first, reviewMs] = [readFirstGroup(store, repo.id, pull.number), reviewTimes.get(pull) ?? null];
      pulls.push({ repo: repo.name, ...pullRecord(pull, { first, past, reviewMs }, config) });
    }
    jobs.push(...past.filter(({ job }) => (job.endedAt ?? 0) >= since).map((it) => jobRecord(it, repo.name)));
  }
  const nights: string[] = [];
  const first = pulls.map(({ openedIn }) => openedIn).sort()[0];
  for (
    let night = nightOf(now, config.schedule);
    first && night.id >= first;
    night = nightOf(night.start - 1, config.schedule)
  ) {
    nights.unshift(night.id);
  }
  const names = [...histories.values()].map(({ repo }) => repo.name);
  return { stats: planStats({ pulls, jobs }, names, nights), failures };
}

function pullRecord(
  pull: OwnPull,
  { first, past, reviewMs }: { first: FirstGroup | null; past: PastJob[]; reviewMs: number | null },
  { schedule }: Config,
): Omit<PullRecord, "repo"> {
  const { state, body, branch, createdAt, mergedAt, commits } = pull;
  const { revisions = [], spent = null } = parseFacts(body) ?? {};
  const own = past.filter(({ job }) => job.branch.name === branch);
  return {
    state,
    openedIn: nightOf(createdAt, schedule).id,
    msToMerge: mergedAt && mergedAt - createdAt,
    revisions: revisions.length,
    spent,
    points: own.length > 0 ? own.reduce((total, { points }) => total + points, 0) : null,
    group: first?.group ?? "unknown",
    wasRevised: first ? wasRevisedAfter(first.head, commits) : wasRevisedSinceOpening({ createdAt, revisions }, pull),
    reviewMs,
  };
}

function jobRecord({ job, ...spent }: PastJob, repo: string): JobRecord {
  const outcome = outcomeOf(job);
  return { repo, spent, asked: outcome?.kind === "asked", attention: outcome && attentionOf(job, outcome) };
}

function attentionOf(job: Job, outcome: Outcome): string | null {
  switch (outcome.kind) {
    case "finished":
      if (verificationOf(job.branch)?.kind === "failed") return "verify";
      return parkingOf(job, outcome) && "partly-done";
    case "stopped":
      return outcome.cause;
    case "withheld":
      return "push-withheld";
    case "stuck":
      return "stuck";
    case "refused":
      return "push-refused";
    case "asked":
    case "withdrawn":
    case "interrupted":
    case "not-started":
      return null;
  }
}
