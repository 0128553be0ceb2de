import type { Config } from "../../config/config.ts";
import type { Connections } from "../../github/connections.ts";
import { isIsolatedFailure } from "../../github/errors.ts";
import { type PullHistory, readPullHistory } from "../../github/pull-history.ts";
import { issueOfOwnPull } from "../../model/branch-names.ts";
import { type Job, outcomeOf } from "../../model/job.ts";
import type { Outcome } from "../../model/outcome.ts";
import type { Viewer } from "../../model/viewer.ts";
import { parkingOf } from "../../plan/plan-publication.ts";
import { nightOf } from "../../plan/plan-window.ts";
import { parseFacts } from "../../posts/facts.ts";
import { listPastJobs, type PastJob } from "../../store/jobs.ts";
import { readViewer } from "../../store/logins.ts";
import type { Store } from "../../store/records.ts";
import { type JobRecord, type PullRecord, planStats, type Stats } from "./plan-stats.ts";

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
  const histories = new Map<string, PullHistory>();
  const failures: StatsResult["failures"] = [];
  for (const { name } of config.repos) {
    try {
      const history = await readPullHistory(connections(name).github, name, since);
      histories.set(history.repo.id, history);
    } catch (error) {
      if (!isIsolatedFailure(error)) throw error;
      failures.push({ repo: name, error: error.message });
    }
  }
  const pulls: PullRecord[] = [];
  const jobs: JobRecord[] = [];
  for (const history of histories.values()) {
    const past = store ? listPastJobs(store, history.repo.id, since) : [];
    pulls.push(...pullRecords(history, readViewer(store, history.repo.id, history.login), past, config));
    jobs.push(...past.filter(({ job }) => (job.endedAt ?? 0) >= since).map((it) => jobRecord(it, history.repo.name)));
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

function pullRecords(
  { repo, pulls }: PullHistory,
  viewer: Viewer,
  past: PastJob[],
  { schedule }: Config,
): PullRecord[] {
  return pulls
    .filter((pull) => issueOfOwnPull(pull, viewer) !== null)
    .map(({ state, body, branch, createdAt, mergedAt }) => {
      const facts = parseFacts(body);
      const own = past.filter(({ job }) => job.branch.name === branch);
      return {
        repo: repo.name,
        state,
        openedIn: nightOf(createdAt, schedule).id,
        msToMerge: mergedAt && mergedAt - createdAt,
        revisions: facts?.revisions.length ?? 0,
        spent: facts?.spent ?? null,
        points: own.length > 0 ? own.reduce((total, { points }) => total + points, 0) : null,
      };
    });
}

function jobRecord({ job, ...spent }: PastJob, repo: string): JobRecord {
  const outcome = outcomeOf(job);
  return { repo, spent, asked: outcome?.kind === "asked", attention: outcome && attentionOf(job, outcome) };
}

function attentionOf(job: Job, outcome: Outcome): string | null {
  switch (outcome.kind) {
    case "finished":
      return parkingOf(job, outcome) && "verify";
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
