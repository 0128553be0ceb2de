import { formatTime } from "../config/wall-clock.ts";
import { needsPush } from "../model/job.ts";
import type { RepoSnapshot, Snapshot } from "../model/snapshot.ts";
import {
  type Candidate,
  type Hold,
  holdOf,
  isReason,
  issueOf,
  type Plan,
  type Policy,
  type Reason,
  type Task,
  type Work,
} from "../model/task.ts";
import type { Setback } from "../store/backoffs.ts";
import { count } from "../text/plain-text.ts";
import { type DependencyCheck, planDependencies } from "./plan-dependencies.ts";
import { planIssue } from "./plan-issue.ts";
import { planRevision } from "./plan-revision.ts";

/** Every candidate lands in `queue` or in `holds`, so nothing is skipped without a reason. */
export function planWork(snapshot: Snapshot, policy: Policy): Plan {
  const queue: Task[] = [];
  const holds: Hold[] = snapshot.troubles.map((trouble) => ({ ...trouble, number: null, title: "", url: null }));
  const dependencyHold = planDependencies(snapshot.targets);
  for (const place of snapshot.repos) {
    for (const [candidate, verdict] of candidatesOf(place, snapshot.now, policy)) {
      const reason = isReason(verdict) ? verdict : holdFor(verdict, place, dependencyHold, snapshot.now, policy);
      if (reason) holds.push(holdOf(candidate, reason));
      else queue.push({ ...candidate, ...(verdict as Work) });
    }
  }
  return { queue: byPriority(queue), holds };
}

/** An issue with an unfinished job has that job as its only candidate. */
function* candidatesOf(place: RepoSnapshot, now: number, policy: Policy): Generator<[Candidate, Work | Reason]> {
  const busy = new Set(place.openJobs.map((job) => job.issue));
  for (const job of place.openJobs) {
    const { number, url } = job.kind === "revise" && job.pull ? job.pull : { number: job.issue, url: job.url };
    yield [
      { place, number, title: job.title, url },
      { kind: "resume", job },
    ];
  }
  for (const pull of place.pulls.filter(({ issue }) => !busy.has(issue))) {
    const candidate = { place, number: pull.number, title: pull.title, url: pull.url };
    for (const verdict of planRevision(pull, place, now, policy)) yield [candidate, verdict];
  }
  for (const issue of place.issues.filter(({ number }) => !busy.has(number))) {
    const verdict = planIssue(issue, place);
    if (verdict) yield [{ place, number: issue.number, title: issue.title, url: issue.url }, verdict];
  }
}

function holdFor(
  work: Work,
  place: RepoSnapshot,
  dependencyHold: DependencyCheck,
  now: number,
  policy: Policy,
): Reason | null {
  const waiting = (setback: Setback | null, reason: "repo-failing" | "job-failing"): Reason | null =>
    setback && now < setback.until && setback.at >= (policy.skipWaitsBefore ?? 0)
      ? { reason, detail: `${setback.detail} ${nextTry(setback, policy)}` }
      : null;
  const repoHold = waiting(place.setback, "repo-failing");
  switch (work.kind) {
    case "relabel":
      return repoHold;
    case "resume":
      return (needsPush(work.job) ? autoMergeHold(work, place) : null) ?? waiting(work.job.setback, "job-failing");
    case "revise":
      return autoMergeHold(work, place) ?? repoHold ?? windowHold(false, policy);
    case "implement":
      return (
        dependencyHold(work.issue, place) ??
        autoMergeHold(work, place) ??
        repoHold ??
        (work.release ? null : backPressureHold(work, place)) ??
        windowHold(work.release === null, policy)
      );
  }
}

function nextTry({ until }: Setback, { schedule }: Policy): string {
  return `The next try is at ${formatTime(until, schedule.timezone)}, or with \`ralph run --now\`.`;
}

/** ralph pushes with the owner's rights, so its push would not disarm auto-merge, and could be merged unseen. */
function autoMergeHold(work: Work, { repo, pulls }: RepoSnapshot): Reason | null {
  const armed = pulls.find((pull) => pull.autoMerge && pull.issue === issueOf(work));
  if (!armed) return null;
  return {
    reason: "auto-merge",
    detail: `Auto-merge is on for ${repo.name}#${armed.number}, so a push could be merged unreviewed. Turn it off to let ralph go on.`,
  };
}

function backPressureHold(work: Work, { config, pulls }: RepoSnapshot): Reason | null {
  const cap = config.review.max_open_prs;
  if (cap === 0 || pulls.length < cap || pulls.some((pull) => pull.issue === issueOf(work))) return null;
  return {
    reason: "max-open-prs",
    detail: `The repo is at its cap of ${count(cap, "open ralph PR")} (\`review.max_open_prs\`). Merge or close one.`,
  };
}

function windowHold(isNew: boolean, { window, schedule }: Policy): Reason | null {
  if (!window || (!isNew && schedule.feedback === "anytime")) return null;
  const detail =
    window.opensAt === null
      ? "The window never opens. Start it with `ralph run --now`."
      : `Waits for the window, which opens ${formatTime(window.opensAt, schedule.timezone)}.`;
  return { reason: "window", detail };
}

/** Unfinished jobs, then feedback, then answers, then new issues: oldest first, but the interrupted at the very back. */
function byPriority(queue: Task[]): Task[] {
  const ranked = queue.map((task) => {
    const interruptedAt =
      task.kind === "resume" || task.kind === "relabel" ? 0 : (task.place.interruptedAt.get(issueOf(task)) ?? 0);
    return { task, interruptedAt, ...rankOf(task) };
  });
  ranked.sort(
    (a, b) =>
      a.interruptedAt - b.interruptedAt || a.group - b.group || a.since - b.since || a.task.number - b.task.number,
  );
  return ranked.map(({ task }) => task);
}

function rankOf(work: Work): { group: number; since: number } {
  switch (work.kind) {
    case "resume":
      return { group: 0, since: work.job.startedAt };
    case "relabel":
      return { group: 0, since: work.issue.createdAt };
    case "revise":
      return { group: work.feedback.fromOwner ? 1 : 2, since: work.pull.createdAt };
    case "implement":
      return { group: work.release ? 3 : 4, since: work.issue.createdAt };
  }
}
